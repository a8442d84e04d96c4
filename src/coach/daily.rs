//! Plans the daily practice set by spaced repetition of a learner's weak phones.

use std::{cmp::Reverse, collections::HashMap, sync::LazyLock};

use accentor_engine::text::Phone;
use itertools::Itertools;
use jiff::civil::Date;

use super::{DifficultyLevel, PracticeSentence, find_drill, get_material, material::get_default_phones};

const MAX_FOCUS_PHONES: usize = 3;
const SENTENCES_PER_PHONE: usize = 2;
const SET_SIZE: usize = 9;
/// A phone's schedule is updated after this many occurrences; smaller counts carry over to the next day.
const MIN_OCCURRENCES_FOR_UPDATE: u32 = 3;
/// A flagged fraction above this resets the phone's review interval to one day.
const WEAK_ERROR_RATE: f32 = 0.25;
/// A phone that passes its review after this interval leaves the schedule.
const MAX_INTERVAL_DAYS: i32 = 16;
/// A sentence read within this many days is used only when there is no other.
const SENTENCE_COOLDOWN_DAYS: i32 = 7;

#[derive(Clone, Debug, PartialEq)]
pub struct DailySet {
    /// The weak phones that are due, in descending priority. Empty if none is due.
    pub focus_phones: Vec<Phone>,
    pub items: Vec<DailyItem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DailyItem {
    pub text: String,
    /// The phone that it was selected for.
    pub phone: Option<Phone>,
    /// It has been read today.
    pub is_done: bool,
}

/// One phone's review state. Days are relative to today, so past days are negative.
#[derive(Clone, Copy, Debug, Default)]
struct PhoneSchedule {
    /// The occurrences since the last update, how many were flagged, and the day of the latest one.
    count: u32,
    flagged_count: u32,
    day: i32,
    /// An exponential moving average of the flagged fraction.
    error_rate: f32,
    /// `None` for a phone that is not weak.
    review: Option<ScheduledReview>,
}

#[derive(Clone, Copy, Debug)]
struct ScheduledReview {
    due_day: i32,
    interval_days: i32,
}

impl PhoneSchedule {
    fn add_counts(&mut self, day: i32, count: u8, flagged_count: u8) {
        if day != self.day {
            self.update_review();
        }
        self.day = day;
        self.count += u32::from(count);
        self.flagged_count += u32::from(flagged_count);
    }

    fn update_review(&mut self) {
        if self.count < MIN_OCCURRENCES_FOR_UPDATE {
            return;
        }
        let [count, flagged_count] =
            [&mut self.count, &mut self.flagged_count].map(|counter| std::mem::take(counter) as f32);
        // Two pseudo-counts keep one error in three from outranking ten in thirty.
        self.error_rate = (self.error_rate + flagged_count / (count + 2.0)) / 2.0;
        let interval_days = match self.review {
            _ if flagged_count > WEAK_ERROR_RATE * count => 1,
            Some(review) if review.due_day <= self.day => 2 * review.interval_days,
            _ => return,
        };
        self.review = (interval_days <= MAX_INTERVAL_DAYS)
            .then_some(ScheduledReview { due_day: self.day + interval_days, interval_days });
    }
}

/// Accumulates a learner's history, and selects today's set from it.
pub struct PracticePlanner {
    today: Date,
    schedules: [PhoneSchedule; Phone::COUNT],
    recent_score: Option<f32>,
    /// The last day before today on which each text was read.
    last_read_days: HashMap<String, i32>,
    read_today: Vec<String>,
}

impl PracticePlanner {
    pub fn new(today: Date) -> Self {
        let schedules = [PhoneSchedule::default(); Phone::COUNT];
        PracticePlanner {
            today,
            schedules,
            recent_score: None,
            last_read_days: HashMap::new(),
            read_today: Vec::new(),
        }
    }

    /// Adds a reading, in chronological order. `phone_counts` has each phone's total and flagged
    /// occurrences.
    ///
    /// Today's readings do not affect today's set, so that it stays stable during practice. The
    /// placement test is the exception: it is dated yesterday, so that a new learner gets a
    /// personalised set immediately.
    pub fn add_reading(
        &mut self,
        day: Date,
        text: &str,
        score: f32,
        phone_counts: impl IntoIterator<Item = (Phone, u8, u8)>,
    ) {
        let day = (day - self.today).get_days();
        if day >= 0 && !get_material().placement_test.contains(&text) {
            return self.read_today.push(text.to_owned());
        }
        let day = day.min(-1);
        self.last_read_days.insert(text.to_owned(), day);
        self.recent_score = Some(self.recent_score.map_or(score, |recent| 0.85 * recent + 0.15 * score));
        for (phone, count, flagged_count) in phone_counts {
            self.schedules[phone.index()].add_counts(day, count, flagged_count);
        }
    }

    pub fn plan_daily_set(&self) -> DailySet {
        let focus_phones = self.select_due_phones();
        let mut items = Vec::new();
        for &phone in &focus_phones {
            let pairs =
                find_drill(phone, None).map(|drill| drill.build_texts().into_iter().take(drill.pairs.len()));
            let pairs =
                pairs.into_iter().flatten().sorted_by_key(|text| self.last_read_days.get(text).copied());
            self.append_items(&mut items, pairs, 1, Some(phone));
            self.append_items(&mut items, self.rank_sentences(Some(phone)), SENTENCES_PER_PHONE, Some(phone));
        }
        let remaining_count = SET_SIZE.saturating_sub(items.len());
        self.append_items(&mut items, self.rank_sentences(None), remaining_count, None);
        DailySet { focus_phones, items }
    }

