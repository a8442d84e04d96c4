//! Scores recordings, for every command that does so.

use std::{
    error::Error,
    fmt::Display,
    path::Path,
    sync::{Arc, OnceLock},
};

use accentor_engine::{
    acoustic::{ModelError, TimedPosteriors, Transcriber},
    audio::{Audio, Decoded},
    parallel,
    profile::SpeakerFeatureStats,
    scoring::{
        AssessError, Assessment, AssessmentRequest, AssessmentResult, Assessor, Settings, Status, assess,
    },
    setup::Progress,
    text::{Transcript, UserDictionary},
};

use super::{
    CommandError, CommandResult,
    options::{ReferenceOptions, ScoringOptions, TextOptions},
    progress,
};
use crate::{
    import::{self, RecordingSource},
    review::{Marks, ScoredRecording},
};

pub(super) struct BatchScorer {
    text: Option<String>,
    settings: Settings,
    dictionary: UserDictionary,
    channel: Option<usize>,
    thread_count: usize,
    /// Loaded lazily, so that invalid input is rejected immediately and causes no download.
    models: OnceLock<Result<Models, String>>,
    is_free_speech: bool,
    reference: Option<Arc<TimedPosteriors>>,
}

struct Models {
    assessor: Assessor,
    /// Keeps the ASR model loaded for the whole batch.
    _transcriber: Option<Arc<Transcriber>>,
}

impl BatchScorer {
    pub fn new(options: &ScoringOptions, recordings: &[RecordingSource]) -> Result<Self, CommandError> {
        let scorer = BatchScorer {
            text: options.text.load_text()?,
            settings: options.to_settings(),
            dictionary: options.text.load_dictionary()?,
            channel: options.channel,
            thread_count: (parallel::get_core_count() / recordings.len()).max(1),
            models: OnceLock::new(),
            is_free_speech: options.free,
            reference: None,
        };
        if !options.free && recordings.iter().all(|recording| scorer.select_text(recording).is_none()) {
            return Err(CommandError::usage(format!(
                "{} For speech that has none, use --free.",
                TextOptions::MISSING_TEXT_MESSAGE
            )));
        }
        Ok(scorer)
    }

    /// Loads the model reading at `path`, if there is one. It reads the text of `recordings`.
    pub fn with_reference(
        mut self,
        options: &ReferenceOptions,
        recordings: &[RecordingSource],
    ) -> Result<Self, CommandError> {
        let Some(path) = &options.reference else { return Ok(self) };
        let describe = |cause: &dyn Display| format!("The model reading {}: {cause}", path.display());
        let decoded = RecordingSource::from_file(path)
            .decode(options.reference_channel)
            .map_err(|error| describe(&error))?;
        if let Some(damage) = decoded.damage.describe(decoded.loudest().duration_seconds()) {
            eprintln!("warning: {}", describe(&damage));
        }
        let assessor = self.get_assessor()?;
        let mut channel = None;
        if decoded.channels.len() > 1 {
            let request =
                self.build_request(recordings.iter().find_map(|recording| self.select_text(recording)))?;
            let result = assess(assessor, &decoded, &request)
                .map_err(|error| describe(&describe_error(&error, "--reference-channel")))?;
            channel = result.assessment.channel;
        }
        let posteriors = assessor.compute_native_posteriors(&decoded.into_audio(channel))?;
        if posteriors.frames.is_empty() {
            return Err(format!("The model reading {} holds no speech.", path.display()).into());
        }
        self.reference = Some(Arc::new(posteriors));
        Ok(self)
    }

    fn build_request(&self, text: Option<&str>) -> Result<AssessmentRequest, String> {
        if self.is_free_speech {
            return Ok(AssessmentRequest::for_free_speech(
                self.settings,
                &self.dictionary,
                &Progress::default(),
            ));
        }
        let text = text.ok_or(TextOptions::MISSING_TEXT_MESSAGE)?;
        AssessmentRequest::for_text(text, self.settings, &self.dictionary).map_err(|error| error.to_string())
    }

    fn get_assessor(&self) -> Result<&Assessor, String> {
        let load = || {
            let assessor = Assessor::load(&progress::create_download_progress(), self.thread_count)?;
            let load_transcriber =
                || assessor.load_transcriber(&progress::create_download_progress(), self.thread_count);
            let transcriber = self.is_free_speech.then(load_transcriber).transpose()?;
            Ok::<_, ModelError>(Models { assessor, _transcriber: transcriber })
        };
        let log_error =
            |error: &ModelError| tracing::error!(name: "loading failed", error = error as &dyn Error);
        let models = self.models.get_or_init(|| {
            let result = parallel::catch_panic(load).map_err(|error| error.to_string())?;
            result.inspect_err(log_error).map_err(|error| error.to_string())
        });
        models.as_ref().map(|models| &models.assessor).map_err(String::clone)
    }

