//! The actions that the pages and dialogs of the Class screen request.

use super::target::EditTarget;
use crate::store::class::{AssignmentId, ClassId, SubmissionId};

/// Handled after the page and its dialog have been drawn.
pub enum ClassAction {
    ShowClass(ClassId),
    ShowAssignment(AssignmentId),
    /// The submission to mark, and the order for previous/next navigation.
    MarkSubmission(SubmissionId, Vec<SubmissionId>),
    Back,
    Delete(EditTarget),
    Reload,
}
