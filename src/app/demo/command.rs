//! The commands that the keys and buttons of the demo return.

use super::{pipeline::LexicalModelKind, step::TourStep};

#[derive(Clone, Copy)]
pub enum DemoCommand {
    /// Starts a new visitor's recording, or stops it.
    ToggleRecording,
    RunExample(usize),
    NextSentence,
    MoveStep(isize),
    ShowStep(TourStep),
    NextModel,
    SelectModel(LexicalModelKind),
    Play,
    LocateOnMap,
    Reset,
    ToggleFullScreen,
}
