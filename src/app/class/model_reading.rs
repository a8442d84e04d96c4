//! A dialog in which the teacher records an assignment's model reading.

use accentor_engine::{
    audio::{InputProblem, SAMPLE_RATE},
    text::strip_inline_pronunciations,
};
use egui::{ScrollArea, Ui};

use super::action::ClassAction;
use crate::{
    app::{
        services::Services,
        theme::TypeStyle,
        widgets::{self, Button, Icon, LevelMeter, Severity},
    },
    device::{Device, Recorder, get_input_advice},
    store::class::{Assignment, AssignmentId},
};

/// The trailing silence that is kept after an endpoint.
const TRAILING_SILENCE_SECONDS: f32 = 1.0;

pub struct ModelReadingDialog {
    assignment: AssignmentId,
    text: String,
    recording: Option<(Recorder, LevelMeter)>,
    error_message: Option<String>,
}

impl ModelReadingDialog {
    pub fn new(assignment: &Assignment) -> Self {
        let text = strip_inline_pronunciations(&assignment.text).to_string();
        ModelReadingDialog { assignment: assignment.id, text, recording: None, error_message: None }
    }

    /// Returns false once it has closed, which also closes the microphone.
    pub fn show(
        &mut self,
        services: &Services,
        microphone: Option<&Device>,
        actions: &mut Vec<ClassAction>,
    ) -> bool {
        if let Some((recorder, _)) = &self.recording {
            self.error_message = match (recorder.outcome(), recorder.get_state()) {
                (Some(Err(error)), _) => Some(error.to_string()),
                (Some(Ok(())), input) if input.speech_seconds == 0.0 => {
                    Some(format_silence_error(input.problem))
                }
                _ => None,
            };
            self.recording.take_if(|_| self.error_message.is_some());
        }
        let mut is_saved = false;
        let is_open = widgets::show_dialog(&services.ctx, "Your model reading", 720.0, |ui| {
            let scroll =
                ScrollArea::vertical().id_salt("text").max_height(services.ctx.content_rect().height() / 2.0);
            scroll.show(ui, |ui| ui.label(TypeStyle::Body.text(&self.text).size(20.0)));
            let problem = self.recording.as_ref().and_then(|(recorder, _)| recorder.get_state().problem);
            if let Some(error_message) = self.error_message.clone().or(problem.map(get_input_advice)) {
                widgets::show_notice(ui, Severity::Warning, &error_message, |_| {});
            }
            widgets::show_dialog_buttons(ui, |ui| is_saved = self.show_controls(ui, services, microphone));
        });
        actions.extend(is_saved.then_some(ClassAction::Reload));
        is_open && !is_saved
    }

    /// Returns whether a reading was saved.
    fn show_controls(&mut self, ui: &mut Ui, services: &Services, microphone: Option<&Device>) -> bool {
        let Some((recorder, meter)) = &mut self.recording else {
            if Button::primary("Record").icon(Icon::MICROPHONE).clicked(ui) {
                self.start_recording(services, microphone);
            }
            return false;
        };
        // An endpointed recording may be incomplete, so only the teacher's click saves it.
        let has_stopped = recorder.outcome().is_some();
        let input = recorder.get_state();
        let (label, icon) = if has_stopped { ("Save", Icon::CHECK) } else { ("Stop and save", Icon::STOP) };
        let should_save = Button::primary(label).icon(icon).clicked(ui);
        if !has_stopped {
            meter.show(ui, &input);
        } else if Button::secondary("Record again").icon(Icon::MICROPHONE).clicked(ui) {
            self.start_recording(services, microphone);
            return false;
        } else {
            widgets::show_muted(ui, "Recording stopped.");
        }
        if !should_save {
            return false;
        }
        self.error_message = if input.speech_seconds > 0.0 {
            let mut audio = recorder.get_audio();
            if has_stopped {
                let end_seconds =
                    input.duration_seconds - input.trailing_silence_seconds + TRAILING_SILENCE_SECONDS;
                audio.samples.truncate((end_seconds * SAMPLE_RATE as f32) as usize);
            }
            services
                .store
                .set_assignment_reading(self.assignment, Some(&audio))
                .err()
                .map(|error| error.to_string())
        } else {
            Some(format_silence_error(input.problem))
        };
        self.recording = None;
        self.error_message.is_none()
    }

    fn start_recording(&mut self, services: &Services, microphone: Option<&Device>) {
        let recorder = services.engine.start_recorder(microphone.cloned());
        (self.recording, self.error_message) = (Some((recorder, LevelMeter::default())), None);
    }
}

fn format_silence_error(problem: Option<InputProblem>) -> String {
    problem.map_or("No speech was heard. Check the microphone in Settings.".into(), get_input_advice)
}
