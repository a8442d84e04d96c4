//! Formats only those field values that cannot hold user data.

use std::{
    error::Error,
    fmt::{Debug, Display},
    io, iter,
};

use accentor_engine::{
    acoustic::ModelError, audio::DecodeError, diagnostics::Label, scoring::AssessError, setup::SetupError,
    text::TextError, tts::TtsError,
};
use itertools::Itertools;
use tracing::field::{Field, Visit};

use crate::{device::DeviceError, import::ImportError, store::StoreError};

/// ` name=value` for each number, boolean, [`Label`] and error.
#[derive(Default)]
pub struct SafeFields(pub String);

impl SafeFields {
    pub fn push_field(&mut self, name: &'static str, value: impl Display) {
        self.0 += &format!(" {name}={value}");
    }
}

impl Visit for SafeFields {
    /// Messages, strings and bytes arrive here, and are omitted.
    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.push_field(field.name(), value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.push_field(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.push_field(field.name(), value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.push_field(field.name(), format_args!("{value:.2}"));
    }

    fn record_error(&mut self, field: &Field, error: &(dyn Error + 'static)) {
        if let Some(label) = error.downcast_ref::<Label>() {
            return self.push_field(field.name(), format_args!("\"{label}\""));
        }
        let kinds = iter::successors(Some(error), |&error| get_cause(error)).map(describe_error_kind);
        self.push_field(field.name(), kinds.format("/"));
    }
}

/// `source` skips the error inside a transparent variant.
fn get_cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match (error.downcast_ref(), error.downcast_ref(), error.downcast_ref()) {
        (Some(ImportError::Audio(cause)), ..) => Some(cause),
        (_, Some(AssessError::Model(cause)), _) => Some(cause),
        (.., Some(ModelError::Setup(cause))) => Some(cause),
        _ => error.source(),
    }
}

fn describe_error_kind(error: &(dyn Error + 'static)) -> String {
    macro_rules! describe_variant {
        ($($error_type:ty),+) => {$(
            if error.is::<$error_type>() {
                return format!("{}::{}", stringify!($error_type), get_variant_name(error));
            }
        )+};
    }
    describe_variant!(
        AssessError,
        DecodeError,
        DeviceError,
        ImportError,
        ModelError,
        SetupError,
        StoreError,
        TextError,
        TtsError
    );
    error
        .downcast_ref::<io::Error>()
        .map_or_else(|| "other".to_owned(), |error| format!("io::{:?}", error.kind()))
}

/// `error` must be an enum that derives `Debug`, whose output begins with the variant's name.
fn get_variant_name(error: &dyn Error) -> String {
    format!("{error:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}
