//! Writes one line for each event, and one with the duration of each span.

use std::{process, time::Instant};

use jiff::Timestamp;
use tracing::{
    Event, Metadata, Subscriber,
    span::{Attributes, Id},
};
use tracing_subscriber::{Layer, layer::Context, registry::LookupSpan};

use super::{fields::SafeFields, file::LogFile};

/// Replaces `tracing_subscriber::fmt`, which writes messages and omits the static names of events.
pub struct LogLayer(pub LogFile);

struct OpenSpan {
    start_time: Instant,
    fields: SafeFields,
}

impl LogLayer {
    fn write_line(&self, metadata: &Metadata, fields: &SafeFields) {
        let (time, level, target, name) =
            (Timestamp::now(), metadata.level(), metadata.target(), metadata.name());
        // An unwritable log must not affect the program.
        _ = self.0.append_line(&format!(
            "{time:.3} [{}] {level} {target}: {name}{}",
            process::id(),
            fields.0
        ));
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for LogLayer {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut fields = SafeFields::default();
        event.record(&mut fields);
        self.write_line(event.metadata(), &fields);
    }

    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let mut fields = SafeFields::default();
        attributes.record(&mut fields);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(OpenSpan { start_time: Instant::now(), fields });
        }
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        let Some(span) = context.span(&id) else { return };
        let Some(OpenSpan { start_time, mut fields }) = span.extensions_mut().remove() else { return };
        fields.push_field("elapsed_ms", start_time.elapsed().as_millis());
        self.write_line(span.metadata(), &fields);
    }
}
