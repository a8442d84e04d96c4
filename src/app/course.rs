//! A course: an ordered list of texts to read.

use accentor_engine::{
    scoring::Settings,
    text::{Notation, Phone, UserDictionary},
};
use jiff::Timestamp;

use super::{history::History, labels};
use crate::{
    coach::{self, MinimalPairDrill, PracticePlanner},
    store::{Attempt, AttemptSummary},
};

const PROMPTS: &str = include_str!("../../assets/material/prompts.txt");

#[derive(Clone)]
pub struct Course {
    pub title: String,
    /// Never empty.
    pub texts: Vec<String>,
    pub index: usize,
    pub kind: CourseKind,
}

#[derive(Clone, PartialEq)]
pub enum CourseKind {
    /// Holds the target phones.
    Daily(Vec<Phone>),
    Placement,
    Drill([Phone; 2]),
    Plain,
    /// From a lesson file, which fixes the scoring settings and pronunciations.
    Assigned(Settings, UserDictionary),
    Example,
    /// A saved attempt, with its timestamp and scoring settings.
    SavedAttempt(Timestamp, Settings),
    /// The transcript of an answer to the question with this index.
    Answer(usize),
}

impl Course {
    pub fn new(
        title: impl Into<String>,
        texts: impl IntoIterator<Item = impl Into<String>>,
        kind: CourseKind,
    ) -> Self {
        Course { title: title.into(), texts: texts.into_iter().map(Into::into).collect(), index: 0, kind }
    }

    pub fn from_text(title: impl Into<String>, text: &str) -> Self {
        Course::new(title, [text], CourseKind::Plain)
    }

    pub fn for_placement() -> Self {
        Course::new(
            "Find your sounds",
            coach::get_material().placement_test.iter().copied(),
            CourseKind::Placement,
        )
    }

    pub fn from_attempt(attempt: &Attempt) -> Self {
        let kind = CourseKind::SavedAttempt(attempt.made_at, attempt.conditions.settings);
        Course::new("An earlier reading", [&attempt.assessment.text], kind)
    }

    pub fn from_drill(drill: &MinimalPairDrill, notation: Notation) -> Self {
        Course::new(format_drill_title(drill, notation), drill.build_texts(), CourseKind::Drill(drill.phones))
    }

    pub fn plan_daily(history: &History) -> Self {
        let mut planner = PracticePlanner::new(labels::to_local_date(Timestamp::now()));
        for (day, attempt) in history.iter_with_dates() {
            let phone_counts =
                attempt.phones.iter().map(|summary| (summary.phone, summary.count, summary.flagged_count));
            planner.add_reading(day, &attempt.text, attempt.score, phone_counts);
        }
        let set = planner.plan_daily_set();
        let index = set.items.iter().position(|item| !item.is_done).unwrap_or(0);
        let texts = set.items.into_iter().map(|item| item.text);
        Course { index, ..Course::new("Today's set", texts, CourseKind::Daily(set.focus_phones)) }
    }

    /// The course shown at startup: the placement test, until the learner has finished it or has made three
    /// times as many attempts as it has texts.
    pub fn select_initial(history: &History) -> Self {
        let placement = Course::for_placement();
        let was_read = |text: &String| history.attempts().iter().any(|attempt| attempt.text == *text);
        match placement.texts.iter().position(|text| !was_read(text)) {
            Some(index) if history.attempts().len() < 3 * placement.texts.len() => {
                Course { index, ..placement }
            }
            _ => Course::plan_daily(history),
        }
    }

    pub fn text(&self) -> &str {
        &self.texts[self.index]
    }

    pub fn is_at_end(&self) -> bool {
        self.index + 1 == self.texts.len()
    }

    /// Returns today's latest attempt at each text.
    pub fn find_todays_attempts<'a>(&self, history: &'a History) -> Vec<Option<&'a AttemptSummary>> {
        let today = history.filter_today();
        self.texts.iter().map(|text| today.iter().rfind(|attempt| attempt.text == *text)).collect()
    }

    pub fn format_subtitle(&self, notation: Notation) -> String {
        let format_phones = |phones: &[Phone]| {
            itertools::join(phones.iter().map(|&phone| notation.format_with_example(phone)), ", ")
        };
        match &self.kind {
            CourseKind::Daily(focus) if !focus.is_empty() => {
                format!("Picked for you: {}.", format_phones(focus))
            }
            CourseKind::Placement => {
                "These sentences have every sound of English. They show what to practise.".into()
            }
            CourseKind::Drill(phones) => format!("Make them different: {}.", format_phones(phones)),
            CourseKind::Assigned(settings, _) => {
                format!("From your teacher. {}.", labels::format_settings(*settings))
            }
            CourseKind::Example => "A computer voice with a mistake made on purpose. It is not saved.".into(),
            CourseKind::SavedAttempt(made_at, settings) => {
                format!("{}. {}.", labels::format_timestamp(*made_at), labels::format_settings(*settings))
            }
            CourseKind::Answer(question_index) => get_question(*question_index).into(),
            CourseKind::Daily(_) | CourseKind::Plain => String::new(),
        }
    }
}

/// Returns a free-speech question. `index` wraps around.
pub fn get_question(index: usize) -> &'static str {
    PROMPTS.lines().nth(index % PROMPTS.lines().count()).unwrap_or_default()
}

fn format_drill_title(drill: &MinimalPairDrill, notation: Notation) -> String {
    let [first, second] = drill.phones.map(|phone| notation.get_symbol(phone));
    format!("{first} or {second}")
}
