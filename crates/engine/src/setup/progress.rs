//! Progress reporting and cooperative cancellation for long-running tasks.

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use super::SetupError;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProgressState {
    pub label: String,
    pub done: u64,
    /// Zero if the total is unknown.
    pub total: u64,
}

type Observer = Box<dyn Fn(&ProgressState) + Send + Sync>;

#[derive(Default)]
struct SharedProgress {
    state: Mutex<ProgressState>,
    cancelled: AtomicBool,
    observer: Option<Observer>,
}

/// A progress and cancellation handle. Clones share one state. The default has no observer.
#[derive(Clone, Default)]
pub struct Progress(Arc<SharedProgress>);

impl Progress {
    /// Creates a handle that calls `observer` on the worker thread after each update.
    pub fn with_observer(observer: impl Fn(&ProgressState) + Send + Sync + 'static) -> Self {
        Progress(Arc::new(SharedProgress { observer: Some(Box::new(observer)), ..SharedProgress::default() }))
    }

    /// Starts a stage of `total` units of work, or of unknown length if `total` is zero.
    pub fn begin_stage(&self, label: impl Into<String>, total: u64) {
        self.update_state(|state| *state = ProgressState { label: label.into(), done: 0, total });
    }

    pub fn advance(&self, amount: u64) {
        self.update_state(|state| state.done += amount);
    }

    pub fn get_state(&self) -> ProgressState {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::Relaxed)
    }

    pub(super) fn check_cancelled(&self) -> Result<(), SetupError> {
        if self.is_cancelled() { Err(SetupError::Cancelled) } else { Ok(()) }
    }

    fn update_state(&self, modify: impl FnOnce(&mut ProgressState)) {
        modify(&mut self.0.state.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(observer) = &self.0.observer {
            observer(&self.get_state());
        }
    }
}
