//! The dialogs of the Class screen.

use std::path::Path;

use super::{
    action::ClassAction, context::ClassContext, form::FormDialog, model_reading::ModelReadingDialog,
    target::EditTarget,
};
use crate::{
    app::{pronunciation_editor::PronunciationEditor, widgets},
    store::class::AssignmentId,
};

pub enum ClassDialog {
    Form(FormDialog),
    Delete(EditTarget, String),
    Pronunciation(PronunciationEditor),
    ModelReading(ModelReadingDialog),
    RemoveModelReading(AssignmentId),
}

impl ClassDialog {
    pub fn handle_dropped_file(&mut self, path: &Path) {
        if let ClassDialog::Form(form) = self {
            form.load_file(path);
        }
    }

    /// Returns false once it has closed.
    pub fn show(&mut self, context: &mut ClassContext, actions: &mut Vec<ClassAction>) -> bool {
        match self {
            ClassDialog::Form(form) => form.show(context.services, actions),
            ClassDialog::Pronunciation(editor) => {
                editor.show(context.services, context.notices, context.player, context.dictionary)
            }
            ClassDialog::ModelReading(dialog) => {
                dialog.show(context.services, context.preferences.microphone.as_ref(), actions)
            }
            ClassDialog::RemoveModelReading(assignment) => {
                let text = "New lesson files will use the model voice. This cannot be undone.";
                let answer =
                    widgets::show_confirmation(&context.services.ctx, "Remove your reading?", text, "Remove");
                if answer == Some(true) {
                    context
                        .notices
                        .report_error(context.services.store.set_assignment_reading(*assignment, None));
                    actions.push(ClassAction::Reload);
                }
                answer.is_none()
            }
            ClassDialog::Delete(target, name) => {
                let deleted_data = if matches!(target, EditTarget::Recording(_)) {
                    "its scores and your marks"
                } else {
                    "all its recordings, scores and marks"
                };
                let text = format!(
                    "The {} “{name}” will be deleted from Accentor, with {deleted_data}. This cannot be undone.",
                    target.get_noun()
                );
                let answer = widgets::show_confirmation(
                    &context.services.ctx,
                    &format!("Delete this {}?", target.get_noun()),
                    &text,
                    "Delete",
                );
                actions.extend((answer == Some(true)).then_some(ClassAction::Delete(*target)));
                answer.is_none()
            }
        }
    }
}
