//! Statistics for the Progress screen.

use accentor_engine::text::Phone;
use itertools::Itertools;
use jiff::civil::Date;

use crate::store::{AttemptSummary, ScoringConditions};

/// With fewer days than this, the chart has one point per attempt.
const MIN_DAILY_CHART_DAYS: usize = 3;
/// A point of a phone's trend accumulates days until the phone has occurred this often.
const MIN_PHONE_COUNT_PER_POINT: u32 = 6;
const RECENT_ATTEMPT_COUNT: usize = 10;

pub type DatedAttempt<'a> = (Date, &'a AttemptSummary);

/// Statistics of the attempts under one set of conditions. Scores under different conditions are never
/// pooled.
pub struct Trends {
    pub conditions: ScoringConditions,
    pub attempt_count: usize,
    /// The mean of the latest [`RECENT_ATTEMPT_COUNT`] attempts.
    pub recent_score: f32,
    /// `recent_score` minus the mean of the earliest attempts. `None` while the two windows overlap.
    pub gain: Option<f32>,
    pub is_daily: bool,
    pub points: Vec<(Date, f32)>,
    /// The weakest first.
    pub phone_trends: Vec<PhoneTrend>,
}

pub struct PhoneTrend {
    pub phone: Phone,
    /// The percentage of occurrences graded good, oldest first. Never empty. A mean score would stay high
    /// even for a phone that is often flagged.
    pub points: Vec<f32>,
}

impl PhoneTrend {
    pub fn get_latest(&self) -> f32 {
        self.points[self.points.len() - 1]
    }
}

/// Returns one entry per set of conditions, the most recently used first.
pub fn compute_trends(attempts: &[DatedAttempt]) -> Vec<Trends> {
    let conditions = attempts.iter().rev().map(|(_, attempt)| &attempt.conditions).dedup().unique();
    let compute_for = |conditions: &ScoringConditions| {
        Trends::new(
            &attempts.iter().copied().filter(|(_, attempt)| attempt.conditions == *conditions).collect_vec(),
        )
    };
    conditions.map(compute_for).collect()
}

impl Trends {
    fn new(attempts: &[DatedAttempt]) -> Self {
        let days = attempts.chunk_by(|a, b| a.0 == b.0).collect_vec();
        let is_daily = days.len() >= MIN_DAILY_CHART_DAYS;
        let groups = if is_daily { days.clone() } else { attempts.chunks(1).collect() };
        let recent_score =
            compute_mean_score(&attempts[attempts.len().saturating_sub(RECENT_ATTEMPT_COUNT)..]);
        Trends {
            conditions: attempts[0].1.conditions.clone(),
            attempt_count: attempts.len(),
            recent_score,
            gain: (attempts.len() >= 2 * RECENT_ATTEMPT_COUNT)
                .then(|| recent_score - compute_mean_score(&attempts[..RECENT_ATTEMPT_COUNT])),
            is_daily,
            points: groups.iter().map(|group| (group[0].0, compute_mean_score(group))).collect(),
            phone_trends: compute_phone_trends(&days),
        }
    }
}

fn compute_mean_score(attempts: &[DatedAttempt]) -> f32 {
    attempts.iter().map(|(_, attempt)| attempt.score).sum::<f32>() / attempts.len() as f32
}

