//! Dialog for entering a custom text, or the transcript of an opened recording.

use accentor_engine::{
    audio::{Audio, Decoded},
    text::Transcript,
};
use egui::{Context, Key, Modifiers, ScrollArea, TextEdit};

use super::{action::PractiseAction, context::PractiseContext};
use crate::app::{
    clip::Clip,
    course::Course,
    labels,
    player::PlaybackSource,
    widgets::{self, Button, Icon, Severity},
};

pub struct CustomTextDialog {
    text: String,
    /// The file name and the audio.
    recording: Option<(String, Decoded)>,
    error_message: Option<String>,
    was_focused: bool,
}

impl CustomTextDialog {
    pub fn new(text: String, recording: Option<(String, Decoded)>) -> Self {
        CustomTextDialog { text, recording, error_message: None, was_focused: false }
    }

    /// Returns the typed text, unless it was the transcript of a recording.
    pub fn into_draft(self) -> Option<String> {
        self.recording.is_none().then_some(self.text)
    }

    /// Returns whether the dialog stays open. `current_course` is the course behind it.
    pub fn show(
        &mut self,
        ctx: &Context,
        current_course: Option<&Course>,
        context: &mut PractiseContext,
        action: &mut Option<PractiseAction>,
    ) -> bool {
        let title = if self.recording.is_some() { "What does the recording say?" } else { "Your own text" };
        let mut is_submitted = ctx.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        let mut is_model_reading = false;
        let is_open = widgets::show_dialog(ctx, title, 560.0, |ui| {
            match &self.recording {
                Some((name, decoded)) => {
                    let audio = decoded.loudest();
                    let label = format!("{name}, {}", labels::format_duration(audio.duration_seconds()));
                    if Button::secondary(label).icon(Icon::PLAY).small().clicked(ui) {
                        context.player.play_clip(Clip::new(audio, None), PlaybackSource::Other);
                    }
                }
                None => {
                    _ = widgets::show_muted(
                        ui,
                        "Type or paste a word, a sentence or a whole page of English.",
                    )
                }
            }
            ScrollArea::vertical().id_salt("own text").max_height(220.0).show(ui, |ui| {
                let edit =
                    widgets::style_text_edit(TextEdit::multiline(&mut self.text).desired_rows(5), "Text");
                let field = ui.add(edit).accessible_name("Text to read");
                self.was_focused |= field.has_focus();
                if !self.was_focused {
                    widgets::select_all(&field, &self.text);
                }
                widgets::focus_by_default(&field);
                self.error_message.take_if(|_| field.changed());
            });
            if let Some(error_message) = &self.error_message {
                widgets::show_notice(ui, Severity::Error, error_message, |_| {});
            }
            widgets::show_dialog_buttons(ui, |ui| {
                is_submitted |=
                    Button::primary(if self.recording.is_some() { "Score it" } else { "Practise it" })
                        .clicked(ui);
                if self.recording.is_some() {
                    let button = ui.add(Button::secondary("Use as the model").icon(Icon::TEACHER));
                    is_model_reading = button
                        .on_hover_text("For a teacher's recording: listen to it and compare with it.")
                        .clicked();
                }
            });
        });
        if !is_submitted && !is_model_reading {
            return is_open;
        }
        if let Err(error) = Transcript::parse_with_dictionary(
            &self.text,
            context.user.learner.settings.accent,
            context.dictionary,
        ) {
            self.error_message = Some(error.to_string());
            return is_open;
        }
        let matching_course =
            current_course.filter(|course| course.text() == self.text && self.recording.is_some());
        let course =
            matching_course.cloned().unwrap_or_else(|| Course::from_text("Your own text", self.text.trim()));
        *action = Some(
            match self
                .recording
                .as_mut()
                .map(|(_, decoded)| std::mem::replace(decoded, Audio::default().into()))
            {
                Some(decoded) if is_model_reading => PractiseAction::UseAsModel(course, decoded),
                Some(decoded) => PractiseAction::Score(course, decoded),
                None => PractiseAction::Start(course),
            },
        );
        false
    }
}
