//! Intermediate results of the pipeline, for visualization: posteriorgram, local scores and best paths.

use std::ops::Range;

use itertools::Itertools;
use ndarray::Array2;

use super::{
    Assessment, AssessmentStream, Assessor, Strictness, UtteranceScorer,
    acoustic_models::UtterancePosteriors, reference::select_speech_frames,
};
use crate::{
    acoustic::{ModelError, TimedPosteriors, spectrum::FRAME_SHIFT_SECONDS},
    audio::Audio,
    decoder::{LexicalModelKind, STATES_PER_PHONE, UNIT_COUNT, dtw},
    stats::{checked_mean, mean},
    text::Transcript,
};

/// The trace of one utterance. Its frame axis covers only the frames selected by the VAD.
pub struct PipelineTrace {
    /// For each frame, its index in the recording before VAD.
    pub source_frames: Vec<u32>,
    /// The native model's phone and silence posteriors. Shape: `[frames, UNIT_COUNT]`.
    pub posteriors: Vec<[f32; UNIT_COUNT]>,
    pub deterministic: Trellis,
    pub kl_hmm: Trellis,
    pub template: Trellis,
}

/// The alignment under one lexical model. A row is an HMM state or a template frame, in path order.
pub struct Trellis {
    /// Local scores in nats. Shape: `[rows, frames]`. Infinite for frames that the search skips.
    pub scores: Array2<f32>,
    /// The `[frame, row]` points of the best path, excluding pauses.
    pub path: Vec<[usize; 2]>,
    /// The row range and text of each word.
    pub words: Vec<(Range<usize>, String)>,
    /// The utterance-level distance under this model, in nats.
    pub distance: f32,
}

/// A reference recording prepared for the instance-based (DTW) lexical model.
pub struct Template {
    posteriors: TimedPosteriors,
    assessment: Assessment,
}

impl Assessor {
    /// Builds the template from `audio`, a reference reading of `transcript`.
    pub fn build_template(&self, audio: &Audio, transcript: &Transcript) -> Result<Template, ModelError> {
        let mut stream = AssessmentStream::from(audio);
        let assessment = self.score_reading(&mut stream, transcript, Strictness::Normal)?;
        Ok(Template { posteriors: self.compute_posteriors(&mut stream)?.to_native_posteriors(), assessment })
    }
}

impl PipelineTrace {
    /// `posteriors` must be of a reading that was scored.
    pub fn new(posteriors: &UtterancePosteriors, transcript: &Transcript, template: &Template) -> Self {
        PipelineTrace {
            source_frames: posteriors.features.source_frames.clone(),
            posteriors: posteriors.native.units.clone(),
            deterministic: Trellis::from_transcript(posteriors, LexicalModelKind::Deterministic, transcript),
            kl_hmm: Trellis::from_transcript(posteriors, LexicalModelKind::KlHmm, transcript),
            template: Trellis::from_template(&posteriors.to_native_posteriors(), template),
        }
    }

    /// Returns the index of the first frame at or after the time `seconds` in the recording.
    pub fn find_frame(&self, seconds: f32) -> usize {
        self.source_frames
            .partition_point(|&source_frame| (source_frame as f32 + 0.5) * FRAME_SHIFT_SECONDS < seconds)
    }
}

impl Trellis {
    fn from_transcript(
        posteriors: &UtterancePosteriors,
        kind: LexicalModelKind,
        transcript: &Transcript,
    ) -> Self {
        let (lexical_model, native, forced_alignment) =
            (posteriors.lexical_model, &posteriors.native, posteriors.force_align(kind, transcript));
        let phones = forced_alignment.alignment.phones().collect_vec();
        let score = |(row, frame): (usize, usize)| {
            let state = lexical_model
                .tying
                .get_state(phones[row / STATES_PER_PHONE].triphone, row % STATES_PER_PHONE);
            lexical_model.compute_local_score(
                kind,
                native.senones.get_frame(frame),
                &native.sparse[frame],
                state,
            )
        };
        let path = phones.iter().enumerate().flat_map(|(index, phone)| {
            phone
                .iter_frame_states()
                .map(move |(frame, substate)| [frame, index * STATES_PER_PHONE + substate])
        });
        let mut end = 0;
        let words = forced_alignment.alignment.read_words().map(|word| {
            let start = end;
            end += word.phones.len() * STATES_PER_PHONE;
            (start..end, word.id.get_word(transcript).text.clone())
        });
        Trellis {
            scores: Array2::from_shape_fn((phones.len() * STATES_PER_PHONE, native.sparse.len()), score),
            path: path.collect(),
            words: words.collect(),
            distance: forced_alignment.distances.compute_phone_level_mean(),
        }
    }

    fn from_template(reading: &TimedPosteriors, template: &Template) -> Self {
        let ((reading_frames, seconds), (template_frames, template_seconds)) =
            (select_speech_frames(reading), select_speech_frames(&template.posteriors));
        let find_index = |times: &[f32], time: f32| times.partition_point(|&frame_time| frame_time < time);
        let frames = seconds.iter().map(|&time| find_index(&reading.times_seconds, time)).collect_vec();
        let mut scores = Array2::from_elem((template_frames.len(), reading.frames.len()), f32::INFINITY);
        for step in dtw::score_all_pairs(&reading_frames, &template_frames) {
            scores[[step.reference, frames[step.query]]] = step.score;
        }
        let path = dtw::find_warping_path(&reading_frames, &template_frames);
        let words = template.assessment.words.iter().filter_map(|word| {
            let [start, end] = [word.start?, word.end?].map(|time| find_index(&template_seconds, time));
            Some((start..end, word.text.clone()))
        });
        Trellis {
            scores,
            path: path.iter().map(|step| [frames[step.query], step.reference]).collect(),
            words: words.collect(),
            distance: mean(path.iter().map(|step| step.score)),
        }
    }

    /// Returns the mean local score of the path within `frames`, or `None` if it has no point there.
    pub fn compute_distance(&self, frames: Range<usize>) -> Option<f32> {
        let points = self.path.iter().filter(|[frame, _]| frames.contains(frame));
        checked_mean(points.map(|&[frame, row]| self.scores[[row, frame]]))
    }
}
