//! The actions that the components of the Practise screen return.

use std::sync::Arc;

use accentor_engine::{
    audio::{Audio, Damage, Decoded, InputProblem},
    text::Transcript,
};

use crate::{app::course::Course, store::LessonId};

pub enum PractiseAction {
    /// Starts recording, or stops it.
    ToggleRecording,
    Cancel,
    Start(Course),
    /// Starts a nested course. `Back` returns to the current one.
    StartNested(Course),
    Back,
    GoTo(usize),
    /// Goes to the next text, or to the summary after the last.
    Next,
    TryExample,
    ShowLibrary,
    EditCustomText,
    OpenFile,
    OpenLesson(LessonId),
    Score(Course, Decoded),
    UseAsModel(Course, Decoded),
    SetModelReading(Course, Option<Audio>),
    EditPronunciation(String),
    HandIn,
    StartFreeSpeech,
    StopFreeSpeech,
    ScoreAnswer(Transcript, RecordedAnswer),
}

/// A free-speech answer that has not been scored yet.
#[derive(Clone)]
pub struct RecordedAnswer {
    pub audio: Arc<Audio>,
    pub damage: Damage,
    pub problem: Option<InputProblem>,
}
