//! A learner's cumulative phone statistics, cached in the store and updated incrementally on a worker.

use accentor_engine::{profile::PhoneStatistics, setup::Progress};

use super::job::BoxError;
use crate::store::{AttemptId, CachedPhoneTotals, LearnerId, Store, StoreError};

/// A long update is checkpointed after this many attempts, so that quitting does not restart it.
const CHECKPOINT_INTERVAL: usize = 500;

/// `attempts` lists all of the learner's attempts. Only those newer than the cached totals are loaded.
pub fn update_totals(
    store: &Store,
    learner: LearnerId,
    mut attempts: Vec<AttemptId>,
    progress: &Progress,
) -> Result<PhoneStatistics, BoxError> {
    attempts.sort_unstable();
    let (mut statistics, last_summed) = load_totals(store, learner)?.unwrap_or_default();
    let first_new = attempts.partition_point(|&id| id <= last_summed);
    progress.begin_stage("", (attempts.len() - first_new) as u64);
    for (&id, summed_count) in attempts[first_new..].iter().zip(first_new + 1..) {
        match store.load_attempt(id) {
            Ok(attempt) => statistics += &PhoneStatistics::extract(&attempt.audio, &attempt.assessment),
            // Deleted concurrently: the history has changed, so the screen is about to request a new update.
            Err(StoreError::NotFound) => break,
            Err(error) => return Err(error.into()),
        }
        progress.advance(1);
        if summed_count == attempts.len()
            || summed_count % CHECKPOINT_INTERVAL == 0
            || progress.is_cancelled()
        {
            save_totals(store, learner, &statistics, id, summed_count);
        }
        if progress.is_cancelled() {
            return Err("Cancelled.".into());
        }
    }
    Ok(statistics)
}

/// Deletes `id` and subtracts it from the cached totals, which would otherwise have to be recomputed from
/// every recording. `attempts` lists all of the learner's attempts.
pub fn delete_attempt(
    store: &Store,
    learner: LearnerId,
    id: AttemptId,
    attempts: &[AttemptId],
) -> Result<(), StoreError> {
    // A corrupt attempt must still be deleted.
    let (cached, attempt) = (load_totals(store, learner)?, store.load_attempt(id).ok());
    store.delete_attempt(id)?;
    if let Some(((mut statistics, last_summed), attempt)) = cached.zip(attempt) {
        if id <= last_summed {
            statistics -= &PhoneStatistics::extract(&attempt.audio, &attempt.assessment);
        }
        let summed_count = attempts.iter().filter(|&&other| other != id && other <= last_summed).count();
        save_totals(store, learner, &statistics, last_summed, summed_count);
    }
    Ok(())
}

/// Returns the cached totals and the last attempt that they include.
fn load_totals(
    store: &Store,
    learner: LearnerId,
) -> Result<Option<(PhoneStatistics, AttemptId)>, StoreError> {
    let saved =
        store.load_phone_totals(learner)?.filter(|saved| saved.format == PhoneStatistics::FORMAT_VERSION);
    Ok(saved.and_then(|saved| Some((PhoneStatistics::from_bytes(&saved.totals)?, saved.last_attempt))))
}

/// The totals are only a cache, so errors such as a full disk are ignored.
fn save_totals(
    store: &Store,
    learner: LearnerId,
    statistics: &PhoneStatistics,
    last_attempt: AttemptId,
    summed_count: usize,
) {
    let totals = CachedPhoneTotals {
        format: PhoneStatistics::FORMAT_VERSION,
        last_attempt,
        totals: statistics.to_bytes(),
    };
    _ = store.save_phone_totals(learner, &totals, summed_count as u32);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::create_store;

    #[test]
    fn deleted_attempt_is_subtracted_without_reloading_others() {
        let (_directory, store, ana) = create_store(4);
        let ids =
            || -> Vec<_> { store.load_history(ana.id).unwrap().iter().map(|attempt| attempt.id).collect() };
        let all_ids = ids();
        update_totals(&store, ana.id, all_ids[..3].to_vec(), &Progress::default()).unwrap();
        // The last attempt in the totals, and one that is not included yet.
        for id in [all_ids[2], all_ids[3]] {
            delete_attempt(&store, ana.id, id, &ids()).unwrap();
        }
        let progress = Progress::default();
        let incremental = update_totals(&store, ana.id, ids(), &progress).unwrap();
        assert_eq!(progress.get_state().total, 0);
        let remaining = ids().into_iter().map(|id| store.load_attempt(id).unwrap());
        let recomputed: PhoneStatistics =
            remaining.map(|attempt| PhoneStatistics::extract(&attempt.audio, &attempt.assessment)).sum();
        assert!(
            recomputed.speech_seconds() > 0.0
                && (incremental.speech_seconds() - recomputed.speech_seconds()).abs() < 1e-4
        );
    }
}
