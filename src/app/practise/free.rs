//! Free-speech mode: a question, a spontaneous answer, and confirmation of its ASR transcript.
//!
//! ASR can mask a mispronunciation by outputting a different word, so no grades are shown until the learner
//! has confirmed the transcript.

use std::sync::Arc;

use accentor_engine::{
    audio::{Decoded, EndpointRules, InputProblem},
    scoring::{AssessmentRequest, assess},
    text::Transcript,
    tts::LengthScale,
};
use egui::{Key, Label, Modifiers, ScrollArea, TextEdit, Ui};

use super::{
    action::{PractiseAction, RecordedAnswer},
    context::PractiseContext,
    keyboard::{are_shortcuts_enabled, consume_key, is_space_pressed},
    transcript_card,
};
use crate::{
    app::{
        clip::Clip,
        course, first_run,
        job::Job,
        player::PlaybackSource,
        recording::{LiveRecording, RecordingOutcome},
        theme::{GAP, GAP_LARGE, Palette, TypeStyle},
        widgets::{self, Button, Icon, Severity},
    },
    device::get_input_advice,
};

pub struct FreeSpeechPage {
    question_index: usize,
    state: FreeSpeechState,
    error_message: Option<String>,
}

enum FreeSpeechState {
    Idle,
    Recording(Box<LiveRecording>),
    Transcribing(RecordedAnswer, Job<String>),
    Confirming(RecordedAnswer, String),
}

impl FreeSpeechPage {
    pub fn new(question_index: usize) -> Self {
        FreeSpeechPage { question_index, state: FreeSpeechState::Idle, error_message: None }
    }

    pub fn question_index(&self) -> usize {
        self.question_index
    }

    /// Releases the microphone.
    pub fn on_leave(&mut self) {
        if matches!(self.state, FreeSpeechState::Recording(_)) {
            self.state = FreeSpeechState::Idle;
        }
    }

    pub fn is_confirming(&self, transcript: &str) -> bool {
        matches!(&self.state, FreeSpeechState::Confirming(_, text) if text.trim() == transcript)
    }

    /// Reports that the confirmed transcript does not match the audio.
    pub fn reject_transcript(&mut self) {
        self.error_message =
            Some("Those words do not match the recording. Play it, and check them again.".into());
    }

    pub fn poll(&mut self, context: &PractiseContext) {
        match &mut self.state {
            FreeSpeechState::Recording(recording) => {
                if let Some(outcome) = recording.poll(&context.services.ctx) {
                    self.end_recording(outcome, context);
                }
            }
            FreeSpeechState::Transcribing(answer, job) => match job.poll() {
                Some(Ok(text)) if text.is_empty() => {
                    let no_speech_message = "No English words were heard. Press Record, then answer aloud.";
                    self.error_message =
                        Some(answer.problem.map_or(no_speech_message.into(), get_input_advice));
                    self.state = FreeSpeechState::Idle;
                }
                Some(Ok(text)) => self.state = FreeSpeechState::Confirming(answer.clone(), text),
                Some(Err(error)) => {
                    self.error_message = Some(format!("{error} You can type what you said instead."));
                    self.state = FreeSpeechState::Confirming(answer.clone(), String::new());
                }
                None if job.is_running() => {}
                None => self.state = FreeSpeechState::Idle,
            },
            FreeSpeechState::Idle | FreeSpeechState::Confirming(..) => {}
        }
    }

    /// Starts transcribing an already recorded answer.
    pub fn start_transcription(
        &mut self,
        decoded: Decoded,
        problem: Option<InputProblem>,
        context: &PractiseContext,
    ) {
        let (answer, mut job) = (
            RecordedAnswer {
                damage: decoded.damage.clone(),
                audio: Arc::new(decoded.into_audio(None)),
                problem,
            },
            Job::default(),
        );
        let (engine, dictionary, audio) =
            (context.services.engine.clone(), context.dictionary.clone(), answer.audio.clone());
        let settings = context.user.learner.settings;
        job.start(&context.services.ctx, move |progress| {
            let request = AssessmentRequest::for_free_speech(settings, &dictionary, progress);
            Ok(assess(&*engine.get_scorer(progress)?, &*audio, &request)?.assessment.text)
        });
        (self.state, self.error_message) = (FreeSpeechState::Transcribing(answer, job), None);
    }

