//! Assesses a file's channels in the background, and asks which to use when several hold a reading.

use std::sync::Arc;

use accentor_engine::{
    audio::{Channel, Decoded, format_channel},
    scoring::{AssessError, Assessment, AssessmentRequest, Strictness, assess},
    setup::Progress,
    text::Transcript,
};
use egui::{Context, Ui};
use itertools::Itertools;

use super::{
    clip::Clip,
    job::Job,
    notices::Notices,
    player::{PlaybackSource, Player},
    services::Services,
    widgets::{self, Button, Icon},
};

const DIALOG_WIDTH: f32 = 460.0;

pub struct ChannelPicker {
    decoded: Arc<Decoded>,
    /// Returns one result, or one for each channel that holds a reading.
    assessment_job: Job<Vec<Assessment>>,
    /// Empty until `assessment_job` has found several readings.
    candidates: Vec<Assessment>,
}

pub enum PickerState {
    Pending,
    Cancelled,
    /// The file with only the chosen channel, and that channel's result.
    Chosen(Decoded, Box<Assessment>),
}

impl ChannelPicker {
    pub fn new(
        decoded: Decoded,
        services: &Services,
        build_request: impl FnOnce(&Progress) -> AssessmentRequest + Send + 'static,
    ) -> Self {
        let (decoded, mut assessment_job) = (Arc::new(decoded), Job::default());
        let (engine, input) = (services.engine.clone(), decoded.clone());
        assessment_job.start(&services.ctx, move |progress| {
            match assess(&*engine.get_scorer(progress)?, &*input, &build_request(progress)) {
                Ok(result) => Ok(vec![result.assessment]),
                Err(AssessError::AmbiguousChannels(candidates)) => Ok(candidates),
                Err(error) => Err(error.into()),
            }
        });
        ChannelPicker { decoded, assessment_job, candidates: Vec::new() }
    }

    pub fn for_transcript(
        decoded: Decoded,
        transcript: Arc<Transcript>,
        strictness: Strictness,
        services: &Services,
    ) -> Self {
        ChannelPicker::new(decoded, services, move |_| {
            AssessmentRequest::for_transcript(transcript, strictness)
        })
    }

    pub fn show(&mut self, ctx: &Context, notices: &mut Notices, player: &mut Player) -> PickerState {
        match notices.poll_job(&mut self.assessment_job) {
            Some(mut results) if results.len() == 1 => return self.choose_result(results.remove(0)),
            Some(candidates) => self.candidates = candidates,
            None => {}
        }
        let mut number = None;
        let is_open = match self.assessment_job.progress() {
            Some(progress) => {
                let show_progress = |ui: &mut Ui| widgets::show_progress_card(ui, "Listening", progress);
                widgets::show_dialog(ctx, "Checking the file", DIALOG_WIDTH, show_progress)
                    && !progress.is_cancelled()
            }
            None if self.candidates.is_empty() => false,
            None => widgets::show_dialog(ctx, "Which channel?", DIALOG_WIDTH, |ui| {
                widgets::show_muted(ui, "This file has more than one voice. Listen, then choose.");
                let is_candidate = |channel: &&Channel| {
                    self.candidates.iter().any(|result| result.channel == Some(channel.number))
                };
                number = show_channels(ui, player, self.decoded.channels.iter().filter(is_candidate), None);
            }),
        };
        match number.and_then(|number| self.candidates.iter().find(|result| result.channel == Some(number))) {
            Some(assessment) => self.choose_result(assessment.clone()),
            None if is_open => PickerState::Pending,
            None => PickerState::Cancelled,
        }
    }

    fn choose_result(&self, assessment: Assessment) -> PickerState {
        let audio = self.decoded.get_audio(assessment.channel).clone();
        PickerState::Chosen(
            Decoded { damage: self.decoded.damage.clone(), ..audio.into() },
            assessment.into(),
        )
    }
}

impl Drop for ChannelPicker {
    fn drop(&mut self) {
        self.assessment_job.cancel();
    }
}

/// A row for each channel. `current` is the number of the one in use. Returns the number that the user chose.
pub fn show_channels<'a>(
    ui: &mut Ui,
    player: &mut Player,
    channels: impl Iterator<Item = &'a Channel>,
    current: Option<usize>,
) -> Option<usize> {
    let mut chosen = None;
    for Channel { number, audio } in channels.sorted_by_key(|channel| channel.number) {
        let (name, is_current) = (format_channel(*number), current == Some(*number));
        let show_choice = |ui: &mut Ui| {
            let button = if is_current { Button::quiet("In use") } else { Button::primary("Use this one") };
            if button.accessible_label(format!("Use {name}")).small().enabled(!is_current).clicked(ui) {
                chosen = Some(*number);
            }
        };
        widgets::show_left_right(ui, 34.0, show_choice, |ui| {
            if Button::secondary(format!("Play {name}")).icon(Icon::PLAY).small().clicked(ui) {
                player.play_clip(Clip::new(audio, None), PlaybackSource::Other);
            }
        });
    }
    if chosen.is_some() {
        player.stop();
    }
    chosen
}