    fn append_items(
        &self,
        items: &mut Vec<DailyItem>,
        texts: impl Iterator<Item = String>,
        count: usize,
        phone: Option<Phone>,
    ) {
        let unused_texts = texts.filter(|text| items.iter().all(|item| item.text != *text)).take(count);
        let new_items = unused_texts
            .map(|text| DailyItem { is_done: self.read_today.contains(&text), text, phone })
            .collect_vec();
        items.extend(new_items);
    }

    fn select_due_phones(&self) -> Vec<Phone> {
        let mut schedules = self.schedules;
        schedules.iter_mut().for_each(PhoneSchedule::update_review);
        let due = Phone::ALL.into_iter().zip(schedules).filter_map(|(phone, schedule)| {
            let overdue_days = -schedule.review.filter(|review| review.due_day <= 0)?.due_day;
            // Priority rises with the days overdue, so that three persistently weak phones
            // cannot starve the others.
            Some((phone, schedule.error_rate + 0.02 * overdue_days as f32))
        });
        due.sorted_by(|a, b| b.1.total_cmp(&a.1)).take(MAX_FOCUS_PHONES).map(|(phone, _)| phone).collect()
    }

    /// Ranks sentences by: not read recently, closest to the learner's level, most occurrences of `phone`.
    fn rank_sentences(&self, phone: Option<Phone>) -> impl Iterator<Item = String> {
        static SENTENCES: LazyLock<Vec<(PracticeSentence, Vec<Phone>)>> = LazyLock::new(|| {
            get_material()
                .sentences
                .iter()
                .map(|&sentence| (sentence, get_default_phones(sentence.text)))
                .collect()
        });
        let level = match self.recent_score {
            Some(85.0..) => DifficultyLevel::Hard,
            Some(65.0..) => DifficultyLevel::Medium,
            _ => DifficultyLevel::Easy,
        };
        let ranked = SENTENCES.iter().filter_map(|(sentence, phones)| {
            let count = phone.map_or(1, |phone| phones.iter().filter(|&&other| other == phone).count());
            let last_read_day = self.last_read_days.get(sentence.text).copied();
            let recent_day = last_read_day.filter(|&day| day >= -SENTENCE_COOLDOWN_DAYS);
            let rank = (
                recent_day,
                (sentence.level as u8).abs_diff(level as u8),
                Reverse(count.min(3)),
                last_read_day,
            );
            (count > 0).then_some((rank, sentence.text))
        });
        ranked.sorted_by_key(|(rank, _)| *rank).map(|(_, text)| text.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use jiff::{ToSpan, civil::date};

    use super::*;

    const START: Date = date(2030, 1, 1);

    /// A planner for `today`. Each `history` entry is a day, and how many of ten TH phones were
    /// flagged on it.
    fn build_planner(history: &[(i32, u8)], today: i32) -> PracticePlanner {
        let mut planner = PracticePlanner::new(START + today.days());
        for &(day, flagged_count) in history {
            planner.add_reading(
                START + day.days(),
                "own text",
                70.0,
                [(Phone::TH, 10, flagged_count), (Phone::S, 20, 1)],
            );
        }
        planner
    }

    #[test]
    fn empty_history_gives_easy_sentences() {
        let set = build_planner(&[], 0).plan_daily_set();
        let is_easy = |text: &str| {
            get_material()
                .sentences
                .iter()
                .any(|sentence| sentence.text == text && sentence.level == DifficultyLevel::Easy)
        };
        assert_eq!(
            (set.focus_phones.len(), set.items.iter().filter(|item| is_easy(&item.text)).count()),
            (0, SET_SIZE)
        );
    }

    #[test]
    fn weak_phone_gets_drill_and_matching_sentences() {
        let set = build_planner(&[(0, 6)], 1).plan_daily_set();
        assert_eq!(
            (set.focus_phones, set.items[0].text.as_str()),
            (vec![Phone::TH], "I say think first and sink second.")
        );
        assert!(set.items[..3].iter().all(|item| get_default_phones(&item.text).contains(&Phone::TH)));
        assert!(set.items.iter().map(|item| &item.text).all_unique());
    }

    #[test]
    fn review_interval_doubles_on_success_and_resets_on_lapse() {
        let mut history = vec![(0, 6)];
        for today in 1..80 {
            if !build_planner(&history, today).plan_daily_set().focus_phones.is_empty() {
                history.push((today, 0));
            }
        }
        assert_eq!(history.iter().map(|entry| entry.0).collect_vec(), [0, 1, 3, 7, 15, 31]);
        assert_eq!(
            build_planner(&[(0, 6), (1, 0), (3, 0), (4, 5)], 5).plan_daily_set().focus_phones,
            [Phone::TH]
        );
    }

    #[test]
    fn set_is_stable_within_a_day_and_changes_next_day() {
        let set = build_planner(&[(0, 6)], 1).plan_daily_set();
        let plan_after_completion = |today| {
            let mut planner = build_planner(&[(0, 6)], today);
            for item in &set.items {
                planner.add_reading(START + 1.day(), &item.text, 70.0, [(Phone::TH, 2, 2), (Phone::R, 5, 5)]);
            }
            planner.plan_daily_set().items
        };
        assert_eq!(
            plan_after_completion(1),
            set.items.iter().map(|item| DailyItem { is_done: true, ..item.clone() }).collect_vec()
        );
        assert!(plan_after_completion(2).iter().all(|new| set.items.iter().all(|old| old.text != new.text)));
    }

    #[test]
    fn placement_test_affects_same_day_set() {
        let mut planner = build_planner(&[], 0);
        planner.add_reading(START, get_material().placement_test[0], 50.0, [(Phone::V, 3, 2)]);
        assert_eq!(planner.plan_daily_set().focus_phones, [Phone::V]);
    }
}
