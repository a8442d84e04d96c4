//! The table of an assignment's recordings.

use egui::Ui;
use itertools::Itertools;

use super::{
    action::ClassAction,
    page_context::PageContext,
    table::{self, NumericCell, SortOrder, TableRow},
};
use crate::{
    app::{
        labels::format_count,
        widgets::{self, Button, Severity},
    },
    review::{AbsentStudent, ScoreKind},
    store::class::{Assignment, Submission, SubmissionId, get_name_sort_key},
};

const COLUMNS: [(&str, &str); 7] = [
    ("Student", ""),
    ("Accent", "The headline score, from 0 to 100"),
    ("WCPM", "Words correct per minute. A word with an accent is correct while it can be recognised."),
    ("Miscues", "Words misread or skipped, and stretches of extra speech"),
    ("Sounds", "How accurate the sounds are"),
    ("Fluency", "How smoothly it is read"),
    ("Melody", "Stress, rhythm and intonation"),
];

#[derive(Default)]
pub struct ResultsTab {
    search: String,
    sort_order: SortOrder,
}

fn make_row(submission: &Submission, has_other_attempts: bool) -> TableRow<SubmissionId> {
    let summary = submission.summary.as_ref();
    let problem = summary.and_then(|summary| summary.problem.as_deref());
    let unmatched_note = match &submission.candidates[..] {
        [] if submission.name.is_none() => "No name came with it".to_owned(),
        [] => "Not in the class list".to_owned(),
        candidates => format!("{}?", candidates.iter().map(|student| &student.label).join(" or ")),
    };
    let attempt_note = if submission.is_counted { "This attempt counts" } else { "Another attempt counts" };
    let notes = [
        submission.is_pending.then_some("Waiting to be scored"),
        submission.student.is_none().then_some(&unmatched_note[..]),
        problem,
        summary.and_then(|summary| summary.warnings.first()).map(String::as_str),
        (has_other_attempts && submission.is_scored()).then_some(attempt_note),
        summary.is_some_and(|summary| summary.is_marked).then_some("Marked by you"),
        submission.own_text.as_deref(),
    ];
    let get_score = |kind| summary?.score(kind);
    TableRow {
        key: submission.id,
        name: submission.title().to_owned(),
        note: notes.into_iter().flatten().join(" · "),
        has_error: problem.is_some() || submission.student.is_none(),
        is_dimmed: !submission.is_counted,
        cells: vec![
            get_score(ScoreKind::Accent).map(NumericCell::Score),
            summary.and_then(|summary| summary.words_correct_per_minute).map(NumericCell::Number),
            summary
                .and_then(|summary| summary.count_miscues())
                .map(|miscues| NumericCell::Number(miscues as f32)),
            get_score(ScoreKind::Accuracy).map(NumericCell::Number),
            get_score(ScoreKind::Fluency).map(NumericCell::Number),
            get_score(ScoreKind::Prosody).map(NumericCell::Number),
        ],
    }
}

impl ResultsTab {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PageContext, assignment: &Assignment) {
        widgets::show_transient(ui, |ui| show_notices(ui, context, assignment));
        let submissions = context.class.iter_submissions(assignment.id);
        let attempt_counts =
            submissions.clone().filter(|s| s.student.is_some()).counts_by(|s| (s.student, &s.own_text));
        widgets::show_card(ui, |ui| {
            widgets::show_text_field(
                ui,
                "Search",
                "Search for a student, a file or a problem",
                &mut self.search,
            );
            let query = get_name_sort_key(self.search.trim());
            // The later sort by name is stable, so it keeps this order among one student's rows.
            let rows = submissions.rev().sorted_by_key(|submission| !submission.is_counted).filter_map(
                |submission| {
                    let row = make_row(
                        submission,
                        attempt_counts.get(&(submission.student, &submission.own_text)) > Some(&1),
                    );
                    [&row.name, &row.note, &submission.file]
                        .iter()
                        .any(|text| get_name_sort_key(text).contains(&query))
                        .then_some(row)
                },
            );
            let mut rows = rows.collect_vec();
            self.sort_order.sort_rows(&mut rows);
            if let Some(id) = table::show(ui, &COLUMNS, Some(&mut self.sort_order), &rows) {
                context
                    .actions
                    .push(ClassAction::MarkSubmission(id, rows.iter().map(|row| row.key).collect()));
            }
            if rows.is_empty() {
                widgets::show_muted(ui, "Nothing matches your search.");
            }
        });
    }
}

fn show_notices(ui: &mut Ui, context: &mut PageContext, assignment: &Assignment) {
    let class = context.class;
    let absent = class.list_absent_names(assignment.id);
    if !absent.is_empty() {
        widgets::show_notice(
            ui,
            Severity::Info,
            &format!("Not handed in: {}", absent.iter().map(AbsentStudent::get_label).join(", ")),
            |_| {},
        );
    }
    let unmatched = class.iter_submissions(assignment.id).filter(|s| s.student.is_none()).collect_vec();
    if !unmatched.is_empty() {
        let text = format!(
            "{} could not be matched to a student. Open one to say whose it is.",
            format_count(unmatched.len(), "recording")
        );
        let new_count = class.find_new_senders(assignment.id).len();
        widgets::show_notice(ui, Severity::Warning, &text, |ui| {
            if new_count > 0
                && Button::quiet(format!("Add {}", format_count(new_count, "new student")))
                    .small()
                    .clicked(ui)
            {
                context.update_store(|store| store.add_new_senders(assignment.id));
            }
        });
    }
    if !class.find_merged_senders(assignment.id).is_empty() {
        let text = "Recordings with different IDs are listed under one student.";
        widgets::show_notice(ui, Severity::Warning, text, |ui| {
            if Button::quiet("Separate them").small().clicked(ui) {
                context.update_store(|store| store.separate_merged_senders(assignment.id));
            }
        });
    }
    let later_attempts = class.find_later_attempts(assignment.id);
    if !later_attempts.is_empty() {
        let names = later_attempts.iter().map(|submission| submission.title()).unique().join(", ");
        let text =
            format!("A later attempt came from {names}. The one that you marked or chose still counts.");
        widgets::show_notice(ui, Severity::Info, &text, |ui| {
            if Button::quiet("Review").small().clicked(ui) {
                context.actions.push(ClassAction::MarkSubmission(
                    later_attempts[0].id,
                    later_attempts.iter().map(|s| s.id).collect(),
                ));
            }
        });
    }
    let scored = class.iter_submissions(assignment.id).filter(|s| s.is_scored() && !s.is_pending);
    if !scored.map(|submission| &submission.model_version).all_equal() {
        let text =
            "Some of these were scored by another version of Accentor, so their scores do not compare.";
        widgets::show_notice(ui, Severity::Warning, text, |ui| {
            if Button::quiet("Score all again").small().clicked(ui) {
                context.importer.request_rescore(assignment.id);
            }
        });
    }
}