    fn end_recording(&mut self, outcome: RecordingOutcome, context: &PractiseContext) {
        match outcome {
            RecordingOutcome::Finished(utterance) => {
                self.start_transcription(utterance.stream.into_audio().into(), utterance.problem, context)
            }
            RecordingOutcome::Failed(error, _) => {
                (self.state, self.error_message) = (FreeSpeechState::Idle, Some(error.to_string()))
            }
        }
    }

    fn toggle_recording(&mut self, context: &mut PractiseContext) {
        if let FreeSpeechState::Recording(recording) = &mut self.state {
            let outcome = recording.stop();
            return self.end_recording(outcome, context);
        }
        context.player.stop();
        let recording = LiveRecording::start(
            &context.services.engine,
            context.preferences.microphone.clone(),
            EndpointRules::FREE_SPEECH,
        );
        (self.state, self.error_message) = (FreeSpeechState::Recording(Box::new(recording)), None);
        context.services.ctx.request_repaint();
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        is_scoring: bool,
        context: &mut PractiseContext,
    ) -> Option<PractiseAction> {
        let (mut back, mut open_file) = (false, false);
        let open_button = Button::quiet("Open a recording…")
            .icon(Icon::FOLDER)
            .hide_label(ui.available_width() < 480.0)
            .enabled(matches!(self.state, FreeSpeechState::Idle));
        widgets::show_left_right(
            ui,
            42.0,
            |ui| open_file = open_button.clicked(ui),
            |ui| {
                back = Button::secondary("Back").icon_only(Icon::BACK).clicked(ui);
                ui.add_space(GAP / 2.0);
                ui.label(TypeStyle::Title.text("Speak freely"));
            },
        );
        ui.add_space(-GAP);
        widgets::show_muted(ui, "Answer in your own words. Two or three sentences are plenty.");
        let action = widgets::show_card(ui, |ui| match self.state {
            FreeSpeechState::Confirming(..) => {
                ui.add_enabled_ui(!is_scoring, |ui| self.show_confirmation(ui, context)).inner
            }
            _ => {
                self.show_question(ui, context);
                None
            }
        });
        if let FreeSpeechState::Transcribing(_, job) = &self.state {
            first_run::show_download(ui, job.progress());
        }
        action
            .or(back.then_some(PractiseAction::StopFreeSpeech))
            .or(open_file.then_some(PractiseAction::OpenFile))
    }

