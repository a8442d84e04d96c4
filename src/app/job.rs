//! Background jobs that return their result to the UI thread through a channel.

use std::sync::mpsc::{self, Receiver, TryRecvError};

use accentor_engine::setup::Progress;
use egui::Context;

use super::workers::Workers;

/// Any error whose text can be shown to the user.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Holds at most one background task. A screen starts it, then polls it on every frame.
pub struct Job<T> {
    running: Option<(Receiver<Result<T, String>>, Progress)>,
}

impl<T> Default for Job<T> {
    fn default() -> Self {
        Job { running: None }
    }
}

impl<T: Send + 'static> Job<T> {
    /// A task that is already running continues, but its result is discarded.
    pub fn start(
        &mut self,
        ctx: &Context,
        task: impl FnOnce(&Progress) -> Result<T, BoxError> + Send + 'static,
    ) {
        let (sender, receiver) = mpsc::channel();
        let progress = Progress::default();
        self.running = Some((receiver, progress.clone()));
        let repaint = RepaintOnDrop(ctx.clone());
        Workers::from_context(ctx).spawn(move || {
            // Locals drop in reverse order, so the repaint follows the channel's closing, even on a panic.
            let (_repaint, sender) = (repaint, sender);
            let result = task(&progress).inspect_err(|error| tracing::warn!(name: "job failed", error));
            _ = sender.send(result.map_err(|error| error.to_string()));
        });
    }

    /// Returns the result exactly once. The error of a cancelled task is suppressed.
    pub fn poll(&mut self) -> Option<Result<T, String>> {
        let result = match self.running.as_ref()?.0.try_recv() {
            Ok(result) => result,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Err("Accentor hit a fault of its own. Try again.".to_owned()),
        };
        let (_, progress) = self.running.take()?;
        (result.is_ok() || !progress.is_cancelled()).then_some(result)
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.running.as_ref().map(|(_, progress)| progress)
    }

    /// Requests cancellation and discards the result.
    pub fn cancel(&mut self) {
        if let Some((_, progress)) = self.running.take() {
            progress.cancel();
        }
    }
}

struct RepaintOnDrop(Context);

impl Drop for RepaintOnDrop {
    fn drop(&mut self) {
        self.0.request_repaint();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait_for_result(job: &mut Job<u8>) -> Option<Result<u8, String>> {
        loop {
            let result = job.poll();
            if !job.is_running() {
                return result;
            }
            std::thread::yield_now();
        }
    }

    #[test]
    fn panic_is_returned_as_error() {
        let mut job = Job::default();
        job.start(&Context::default(), |_| panic!("a bug"));
        assert!(wait_for_result(&mut job).unwrap().unwrap_err().contains("fault"));
    }

    #[test]
    fn restart_discards_previous_result() {
        let mut job = Job::default();
        job.start(&Context::default(), |_| Ok(1));
        job.start(&Context::default(), |_| Ok(2));
        assert_eq!(wait_for_result(&mut job), Some(Ok(2)));
        assert_eq!(job.poll(), None);
    }

    #[test]
    fn cancellation_suppresses_error() {
        let mut job = Job::default();
        job.start(&Context::default(), |progress| {
            progress.cancel();
            Err("cancelled".into())
        });
        assert_eq!(wait_for_result(&mut job), None);
    }
}
