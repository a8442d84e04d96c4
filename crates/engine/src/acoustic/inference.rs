//! Thread-safe ONNX Runtime inference.

use std::{borrow::Cow, path::PathBuf, sync::Mutex};

use ndarray::{Array2, ArrayViewD};
use ort::{
    environment::Environment,
    session::{Session, SessionInputValue},
    value::TensorRef,
};

use super::{ModelDefect, ModelError};
use crate::setup::{self, Progress};

/// The location of a serialized ONNX model.
pub enum ModelSource {
    File(PathBuf),
    Bytes(Cow<'static, [u8]>),
}

/// An ONNX model with a session pool. A session runs one input at a time, so each concurrent caller takes
/// its own and returns it afterwards.
pub struct OnnxModel {
    name: String,
    environment: &'static Environment,
    source: ModelSource,
    thread_count: usize,
    session_pool: Mutex<Vec<Session>>,
}

impl OnnxModel {
    /// Opens a model with `thread_count` intra-op threads per session. `name` labels its errors.
    pub fn open(name: &str, source: ModelSource, thread_count: usize) -> Result<Self, ModelError> {
        let environment = setup::load_runtime(&Progress::default())?;
        let model = OnnxModel {
            name: name.to_owned(),
            environment,
            source,
            thread_count,
            session_pool: Mutex::default(),
        };
        let session = model.create_session().map_err(|cause| ModelError::damaged(name, cause))?;
        model.lock_session_pool().push(session);
        Ok(model)
    }

    /// Opens the cache file `name`, first writing it with `build` if it is missing or corrupt.
    pub fn open_cached(
        name: &str,
        progress: &Progress,
        thread_count: usize,
        build: impl FnOnce() -> Result<Vec<u8>, ModelError>,
    ) -> Result<Self, ModelError> {
        setup::load_runtime(progress)?;
        let path = setup::get_cache_directory().join(name);
        let open = || OnnxModel::open(name, ModelSource::File(path.clone()), thread_count);
        open().or_else(|_| {
            setup::write_atomically(&path, &build()?)
                .map_err(|cause| ModelError::File { path: path.clone(), cause })?;
            setup::remove_earlier_revisions(&path);
            open()
        })
    }

    /// Runs the model and reshapes its first output to `[rows, column_count]`.
    pub fn run(&self, inputs: &[ArrayViewD<f32>], column_count: usize) -> Result<Array2<f32>, ModelError> {
        let values = self.run_and_read(inputs, column_count, <[f32]>::to_vec)?;
        Ok(Array2::from_shape_vec((values.len() / column_count, column_count), values)
            .expect("the output length is a multiple of column_count"))
    }

    /// Like [`OnnxModel::run`], but passes the output to `read` by reference to avoid a copy.
    pub fn run_and_read<T>(
        &self,
        inputs: &[ArrayViewD<f32>],
        column_count: usize,
        read: impl FnOnce(&[f32]) -> T,
    ) -> Result<T, ModelError> {
        let validate_and_read = |values: &[f32]| {
            // `any` short-circuits, which prevents vectorization.
            if values.iter().fold(false, |has_nan, value| has_nan | value.is_nan()) {
                Err(ModelDefect::NanOutput)
            } else if values.len().is_multiple_of(column_count) {
                Ok(read(values))
            } else {
                Err(ModelDefect::OutputSize)
            }
        };
        let result = self
            .try_run(inputs, validate_and_read)
            .map_err(|cause| ModelError::damaged(&self.name, cause))?;
        result.map_err(|cause| ModelError::damaged(&self.name, cause))
    }

    fn try_run<T>(&self, inputs: &[ArrayViewD<f32>], read: impl FnOnce(&[f32]) -> T) -> ort::Result<T> {
        let idle_session = self.lock_session_pool().pop();
        let mut session = idle_session.map_or_else(|| self.create_session(), Ok)?;
        let tensors = inputs.iter().map(|input| TensorRef::from_array_view(input.view()).map(Into::into));
        let tensors: Vec<SessionInputValue> = tensors.collect::<ort::Result<_>>()?;
        let result = read(session.run(&tensors[..])?[0].try_extract_tensor::<f32>()?.1);
        self.lock_session_pool().push(session);
        Ok(result)
    }

    fn create_session(&self) -> ort::Result<Session> {
        // Input lengths vary, so a memory pattern is never reused. Spin-waiting threads would take CPU time
        // from the next model.
        let mut builder = Session::builder(self.environment)?
            .with_intra_threads(self.thread_count)?
            .with_intra_op_spinning(false)?
            .with_memory_pattern(false)?;
        match &self.source {
            ModelSource::File(path) => builder.commit_from_file(path),
            ModelSource::Bytes(bytes) => builder.commit_from_memory(bytes),
        }
    }

    fn lock_session_pool(&self) -> std::sync::MutexGuard<'_, Vec<Session>> {
        self.session_pool.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}