fn compute_phone_trends(days: &[&[DatedAttempt]]) -> Vec<PhoneTrend> {
    #[derive(Clone, Copy, Default)]
    struct PhoneCounts {
        count: u32,
        flagged: u32,
    }
    let mut points = vec![Vec::new(); Phone::COUNT];
    let mut pending = [PhoneCounts::default(); Phone::COUNT];
    let percent_good = |counts: PhoneCounts| 100.0 - 100.0 * counts.flagged as f32 / counts.count as f32;
    for day in days {
        for summary in day.iter().flat_map(|(_, attempt)| &attempt.phones) {
            let counts = &mut pending[summary.phone.index()];
            counts.count += u32::from(summary.count);
            counts.flagged += u32::from(summary.flagged_count);
        }
        for (points, counts) in points
            .iter_mut()
            .zip(&mut pending)
            .filter(|(_, counts)| counts.count >= MIN_PHONE_COUNT_PER_POINT)
        {
            points.push(percent_good(std::mem::take(counts)));
        }
    }
    let trends = Phone::ALL.into_iter().zip(points).filter(|(_, points)| !points.is_empty());
    trends
        .map(|(phone, points)| PhoneTrend { phone, points })
        .sorted_by(|a, b| a.get_latest().total_cmp(&b.get_latest()))
        .collect()
}

/// Counts consecutive days with an attempt. Having none yet today does not end the streak.
pub fn compute_streak(attempts: &[DatedAttempt], today: Date) -> usize {
    let mut ages = attempts.iter().rev().map(|(day, _)| (today - *day).get_days().max(0)).dedup().peekable();
    let first = ages.peek().map_or(0, |&age| age.min(1));
    ages.zip(first..).take_while(|(age, expected)| age == expected).count()
}

#[cfg(test)]
mod tests {
    use accentor_engine::scoring::{Settings, Strictness};
    use jiff::{ToSpan, civil::date};

    use super::*;
    use crate::store::PhoneSummary;

    const TODAY: Date = date(2030, 3, 1);

    fn make_attempt(score: u8, model_version: &str, strictness: Strictness) -> AttemptSummary {
        AttemptSummary {
            id: Default::default(),
            made_at: Default::default(),
            text: String::new(),
            conditions: ScoringConditions {
                model_version: model_version.into(),
                settings: Settings { strictness, ..Settings::default() },
            },
            score: score.into(),
            phones: vec![PhoneSummary {
                phone: Phone::TH,
                count: 4,
                flagged_count: (100 - score) / 25,
                mean_score: score,
            }],
        }
    }

    fn attach_dates<'a>(
        ages: &[i32],
        attempts: impl IntoIterator<Item = &'a AttemptSummary>,
    ) -> Vec<DatedAttempt<'a>> {
        ages.iter().map(|&age| TODAY - age.days()).zip(attempts).collect()
    }

    #[test]
    fn trends_are_grouped_by_model_version_and_settings() {
        use Strictness::{Normal, Strict};
        let attempts = [
            make_attempt(40, "1", Normal),
            make_attempt(90, "2", Normal),
            make_attempt(10, "2", Strict),
            make_attempt(80, "2", Normal),
        ];
        let trends = compute_trends(&attach_dates(&[0; 4], &attempts));
        assert_eq!(
            trends.iter().map(|trend| (trend.attempt_count, trend.recent_score)).collect_vec(),
            [(2, 85.0), (1, 10.0), (1, 40.0)]
        );
    }

    #[test]
    fn days_are_averaged_and_rare_phones_accumulate_across_days() {
        let attempts = [40, 60, 70, 90].map(|score| make_attempt(score, "1", Strictness::Normal));
        let trends = compute_trends(&attach_dates(&[5, 5, 2, 0], &attempts)).remove(0);
        assert_eq!(trends.points.iter().map(|point| point.1).collect_vec(), [50.0, 70.0, 90.0]);
        assert_eq!(trends.phone_trends[0].points, [62.5, 87.5]);
    }

    #[test]
    fn streak_ends_after_one_missed_day() {
        let attempt = make_attempt(50, "1", Strictness::Normal);
        let streak_for =
            |ages: &[i32]| compute_streak(&attach_dates(ages, std::iter::repeat(&attempt)), TODAY);
        assert_eq!(
            [streak_for(&[]), streak_for(&[4, 2, 1, 1]), streak_for(&[2, 1, 0]), streak_for(&[3, 2])],
            [0, 2, 3, 0]
        );
    }
}
