//! Tracks a window's worker threads so that the process can exit safely while some are running.

use std::{
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use egui::{Context, Id};

use super::system;

/// Long enough to score and save a recording that has just ended.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct Workers(Arc<(Mutex<usize>, Condvar)>);

impl Workers {
    pub fn from_context(ctx: &Context) -> Self {
        ctx.data_mut(|data| data.get_temp_mut_or_default::<Workers>(Id::NULL).clone())
    }

    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        *self.lock_count() += 1;
        let guard = WorkerGuard(self.clone());
        thread::spawn(move || {
            let _guard = guard;
            system::lower_thread_priority();
            task();
        });
    }

    /// Returns whether all workers finished within `timeout`.
    pub fn wait_until_idle(&self, timeout: Duration) -> bool {
        let result = self.0.1.wait_timeout_while(self.lock_count(), timeout, |count| *count > 0);
        *result.unwrap_or_else(PoisonError::into_inner).0 == 0
    }

    /// Call after the window has closed. A normal exit runs ONNX Runtime's destructors, which crashes any
    /// thread still inside it, so the process exits here if a worker outlasts [`SHUTDOWN_TIMEOUT`].
    pub fn shut_down(&self) {
        if !self.wait_until_idle(SHUTDOWN_TIMEOUT) {
            system::exit_immediately();
        }
    }

    fn lock_count(&self) -> MutexGuard<'_, usize> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct WorkerGuard(Workers);

impl Drop for WorkerGuard {
    fn drop(&mut self) {
        *self.0.lock_count() -= 1;
        self.0.0.1.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn wait_returns_after_worker_panics() {
        let (ctx, (sender, receiver)) = (Context::default(), mpsc::channel::<()>());
        Workers::from_context(&ctx).spawn(move || receiver.recv().expect("intentional panic"));
        assert!(!Workers::from_context(&ctx).wait_until_idle(Duration::from_millis(20)));
        drop(sender);
        assert!(Workers::from_context(&ctx).wait_until_idle(Duration::from_secs(30)));
    }
}
