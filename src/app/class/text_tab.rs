//! The tab with an assignment's text, model reading and lesson file export.

use accentor_engine::{
    audio::Decoded,
    text::{Transcript, UserDictionary},
};
use egui::Ui;
use itertools::Itertools;

use super::{
    action::ClassAction, dialogs::ClassDialog, export_task::ExportKind, model_reading::ModelReadingDialog,
    page_context::PageContext,
};
use crate::{
    app::{
        channel_picker::{ChannelPicker, PickerState},
        clip::Clip,
        job::Job,
        player::PlaybackSource,
        pronunciation_editor::PronunciationEditor,
        widgets::{self, Button, Icon, Severity, TranscriptView},
    },
    import::RecordingSource,
    store::class::Assignment,
};

#[derive(Default)]
pub struct TextTab {
    /// The cached view, with the dictionary that its transcript was parsed with.
    transcript_view: Option<(TranscriptView, UserDictionary)>,
    open_job: Job<Decoded>,
    channel_picker: Option<ChannelPicker>,
    save_job: Job<()>,
    clip_job: Job<Clip>,
}

impl TextTab {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PageContext, assignment: &Assignment) {
        if context.notices.poll_job(&mut self.save_job).is_some() {
            context.actions.push(ClassAction::Reload);
        }
        if let Some(clip) = context.notices.poll_job(&mut self.clip_job) {
            context.player.play_clip(clip, PlaybackSource::Model);
        }
        self.poll_model_file(ui, context, assignment);
        widgets::show_card(ui, |ui| self.show_lesson(ui, context, assignment));
        widgets::show_card(ui, |ui| self.show_text(ui, context, assignment));
    }

    /// Saves a model reading that was opened from a file, once it has only one channel.
    fn poll_model_file(&mut self, ui: &Ui, context: &mut PageContext, assignment: &Assignment) {
        let settings = assignment.settings;
        let mut file = context.notices.poll_job(&mut self.open_job);
        if let Some(decoded) = file.take_if(|decoded| decoded.channels.len() > 1)
            && let Some(transcript) = context.notices.report_error(Transcript::parse_with_dictionary(
                &assignment.text,
                settings.accent,
                context.dictionary,
            ))
        {
            self.channel_picker = Some(ChannelPicker::for_transcript(
                decoded,
                transcript.into(),
                settings.strictness,
                context.services,
            ));
        }
        match self
            .channel_picker
            .as_mut()
            .map(|picker| picker.show(ui.ctx(), context.notices, context.player))
        {
            Some(PickerState::Chosen(decoded, _)) => (file, self.channel_picker) = (Some(decoded), None),
            Some(PickerState::Cancelled) => self.channel_picker = None,
            Some(PickerState::Pending) | None => {}
        }
        let Some(decoded) = file else { return };
        if let Some(message) = decoded.damage.describe(decoded.loudest().duration_seconds()) {
            context.notices.notify(Severity::Warning, message);
        }
        let (store, id) = (context.services.store.clone(), assignment.id);
        self.save_job
            .start(ui.ctx(), move |_| Ok(store.set_assignment_reading(id, Some(decoded.loudest()))?));
    }

    fn show_lesson(&mut self, ui: &mut Ui, context: &mut PageContext, assignment: &Assignment) {
        widgets::show_heading(ui, "Lesson file");
        let model_description = if assignment.has_model_reading {
            "your model reading"
        } else {
            "the model voice, or your own reading if you add one"
        };
        widgets::show_muted(
            ui,
            format!(
                "Students open it in Accentor and practise with {model_description}. Each then hands in one file for you to add here."
            ),
        );
        let (store, id) = (context.services.store.clone(), assignment.id);
        ui.horizontal_wrapped(|ui| {
            if Button::primary("Save lesson file").icon(Icon::SEND).clicked(ui) {
                context.start_export(id, ExportKind::Lesson);
            }
            if assignment.has_model_reading {
                if Button::secondary("Play my reading").icon(Icon::PLAY).clicked(ui) {
                    self.clip_job.start(ui.ctx(), move |_| {
                        Ok(Clip::new(&store.load_assignment_reading(id)?.unwrap_or_default(), None))
                    });
                }
                if Button::quiet("Remove my reading").clicked(ui) {
                    context.open_dialog(ClassDialog::RemoveModelReading(id));
                }
                return;
            }
            if Button::secondary("Record my reading").icon(Icon::MICROPHONE).clicked(ui) {
                context.open_dialog(ClassDialog::ModelReading(ModelReadingDialog::new(assignment)));
            }
            let is_busy = self.open_job.is_running() || self.save_job.is_running();
            if Button::quiet("Use a file").icon(Icon::FOLDER).enabled(!is_busy).clicked(ui) {
                let file_dialogs = context.services.file_dialogs.clone();
                self.open_job.start(ui.ctx(), move |progress| {
                    Ok(RecordingSource::from_file(&file_dialogs.pick_file("Your model reading", progress)?)
                        .decode(None)?)
                });
            }
        });
    }

    fn show_text(&mut self, ui: &mut Ui, context: &mut PageContext, assignment: &Assignment) {
        let (accent, dictionary) = (assignment.settings.accent, context.dictionary.clone());
        if self.transcript_view.as_ref().is_none_or(|(_, cached_dictionary)| *cached_dictionary != dictionary)
        {
            let transcript = match Transcript::parse_with_dictionary(&assignment.text, accent, &dictionary) {
                Ok(transcript) => transcript,
                Err(error) => return widgets::show_notice(ui, Severity::Error, &error.to_string(), |_| {}),
            };
            let previous =
                self.transcript_view.replace((TranscriptView::from_transcript(&transcript), dictionary));
            if previous.is_some() && context.class.iter_submissions(assignment.id).next().is_some() {
                context.importer.request_rescore(assignment.id);
            }
        }
        let Some((transcript_view, _)) = &mut self.transcript_view else { return };
        let guessed_words = transcript_view
            .words()
            .iter()
            .filter(|word| word.is_oov)
            .map(|word| word.bare_text())
            .unique()
            .join(", ");
        if !guessed_words.is_empty() {
            widgets::show_notice(
                ui,
                Severity::Warning,
                &format!("In no dictionary, so guessed from the spelling: {guessed_words}"),
                |_| {},
            );
        }
        widgets::show_caption(
            ui,
            "Click a word to change how it is said. The recordings are then scored again.",
        );
        if let Some(selection) = transcript_view.show(ui, context.notation, None) {
            context.open_dialog(ClassDialog::Pronunciation(PronunciationEditor::new(
                transcript_view.words()[selection.word].bare_text(),
                accent,
                context.notation,
            )));
        }
    }
}