    fn show_question(&mut self, ui: &mut Ui, context: &mut PractiseContext) {
        let [is_idle, is_recording] = [
            matches!(self.state, FreeSpeechState::Idle),
            matches!(self.state, FreeSpeechState::Recording(_)),
        ];
        let question = course::get_question(self.question_index);
        ui.vertical_centered(|ui| {
            ui.add_space(GAP_LARGE);
            if ui.clip_rect().height() > 480.0 {
                widgets::show_badge(ui, Icon::CHAT, 64.0, Palette::from_context(ui.ctx()).brand);
            }
            ui.add(Label::new(TypeStyle::Hero.text(question)).wrap());
            ui.add_space(GAP_LARGE);
        });
        let shortcuts_enabled = are_shortcuts_enabled(ui);
        let mut record = shortcuts_enabled && (is_idle || is_recording) && is_space_pressed(ui);
        let mut listen = shortcuts_enabled && is_idle && consume_key(ui, Key::L);
        let mut next_question = shortcuts_enabled && is_idle && consume_key(ui, Key::N);
        let compact = ui.available_width() < 480.0;
        widgets::show_centred_row(ui, "answer", 54.0, |ui| {
            let make_side_button = |label, icon| {
                let button = Button::secondary(label).icon(icon).hide_label(compact).enabled(is_idle);
                button.min_width(if compact { 0.0 } else { 116.0 })
            };
            listen |= make_side_button("Listen", Icon::SPEAKER).clicked(ui);
            ui.add_space(GAP);
            let button = match is_recording {
                true => Button::danger("Stop").icon(Icon::STOP),
                false => Button::primary("Record").icon(Icon::MICROPHONE),
            };
            record |= button.large().min_width(168.0).enabled(is_idle || is_recording).clicked(ui);
            ui.add_space(GAP);
            next_question |=
                make_side_button("Another", Icon::NEXT).accessible_label("Another question").clicked(ui);
        });
        let cancel = match &mut self.state {
            FreeSpeechState::Recording(recording) => transcript_card::show_recording_status(ui, recording),
            FreeSpeechState::Transcribing(..) => {
                transcript_card::show_busy_status(ui, "Writing down your words…")
            }
            _ => {
                transcript_card::show_hint(
                    ui,
                    "Press Space and answer aloud. Press it again when you have finished.",
                );
                false
            }
        };
        self.show_error(ui);
        if cancel || !is_idle && consume_key(ui, Key::Escape) {
            if let FreeSpeechState::Transcribing(_, job) = &mut self.state {
                job.cancel();
            }
            self.state = FreeSpeechState::Idle;
        } else if record {
            self.toggle_recording(context);
        } else if listen {
            context.player.speak_text(question, context.dictionary, LengthScale::NORMAL);
        } else if next_question {
            context.player.stop();
            *self = FreeSpeechPage::new(self.question_index + 1);
        }
    }

    fn show_confirmation(&mut self, ui: &mut Ui, context: &mut PractiseContext) -> Option<PractiseAction> {
        let FreeSpeechState::Confirming(answer, text) = &mut self.state else { return None };
        let mut is_confirmed =
            ui.is_enabled() && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        widgets::show_caption(ui, course::get_question(self.question_index));
        widgets::show_heading(ui, "Is this what you meant to say?");
        ui.add_space(-GAP / 2.0);
        widgets::show_muted(
            ui,
            "Change any word that is wrong. If you meant “think” and it shows “sink”, write “think”.",
        );
        let max_height = (ui.clip_rect().height() - 300.0).max(110.0);
        ScrollArea::vertical()
            .id_salt("transcript")
            .max_height(max_height)
            .min_scrolled_height(max_height)
            .show(ui, |ui| {
                let edit = TextEdit::multiline(text).desired_rows(3).font(egui::FontId::proportional(22.0));
                let field =
                    ui.add(widgets::style_text_edit(edit, "Transcript")).accessible_name("Your words");
                self.error_message.take_if(|_| field.changed());
            });
        let (answer, text, mut record_again) = (answer.clone(), text.trim().to_owned(), false);
        self.show_error(ui);
        let compact = ui.available_width() < 480.0;
        widgets::show_dialog_buttons(ui, |ui| {
            is_confirmed |= Button::primary("Yes, score it").icon(Icon::CHECK).clicked(ui);
            record_again =
                Button::secondary("Record again").icon(Icon::MICROPHONE).hide_label(compact).clicked(ui);
            let is_playing = context.player.source().is_some();
            let icon = if is_playing { Icon::STOP } else { Icon::PLAY };
            if Button::secondary("Play mine").icon(icon).hide_label(compact).clicked(ui) {
                match is_playing {
                    true => context.player.stop(),
                    false => context.player.play_clip(Clip::new(&answer.audio, None), PlaybackSource::Other),
                }
            }
            if !ui.is_enabled() {
                ui.spinner();
            }
        });
        if record_again {
            self.toggle_recording(context);
        }
        let transcript = is_confirmed.then(|| {
            Transcript::parse_with_dictionary(&text, context.user.learner.settings.accent, context.dictionary)
        })?;
        self.error_message = transcript.as_ref().err().map(ToString::to_string);
        Some(PractiseAction::ScoreAnswer(transcript.ok()?, answer))
    }

    fn show_error(&self, ui: &mut Ui) {
        if let Some(message) = &self.error_message {
            widgets::show_notice(ui, Severity::Warning, message, |_| {});
        }
    }
}
