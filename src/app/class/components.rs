//! UI components shared by the pages of the Class screen.

use egui::{Label, Popup, Ui};

use super::{
    action::ClassAction, dialogs::ClassDialog, form::FormDialog, page_context::PageContext,
    target::EditTarget,
};
use crate::{
    app::{
        labels::format_count,
        theme::{CONTROL_HEIGHT, GAP, GAP_SMALL, Palette, TypeStyle},
        widgets::{self, Button, Icon},
    },
    store::class::{AssignmentId, Class},
};

/// Shows a button that opens a menu of [`show_menu_item`] entries.
pub fn show_menu(ui: &mut Ui, button: Button, items: impl FnOnce(&mut Ui)) {
    Popup::menu(&ui.add(button)).gap(GAP_SMALL).show(|ui| {
        ui.set_width(280.0);
        ui.spacing_mut().item_spacing.y = 2.0;
        items(ui);
    });
}

pub fn show_more_menu(ui: &mut Ui, items: impl FnOnce(&mut Ui)) {
    show_menu(ui, Button::quiet("More").icon_only(Icon::MORE), items);
}

pub fn show_menu_item(ui: &mut Ui, icon: Icon, label: &str) -> bool {
    let is_clicked = Button::row(ui, label).icon(icon).clicked(ui);
    if is_clicked {
        ui.close();
    }
    is_clicked
}

/// Shows a page title between the Back button and `actions`, which are added from right to left.
pub fn show_header_with_back(
    ui: &mut Ui,
    context: &mut PageContext,
    title: &str,
    subtitle: &str,
    actions: impl FnOnce(&mut Ui, &mut PageContext),
) {
    let mut back_clicked = false;
    widgets::show_left_right(
        ui,
        42.0,
        |ui| actions(ui, context),
        |ui| {
            back_clicked = Button::quiet("Back").icon_only(Icon::BACK).clicked(ui);
            ui.add(Label::new(TypeStyle::Title.text(title)).truncate());
        },
    );
    ui.add_space(-GAP);
    ui.horizontal(|ui| {
        ui.add_space(CONTROL_HEIGHT + GAP);
        ui.add(
            Label::new(TypeStyle::Body.text(subtitle).color(Palette::from_context(ui.ctx()).muted))
                .truncate(),
        );
    });
    ui.add_space(GAP_SMALL);
    context.actions.extend(back_clicked.then_some(ClassAction::Back));
    context.show_job_progress(ui);
}

pub fn show_tabs<T: Copy + PartialEq>(ui: &mut Ui, selected: &mut T, choices: &[(T, &str)]) {
    ui.horizontal(|ui| widgets::show_segmented(ui, selected, choices));
    ui.add_space(GAP_SMALL);
}

pub fn show_edit_items(ui: &mut Ui, context: &mut PageContext, target: EditTarget, name: &str) {
    if show_menu_item(ui, Icon::EDIT, &format!("Rename {}", target.get_noun())) {
        context.open_dialog(ClassDialog::Form(FormDialog::rename(target, name)));
    }
    if show_menu_item(ui, Icon::TRASH, &format!("Delete {}", target.get_noun())) {
        context.open_dialog(ClassDialog::Delete(target, name.to_owned()));
    }
}

pub fn format_submission_count(class: &Class, assignment: AssignmentId) -> String {
    match class.students.len() {
        0 => format_count(class.iter_submissions(assignment).count(), "recording"),
        student_count => {
            format!("{} of {student_count} handed in", class.get_submitter_ids(assignment).len())
        }
    }
}
