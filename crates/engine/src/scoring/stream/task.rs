//! The blocking work of a live stream, packaged for a worker thread.

use std::sync::mpsc::{self, Receiver, Sender};

use super::AssessmentStream;
use crate::scoring::{AssessError, Assessment, AssessmentRequest, UtteranceScorer, assess};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TaskKind {
    /// Encodes the audio so far.
    Encode,
    /// Assesses the audio so far, which holds `speech_seconds` of speech and ends in a pause.
    Check { speech_seconds: f32 },
}

/// Work on a snapshot of an [`AssessmentStream`], to which the output returns by itself. A task that fails or
/// is dropped only leaves its work for later.
pub struct StreamTask {
    kind: TaskKind,
    snapshot: AssessmentStream,
    request: AssessmentRequest,
    sender: Sender<TaskOutput>,
}

pub(super) struct RunningTask {
    pub kind: TaskKind,
    pub receiver: Receiver<TaskOutput>,
}

pub(super) struct TaskOutput {
    pub stream: AssessmentStream,
    pub assessment: Option<Assessment>,
}

impl StreamTask {
    pub(super) fn new(
        kind: TaskKind,
        snapshot: AssessmentStream,
        request: AssessmentRequest,
    ) -> (Self, RunningTask) {
        let (sender, receiver) = mpsc::channel();
        (StreamTask { kind, snapshot, request, sender }, RunningTask { kind, receiver })
    }

    /// Blocks while the models run.
    pub fn run(self, scorer: &dyn UtteranceScorer) -> Result<(), AssessError> {
        let mut stream = self.snapshot;
        let assessment = match self.kind {
            TaskKind::Encode => scorer.encode_stream(&mut stream).map(|()| None)?,
            TaskKind::Check { .. } => Some(assess(scorer, &mut stream, &self.request)?.assessment),
        };
        // The recording may have ended meanwhile.
        _ = self.sender.send(TaskOutput { stream, assessment });
        Ok(())
    }
}
