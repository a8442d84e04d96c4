//! The card with a submission's student, scores and teacher comment.

use egui::{Label, TextEdit, Ui};
use itertools::Itertools;

use super::{loaded_submission::LoadedSubmission, score_fields::ScoreFields};
use crate::{
    app::{
        class::{
            components::{show_menu, show_menu_item},
            dialogs::ClassDialog,
            form::FormDialog,
            page_context::PageContext,
            target::EditTarget,
        },
        theme::{Palette, TypeStyle},
        widgets::{self, Button, Icon, Severity},
    },
    store::class::{Student, Submission},
};

pub fn show(
    ui: &mut Ui,
    context: &mut PageContext,
    submission: &Submission,
    loaded: Option<&mut LoadedSubmission>,
    score_fields: &mut ScoreFields,
) {
    ui.horizontal(|ui| {
        show_student_menu(ui, context, submission);
        ui.add(
            Label::new(TypeStyle::Small.text(&submission.file).color(Palette::from_context(ui.ctx()).muted))
                .truncate(),
        );
    });
    widgets::show_transient(ui, |ui| show_attempt_choice(ui, context, submission));
    let Some(loaded) = loaded else {
        widgets::show_muted(
            ui,
            if submission.summary.is_some() {
                "Opening…"
            } else {
                "This recording is waiting to be scored."
            },
        );
        return;
    };
    if let Some(problem) = &loaded.summary.problem {
        widgets::show_notice(ui, Severity::Error, problem, |_| {});
    }
    for warning in &loaded.summary.warnings {
        widgets::show_notice(ui, Severity::Warning, warning, |_| {});
    }
    score_fields.show(ui, &mut loaded.recording, context.notices);
    let comment = TextEdit::multiline(&mut loaded.recording.marks.comment)
        .desired_rows(1)
        .hint_text("Add a comment for the student");
    ui.add(widgets::style_text_edit(comment, "Comment")).accessible_name("Comment");
}

fn show_attempt_choice(ui: &mut Ui, context: &mut PageContext, submission: &Submission) {
    let class = context.class;
    let counted_attempt = class.find_counting_attempt(submission);
    let Some(counted_attempt) = counted_attempt.filter(|_| !submission.is_counted && !submission.is_pending)
    else {
        return;
    };
    let is_later = class.find_later_attempts(submission.assignment).iter().any(|s| s.id == submission.id);
    widgets::show_notice(ui, Severity::Warning, "Another attempt counts.", |ui| {
        if Button::secondary("Count this one").small().clicked(ui) {
            context.update_store(|store| store.choose_attempt(submission.id));
        }
        if is_later && Button::quiet("Keep the earlier one").small().clicked(ui) {
            context.update_store(|store| store.choose_attempt(counted_attempt.id));
        }
    });
}

fn show_student_menu(ui: &mut Ui, context: &mut PageContext, submission: &Submission) {
    let is_known = submission.student.is_some();
    let label = if is_known {
        format!("Read by {}", submission.title())
    } else {
        "Read by whom? Choose a student".to_owned()
    };
    let button = if is_known { Button::secondary(label) } else { Button::primary(label) };
    show_menu(ui, button.icon(Icon::USER).small(), |ui| {
        // For an unmatched recording, list the most likely students first.
        let (class, submitter_ids) = (context.class, context.class.get_submitter_ids(submission.assignment));
        let sort_key = |student: &&Student| {
            (!is_known)
                .then(|| (!submission.candidates.contains(student), submitter_ids.contains(&student.id)))
        };
        egui::ScrollArea::vertical().max_height(280.0).show(ui, |ui| {
            for student in class.students.iter().sorted_by_key(sort_key) {
                if Button::row(ui, &student.label)
                    .small()
                    .selected(submission.student == Some(student.id))
                    .clicked(ui)
                {
                    context.update_store(|store| store.assign_submission(submission.id, student.id));
                }
            }
        });
        if show_menu_item(ui, Icon::PLUS, "A new student…") {
            let name = submission.given_name.as_deref().filter(|_| !is_known);
            context.open_dialog(ClassDialog::Form(FormDialog::rename(
                EditTarget::Recording(submission.id),
                name.unwrap_or_default(),
            )));
        }
    });
}