    fn select_text<'a>(&'a self, recording: &'a RecordingSource) -> Option<&'a str> {
        recording.text.as_ref().or(self.text.as_ref()).or(recording.offered_text.as_ref()).map(String::as_str)
    }

    /// An error or a panic gives a result with `Status::Error` and the cause as its message.
    pub fn score_recording(&self, recording: &RecordingSource) -> (ScoredRecording, Option<Audio>) {
        let decoded = tracing::info_span!("decode")
            .in_scope(|| recording.decode(self.channel))
            .inspect_err(|error| tracing::warn!(name: "decoding failed", error = error as &dyn Error));
        let seconds = decoded.as_ref().map_or(0.0, |decoded| decoded.loudest().duration_seconds());
        let text = self.select_text(recording).filter(|_| !self.is_free_speech);
        let mut scored = ScoredRecording {
            file: recording.name.clone(),
            student: recording.student.clone(),
            identity: recording.identity.clone(),
            assessment: Assessment::unscored(Status::Error, "", text.unwrap_or_default(), seconds),
            marks: Marks::default(),
            settings: self.settings,
            model_version: String::new(),
            reference_distance: None,
        };
        let decoded_ref = decoded.as_ref().map_err(ToString::to_string);
        match decoded_ref.and_then(|decoded| self.assess_decoded(decoded, text)) {
            Ok(result) => {
                scored.reference_distance = result.reference_match.map(|comparison| comparison.distance);
                (scored.assessment, scored.model_version) = (result.assessment, result.model_version);
            }
            Err(message) => scored.assessment.message = Some(message),
        }
        let audio = decoded.ok().map(|decoded| decoded.into_audio(scored.assessment.channel));
        (scored, audio)
    }

    fn assess_decoded(&self, decoded: &Decoded, text: Option<&str>) -> Result<AssessmentResult, String> {
        // The decoder has already applied `--channel`, except to a hand-in, which has only one.
        let channel = self.channel.map(|_| decoded.channels[0].number);
        let request = self.build_request(text)?.with_channel(channel).with_reference(self.reference.clone());
        assess(self.get_assessor()?, decoded, &request).map_err(|error| describe_error(&error, "--channel"))
    }

    pub fn compute_feature_stats(
        &self,
        audio: &Audio,
        text: &str,
    ) -> Result<SpeakerFeatureStats, Box<dyn Error>> {
        let transcript = Transcript::parse_with_dictionary(text, self.settings.accent, &self.dictionary)?;
        Ok(SpeakerFeatureStats::extract(self.get_assessor()?, audio, &transcript)?)
    }

    /// Scores in parallel. `map_result` runs on the worker thread, and `receive` gets its values
    /// in input order.
    pub fn score_all<T: Send>(
        &self,
        recordings: &[RecordingSource],
        map_result: impl Fn(ScoredRecording, Option<Audio>) -> T + Sync,
        mut receive: impl FnMut(T) -> CommandResult,
    ) -> CommandResult {
        let bar =
            progress::create_bar(recordings.len() as u64, "{pos}/{len}, {eta} left").with_message("Scoring");
        let score_one = |recording: &RecordingSource| {
            let (scored, audio) = self.score_recording(recording);
            bar.suspend(|| print_warnings(&scored));
            bar.inc(1);
            map_result(scored, audio)
        };
        parallel::map_ordered(recordings, score_one, |mapped| bar.suspend(|| receive(mapped)))
    }
}

/// `channel_option` is the command-line option that resolves an ambiguity.
fn describe_error(error: &AssessError, channel_option: &str) -> String {
    let AssessError::AmbiguousChannels(candidates) = error else { return error.to_string() };
    let example = candidates[candidates.len() - 1].channel.unwrap_or(1);
    format!("{error} Choose one with {channel_option}, for example {channel_option} {example}.")
}

pub(super) fn print_warnings(scored: &ScoredRecording) {
    for warning in &scored.assessment.warnings {
        eprintln!("warning: {}: {}", scored.file, warning.message);
    }
}

pub(super) fn discover_recordings(source: &Path) -> Result<Vec<RecordingSource>, CommandError> {
    let recordings = import::find_recordings(source)
        .map_err(|error| if source.exists() { error.into() } else { CommandError::usage(error) })?;
    if let Some(warning) = import::describe_garbled_names(&recordings) {
        eprintln!("warning: {warning}");
    }
    Ok(recordings)
}

pub(super) fn ensure_all_scored(unscored_count: usize, total_count: usize) -> CommandResult {
    if unscored_count == 0 {
        Ok(())
    } else {
        Err(format!("{unscored_count} of {total_count} recordings could not be scored.").into())
    }
}
