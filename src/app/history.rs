//! The current learner's attempts, in memory.

use accentor_engine::text::Phone;
use itertools::Itertools;
use jiff::{ZonedDateTime, civil::Date, tz::TimeZone};

use crate::store::{AttemptId, AttemptSummary};

#[derive(Default)]
pub struct History {
    attempts: Vec<AttemptSummary>,
    revision: u64,
}

impl History {
    /// In chronological order.
    pub fn attempts(&self) -> &[AttemptSummary] {
        &self.attempts
    }

    pub fn collect_ids(&self) -> Vec<AttemptId> {
        self.attempts.iter().map(|attempt| attempt.id).collect()
    }

    /// Incremented on every change, so that screens can invalidate cached statistics.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The attempts made since midnight.
    pub fn filter_today(&self) -> &[AttemptSummary] {
        let midnight = ZonedDateTime::now().start_of_day().map(|start| start.timestamp()).unwrap_or_default();
        &self.attempts[self.attempts.partition_point(|attempt| attempt.made_at < midnight)..]
    }

    /// Each attempt with its local date.
    pub fn iter_with_dates(&self) -> impl Iterator<Item = (Date, &AttemptSummary)> {
        let time_zone = TimeZone::system();
        self.attempts.iter().map(move |attempt| (time_zone.to_datetime(attempt.made_at).date(), attempt))
    }

    pub fn replace_attempts(&mut self, attempts: Vec<AttemptSummary>) {
        self.attempts = attempts;
        self.revision += 1;
    }

    pub fn add_attempt(&mut self, attempt: AttemptSummary) {
        self.remove_attempt(attempt.id);
        let index = self.attempts.partition_point(|existing| existing.made_at <= attempt.made_at);
        self.attempts.insert(index, attempt);
    }

    pub fn remove_attempt(&mut self, id: AttemptId) {
        self.attempts.retain(|attempt| attempt.id != id);
        self.revision += 1;
    }
}

/// Returns `(phone, flagged_count, total_count)` for each flagged phone, by descending error rate.
pub fn rank_weakest_phones<'a>(
    attempts: impl IntoIterator<Item = &'a AttemptSummary>,
) -> impl Iterator<Item = (Phone, u32, u32)> {
    let mut totals = Phone::ALL.map(|phone| (phone, 0, 0));
    for summary in attempts.into_iter().flat_map(|attempt| &attempt.phones) {
        totals[summary.phone.index()].1 += u32::from(summary.flagged_count);
        totals[summary.phone.index()].2 += u32::from(summary.count);
    }
    // Additive smoothing (+2) keeps one error in a rare phone from ranking first.
    let error_rate = |&(_, flagged, count): &(Phone, u32, u32)| flagged as f32 / (count + 2) as f32;
    totals.into_iter().filter(|total| total.1 > 0).sorted_by(|a, b| error_rate(b).total_cmp(&error_rate(a)))
}
