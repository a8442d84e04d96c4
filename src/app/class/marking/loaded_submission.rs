//! View state of the submission being marked.

use accentor_engine::{
    audio::Audio,
    scoring::{Assessment, WordStatus},
};
use itertools::Itertools;

use crate::{
    app::{player::Player, widgets::TranscriptView},
    review::{ReadingSummary, ScoredRecording, is_word_correct},
};

/// Its fields are derived from the marks, so rebuild it when they change.
pub struct LoadedSubmission {
    pub recording: ScoredRecording,
    pub audio: Option<Audio>,
    pub marked_assessment: Assessment,
    pub selected_word: Option<usize>,
    pub summary: ReadingSummary,
    pub misread: String,
    pub transcript_view: TranscriptView,
}

impl LoadedSubmission {
    pub fn new(recording: ScoredRecording, audio: Option<Audio>, selected_word: Option<usize>) -> Self {
        let marked_assessment = recording.apply_marks();
        let read_words =
            marked_assessment.words.iter().enumerate().filter(|(_, word)| word.status == WordStatus::Read);
        let misread =
            read_words.filter(|&(index, _)| !is_word_correct(&marked_assessment, &recording.marks, index));
        LoadedSubmission {
            misread: misread.map(|(_, word)| &word.text).join(", "),
            summary: recording.summarise(),
            transcript_view: TranscriptView::from_assessment(&marked_assessment),
            marked_assessment,
            recording,
            audio,
            selected_word,
        }
    }

    pub fn play_word(&self, player: &mut Player, index: usize) {
        let word = &self.marked_assessment.words[index];
        if let (Some(audio), Some(start), Some(end)) = (&self.audio, word.start, word.end) {
            player.play_recording(audio, Some(start..end));
        }
    }
}
