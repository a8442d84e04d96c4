//! The class page: its assignments, and each student's results across them.

use accentor_engine::stats::checked_mean;
use egui::Ui;
use itertools::{Itertools, chain};

use super::{
    action::ClassAction,
    components::{
        format_submission_count, show_edit_items, show_header_with_back, show_menu, show_menu_item,
        show_more_menu, show_tabs,
    },
    dialogs::ClassDialog,
    form::FormDialog,
    overview::{ClassOverviewPanel, OverviewScope},
    page_context::PageContext,
    table::{self, COLUMN_WIDTH, MIN_NAME_WIDTH, NumericCell, SortOrder, TableRow},
    target::EditTarget,
};
use crate::{
    app::{
        labels::{self, format_count},
        widgets::{self, Button, Icon, Severity},
    },
    review::{ReadingSummary, ScoreKind},
    store::class::{Class, ClassId, Student, StudentId, Submission},
};

#[derive(Clone, Copy, Default, PartialEq)]
enum ClassTab {
    #[default]
    Assignments,
    Students,
}

#[derive(Default)]
pub struct ClassPage {
    tab: ClassTab,
    sort_order: SortOrder,
    student: Option<StudentId>,
}

/// Returns the mean accent score and the mean WCPM (words correct per minute) of the counted submissions.
fn compute_means<'a>(submissions: impl Iterator<Item = &'a Submission>) -> Vec<Option<NumericCell>> {
    let summaries: Vec<&ReadingSummary> =
        submissions.filter(|s| s.is_in_class_totals()).filter_map(|s| s.summary.as_ref()).collect();
    vec![
        checked_mean(summaries.iter().filter_map(|summary| summary.score(ScoreKind::Accent)))
            .map(NumericCell::Score),
        checked_mean(summaries.iter().filter_map(|summary| summary.words_correct_per_minute))
            .map(NumericCell::Number),
    ]
}

fn format_ids(student: &Student) -> String {
    let ids = chain(student.get_student_id(), student.entry.email.as_deref());
    ids.filter(|id| !student.label.ends_with(&format!("({id})"))).join(" · ")
}

const METRIC_COLUMNS: [(&str, &str); 2] =
    [("Accent", "The mean accent score"), ("WCPM", "Words correct per minute")];

