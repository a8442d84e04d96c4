//! The screens, and the requests with which one screen leads to another.

use super::course::Course;
use crate::store::AttemptId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Screen {
    Practise,
    MySounds,
    Progress,
    Class,
    Settings,
}

/// Returned by a screen, and handled by the session after that screen has been drawn.
pub enum NavigationRequest {
    ShowScreen(Screen),
    StartCourse(Course),
    ReopenAttempt(AttemptId),
}
