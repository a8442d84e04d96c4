//! The entities that a teacher can rename or delete.

use crate::store::{
    Store, StoreError,
    class::{AssignmentId, ClassId, StudentId, SubmissionId},
};

#[derive(Clone, Copy)]
pub enum EditTarget {
    Class(ClassId),
    Student(StudentId),
    Assignment(AssignmentId),
    /// Renaming a recording sets its student.
    Recording(SubmissionId),
}

impl EditTarget {
    pub fn get_noun(self) -> &'static str {
        match self {
            EditTarget::Class(_) => "class",
            EditTarget::Student(_) => "student",
            EditTarget::Assignment(_) => "assignment",
            EditTarget::Recording(_) => "recording",
        }
    }

    pub fn rename(self, store: &Store, name: &str) -> Result<(), StoreError> {
        match self {
            EditTarget::Class(id) => store.rename_class(id, name),
            EditTarget::Student(id) => store.rename_student(id, name),
            EditTarget::Assignment(id) => store.rename_assignment(id, name),
            EditTarget::Recording(id) => store.assign_submission_to_name(id, name),
        }
    }

    pub fn delete(self, store: &Store) -> Result<(), StoreError> {
        match self {
            EditTarget::Class(id) => store.delete_class(id),
            EditTarget::Student(id) => store.delete_student(id),
            EditTarget::Assignment(id) => store.delete_assignment(id),
            EditTarget::Recording(id) => store.delete_submission(id),
        }
    }
}
