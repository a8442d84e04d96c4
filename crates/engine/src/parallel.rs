//! An order-preserving parallel map, and panic isolation for its tasks.

use std::{
    collections::HashMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

pub fn get_core_count() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

#[derive(Debug, thiserror::Error)]
#[error("Accentor hit a fault of its own on this recording.")]
pub struct Panicked;

/// Runs `task` and converts a panic to an error, so that one recording cannot abort a batch.
pub fn catch_panic<T>(task: impl FnOnce() -> T) -> Result<T, Panicked> {
    catch_unwind(AssertUnwindSafe(task)).map_err(|_| Panicked)
}

/// Runs `task` on `items` in parallel. Each result goes to `consume`, on the calling thread and in item
/// order, as soon as possible. An error from `consume` stops the workers and is returned.
pub fn map_ordered<T: Sync, R: Send, E>(
    items: &[T],
    task: impl Fn(&T) -> R + Sync,
    mut consume: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let next_index = AtomicUsize::new(0);
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in itertools::repeat_n(sender, get_core_count().min(items.len())) {
            let (next_index, task) = (&next_index, &task);
            scope.spawn(move || {
                loop {
                    let index = next_index.fetch_add(1, Ordering::Relaxed);
                    if items.get(index).is_none_or(|item| sender.send((index, task(item))).is_err()) {
                        break;
                    }
                }
            });
        }
        let (mut reorder_buffer, mut next_output_index) = (HashMap::new(), 0);
        for (index, result) in results {
            reorder_buffer.insert(index, result);
            while let Some(result) = reorder_buffer.remove(&next_output_index) {
                consume(result)?;
                next_output_index += 1;
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn delivers_results_in_order_until_consumer_fails() {
        let mut received = Vec::new();
        let task = |&delay: &u64| {
            thread::sleep(Duration::from_millis(delay));
            delay
        };
        let result = map_ordered(&[30, 1, 2, 0, 4], task, |delay| {
            received.push(delay);
            if delay == 0 { Err("stop") } else { Ok(()) }
        });
        assert_eq!((result, received), (Err("stop"), vec![30, 1, 2, 0]));
    }
}
