//! The states of the demo.

use egui::TextureHandle;

use super::{pipeline::DemoResult, tour::Tour};
use crate::app::{job::Job, recording::LiveRecording};

/// Owns all of the visitor's audio, so a scene change drops it.
pub enum Scene {
    Idle,
    Recording(Box<LiveRecording>, Option<TextureHandle>),
    Scoring(Job<DemoResult>),
    Tour(Box<Tour>),
}