impl ClassPage {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        context: &mut PageContext,
        classes: &[(ClassId, String)],
        overview_panel: &mut ClassOverviewPanel,
    ) {
        let class = context.class;
        if let Some(student) = class.students.iter().find(|student| Some(student.id) == self.student) {
            return widgets::show_page(ui, "student", |ui| {
                self.show_student(ui, context, student);
                overview_panel.show(ui, context, OverviewScope::Student(student.id));
            });
        }
        widgets::show_page(ui, "class", |ui| {
            let subtitle = format!(
                "{} · {}",
                format_count(class.students.len(), "student"),
                format_count(class.assignments.len(), "assignment")
            );
            widgets::show_header(ui, &class.name, &subtitle, |ui| {
                show_more_menu(ui, |ui| {
                    show_edit_items(ui, context, EditTarget::Class(class.id), &class.name)
                });
                if !class.assignments.is_empty()
                    && Button::primary("New assignment").icon(Icon::PLUS).clicked(ui)
                {
                    context.open_dialog(ClassDialog::Form(FormDialog::new_assignment(class)));
                }
                show_menu(ui, Button::secondary("All classes").icon(Icon::DOWN), |ui| {
                    show_class_menu(ui, context, classes)
                });
            });
            context.show_job_progress(ui);
            show_tabs(
                ui,
                &mut self.tab,
                &[(ClassTab::Assignments, "Assignments"), (ClassTab::Students, "Students")],
            );
            match self.tab {
                ClassTab::Assignments => show_assignments(ui, context),
                ClassTab::Students => self.show_students(ui, context),
            }
        });
    }

    fn show_students(&mut self, ui: &mut Ui, context: &mut PageContext) {
        let class = context.class;
        let mut show_add_button = |ui: &mut Ui, button: Button| {
            if button.icon(Icon::PLUS).clicked(ui) {
                context.open_dialog(ClassDialog::Form(FormDialog::add_students(class.id)));
            }
        };
        if class.students.is_empty() {
            let text = "Paste your class list, or let the first recordings that you add name the students.";
            return widgets::show_empty_state(ui, Icon::USER, "No students yet", text, |ui| {
                show_add_button(ui, Button::primary("Add students"))
            });
        }
        show_mixed_conditions_notice(ui, class);
        widgets::show_card(ui, |ui| {
            widgets::show_left_right(
                ui,
                30.0,
                |ui| show_add_button(ui, Button::secondary("Add students").small()),
                |ui| {
                    widgets::show_caption(ui, "Accent scores in the latest assignments");
                },
            );
            let max_columns = ((ui.available_width() - MIN_NAME_WIDTH) / COLUMN_WIDTH) as usize;
            let latest = &class.assignments[class.assignments.len().saturating_sub(max_columns)..];
            let hints = latest
                .iter()
                .map(|a| format!("{} ({})", a.title, labels::format_settings(a.settings)))
                .collect_vec();
            let columns = chain!(
                [("Student", "")],
                latest.iter().zip(&hints).map(|(a, hint)| (&a.title[..], &hint[..]))
            );
            let by_student = class.submissions.iter().into_group_map_by(|s| (s.student, s.assignment));
            let make_row = |student: &Student| {
                let get_mean =
                    |id| compute_means(by_student.get(&(Some(student.id), id))?.iter().copied())[0];
                let cells = latest.iter().map(|assignment| get_mean(assignment.id)).collect();
                TableRow {
                    key: student.id,
                    name: student.label.clone(),
                    note: format_ids(student),
                    has_error: false,
                    is_dimmed: false,
                    cells,
                }
            };
            let mut rows = class.students.iter().map(make_row).collect_vec();
            self.sort_order.sort_rows(&mut rows);
            self.student = table::show(ui, &columns.collect_vec(), Some(&mut self.sort_order), &rows);
        });
    }

    fn show_student(&mut self, ui: &mut Ui, context: &mut PageContext, student: &Student) {
        let class = context.class;
        let subtitle =
            [class.name.clone(), format_ids(student)].iter().filter(|part| !part.is_empty()).join(" · ");
        show_header_with_back(ui, context, &student.label, &subtitle, |ui, context| {
            show_more_menu(ui, |ui| {
                show_edit_items(ui, context, EditTarget::Student(student.id), &student.entry.name)
            });
        });
        if context.actions.iter().any(|action| matches!(action, ClassAction::Back)) {
            self.student = None;
        }
        show_mixed_conditions_notice(ui, class);
        let student_submissions =
            |id| class.iter_submissions(id).filter(|s| s.student == Some(student.id) && s.is_counted);
        let rows = class.assignments.iter().rev().map(|assignment| {
            let latest = student_submissions(assignment.id).next_back();
            let problem = latest.and_then(|submission| submission.summary.as_ref()?.problem.clone());
            let note = if latest.is_some() {
                labels::format_settings(assignment.settings)
            } else {
                "Not handed in".to_owned()
            };
            TableRow {
                key: (assignment.id, latest.map(|submission| submission.id)),
                name: assignment.title.clone(),
                has_error: problem.is_some(),
                note: problem.unwrap_or(note),
                is_dimmed: latest.is_none(),
                cells: compute_means(student_submissions(assignment.id)),
            }
        });
        let rows = rows.collect_vec();
        match widgets::show_card(ui, |ui| {
            table::show(ui, &[("Assignment", ""), METRIC_COLUMNS[0], METRIC_COLUMNS[1]], None, &rows)
        }) {
            Some((_, Some(id))) => context
                .actions
                .push(ClassAction::MarkSubmission(id, rows.iter().filter_map(|row| row.key.1).collect())),
            Some((assignment, None)) => context.actions.push(ClassAction::ShowAssignment(assignment)),
            None => {}
        }
    }
}

fn show_mixed_conditions_notice(ui: &mut Ui, class: &Class) {
    let conditions =
        |s: &Submission| (class.find_assignment(s.assignment).map(|a| a.settings), s.model_version.clone());
    if !class.submissions.iter().filter(|s| s.is_scored()).map(conditions).all_equal() {
        let text = "The assignments were scored with different settings or versions of Accentor, so compare them with care.";
        widgets::show_notice(ui, Severity::Info, text, |_| {});
    }
}

fn show_class_menu(ui: &mut Ui, context: &mut PageContext, classes: &[(ClassId, String)]) {
    for (id, name) in classes {
        if Button::row(ui, name).icon(Icon::CLASS).selected(*id == context.class.id).clicked(ui) {
            context.actions.push(ClassAction::ShowClass(*id));
        }
    }
    if show_menu_item(ui, Icon::PLUS, "New class") {
        context.open_dialog(ClassDialog::Form(FormDialog::new_class()));
    }
}

fn show_assignments(ui: &mut Ui, context: &mut PageContext) {
    let class = context.class;
    if class.assignments.is_empty() {
        let text = "An assignment is a text for everyone to read aloud.";
        return widgets::show_empty_state(ui, Icon::TEXT, "No assignments yet", text, |ui| {
            if Button::primary("New assignment").icon(Icon::PLUS).clicked(ui) {
                context.open_dialog(ClassDialog::Form(FormDialog::new_assignment(class)));
            }
        });
    }
    let rows = class.assignments.iter().rev().map(|assignment| TableRow {
        key: assignment.id,
        name: assignment.title.clone(),
        note: format!(
            "{} · {}",
            format_submission_count(class, assignment.id),
            labels::format_settings(assignment.settings)
        ),
        has_error: false,
        is_dimmed: false,
        cells: compute_means(class.iter_submissions(assignment.id)),
    });
    let clicked = widgets::show_card(ui, |ui| {
        table::show(
            ui,
            &[("Assignment", ""), METRIC_COLUMNS[0], METRIC_COLUMNS[1]],
            None,
            &rows.collect_vec(),
        )
    });
    context.actions.extend(clicked.map(ClassAction::ShowAssignment));
}
