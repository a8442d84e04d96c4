//! Dialog that edits a word's pronunciation in the user dictionary, which applies to all texts.

use accentor_engine::{
    audio::Audio,
    text::{
        Accent, Notation, Phone, Pronunciation, Stress, StressedPhone, Transcript, UserDictionary,
        parse_pronunciation,
    },
    tts::LengthScale,
};
use egui::{Ui, vec2};
use itertools::Itertools;

use super::{
    clip::Clip,
    job::Job,
    notices::Notices,
    player::{PlaybackSource, Player},
    services::Services,
    theme::{GAP_SMALL, TypeStyle},
    widgets::{self, Button, Icon, Severity},
};

pub struct PronunciationEditor {
    word: String,
    accent: Accent,
    notation: Notation,
    /// Dictionary pronunciations, or G2P predictions for an out-of-vocabulary word.
    suggestions: Vec<Pronunciation>,
    is_oov: bool,
    /// The pronunciation being edited. The phone buttons also modify this string.
    arpabet: String,
    synthesis_job: Job<Audio>,
    is_loaded: bool,
    error: Option<String>,
}

fn format_pronunciation(phones: &[StressedPhone], notation: Notation) -> String {
    let format_phone = |&stressed_phone: &StressedPhone| {
        format!(
            "{}{}",
            if stressed_phone.stress == Some(Stress::Primary) { "ˈ" } else { "" },
            notation.get_symbol(stressed_phone)
        )
    };
    phones.iter().map(format_phone).join(" ")
}

impl PronunciationEditor {
    /// `word` may be empty, for the user to type one.
    pub fn new(word: &str, accent: Accent, notation: Notation) -> Self {
        PronunciationEditor {
            word: word.to_owned(),
            accent,
            notation,
            suggestions: Vec::new(),
            is_oov: false,
            arpabet: String::new(),
            synthesis_job: Job::default(),
            is_loaded: false,
            error: None,
        }
    }

    /// Returns false once closed. `dictionary` may have changed by then.
    pub fn show(
        &mut self,
        services: &Services,
        notices: &mut Notices,
        player: &mut Player,
        dictionary: &mut UserDictionary,
    ) -> bool {
        if !std::mem::replace(&mut self.is_loaded, true) {
            self.look_up_word(dictionary);
        }
        match self.synthesis_job.poll() {
            Some(Ok(audio)) => player.play_clip(Clip::new(&audio, None), PlaybackSource::Other),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        let mut is_done = false;
        let is_open = widgets::show_dialog(&services.ctx, "How is it said?", 600.0, |ui| {
            let field = widgets::show_text_field(ui, "Word", "A word or a name", &mut self.word);
            if field.changed() {
                self.look_up_word(dictionary);
            }
            if self.suggestions.is_empty() {
                widgets::focus_by_default(&field);
                self.show_user_words(ui, dictionary);
            } else {
                self.show_phones(ui);
                is_done = self.show_buttons(ui, services, notices, dictionary);
            }
        });
        is_open && !is_done
    }

    fn look_up_word(&mut self, user_dictionary: &UserDictionary) {
        let transcript = Transcript::parse(&self.word, self.accent).ok();
        let token = transcript.and_then(|transcript| transcript.tokens.into_iter().exactly_one().ok());
        let words = token.map(|mut token| token.spoken_forms.remove(0)).unwrap_or_default();
        self.is_oov = words.iter().any(|word| word.is_oov);
        self.suggestions = match &words[..] {
            [] => Vec::new(),
            [word] => word.pronunciations.iter().take(4).cloned().collect(),
            _ => vec![words.iter().flat_map(|word| word.pronunciations[0].clone()).collect()],
        };
        let current = user_dictionary.get(&self.word).unwrap_or(&self.suggestions).first();
        self.arpabet = current.into_iter().flatten().join(" ");
    }

    fn show_user_words(&mut self, ui: &mut Ui, dictionary: &UserDictionary) {
        widgets::show_muted(ui, "Type one word to see its sounds and change them.");
        if dictionary.words().next().is_some() {
            widgets::show_caption(ui, "Words that you have changed");
        }
        ui.horizontal_wrapped(|ui| {
            for word in dictionary.words() {
                if Button::secondary(word).small().clicked(ui) {
                    self.word = word.to_owned();
                    self.look_up_word(dictionary);
                }
            }
        });
    }

    fn show_phones(&mut self, ui: &mut Ui) {
        let notation = self.notation;
        let parsed = parse_pronunciation(&self.arpabet);
        let original = parsed.as_ref().cloned().unwrap_or_default();
        let mut phones = original.clone();
        ui.spacing_mut().item_spacing.x = GAP_SMALL;
        ui.horizontal_wrapped(|ui| {
            ui.set_row_height(30.0);
            widgets::show_caption(
                ui,
                if self.is_oov { "Guessed from the spelling" } else { "The dictionary has" },
            );
            for suggestion in &self.suggestions {
                if Button::quiet(format_pronunciation(suggestion, notation))
                    .small()
                    .selected(*suggestion == original)
                    .clicked(ui)
                {
                    phones.clone_from(suggestion);
                }
            }
        });
        ui.label(TypeStyle::Strong.text("Its sounds"));
        ui.horizontal_wrapped(|ui| {
            ui.set_min_height(38.0);
            (0..original.len())
                .for_each(|index| show_phone_editor(ui, &mut phones, index, original[index], notation));
        });
        widgets::show_caption(ui, "Click a sound to change it, stress it or remove it. Add one at the end:");
        let has_stress = phones.iter().any(|stressed_phone| stressed_phone.stress == Some(Stress::Primary));
        if let Some(phone) = show_phone_grid(ui, "Add", notation) {
            let stress =
                phone.is_vowel().then_some(if has_stress { Stress::Unstressed } else { Stress::Primary });
            phones.push(StressedPhone { phone, stress });
        }
        if phones != original {
            self.arpabet = phones.iter().join(" ");
        }
        widgets::show_caption(ui, "Or type them in ARPAbet");
        widgets::show_text_field(ui, "ARPAbet", "TH IH1 NG K", &mut self.arpabet);
        widgets::show_validation_error(
            ui,
            parsed.err().map(|error| format!("{error}.")).or(self.error.clone()).as_deref(),
        );
    }

    /// Returns whether the dictionary was changed.
    fn show_buttons(
        &mut self,
        ui: &mut Ui,
        services: &Services,
        notices: &mut Notices,
        dictionary: &mut UserDictionary,
    ) -> bool {
        let phones = parse_pronunciation(&self.arpabet).unwrap_or_default();
        let mut new_pronunciations = None;
        ui.spacing_mut().item_spacing.x = 2.0 * GAP_SMALL;
        widgets::show_dialog_buttons(ui, |ui| {
            if Button::primary("Save").enabled(!phones.is_empty()).clicked(ui) {
                new_pronunciations = Some(vec![phones.clone()]);
            }
            if Button::secondary("Listen")
                .icon(Icon::SPEAKER)
                .enabled(!phones.is_empty() && !self.synthesis_job.is_running())
                .clicked(ui)
            {
                let engine = services.engine.clone();
                self.synthesis_job.start(&services.ctx, move |progress| {
                    Ok(engine.get_synthesizer(progress)?.synthesize_words(&[phones], LengthScale::NORMAL)?)
                });
            }
            if dictionary.get(&self.word).is_some() && Button::quiet("Forget my change").clicked(ui) {
                new_pronunciations = Some(Vec::new());
            }
        });
        let Some(pronunciations) = new_pronunciations else { return false };
        match UserDictionary::update(services.store.directory(), |user_dictionary| {
            user_dictionary.set(&self.word, pronunciations)
        }) {
            Ok(updated) => *dictionary = updated,
            Err(error) => notices.notify(Severity::Error, error.to_string()),
        }
        true
    }
}

fn show_phone_editor(
    ui: &mut Ui,
    phones: &mut Pronunciation,
    index: usize,
    stressed_phone: StressedPhone,
    notation: Notation,
) {
    let name = format!("Sound {}: {}", index + 1, notation.format_with_example(stressed_phone));
    let response = ui.add(
        Button::secondary(format_pronunciation(&[stressed_phone], notation))
            .accessible_label(name)
            .min_width(42.0),
    );
    egui::Popup::menu(&response).show(|ui| {
        ui.set_width(400.0);
        ui.horizontal(|ui| {
            if stressed_phone.phone.is_vowel() && Button::secondary("Stress it").small().clicked(ui) {
                let stressed = phones.iter_mut().filter(|other| other.stress == Some(Stress::Primary));
                stressed.for_each(|other| other.stress = Some(Stress::Unstressed));
                phones[index].stress = Some(Stress::Primary);
            }
            if Button::secondary("Remove it").small().clicked(ui) {
                phones.remove(index);
            }
        });
        widgets::show_caption(ui, "Change it to");
        if let Some(phone) = show_phone_grid(ui, "Change to", notation) {
            phones[index] = StressedPhone {
                phone,
                stress: stressed_phone.stress.or(Some(Stress::Unstressed)).filter(|_| phone.is_vowel()),
            };
        }
    });
}

/// Shows a button per phone, vowels first. Returns the clicked phone.
fn show_phone_grid(ui: &mut Ui, action: &str, notation: Notation) -> Option<Phone> {
    let mut clicked = None;
    for group in Phone::ALL.chunk_by(|a, b| a.is_vowel() == b.is_vowel()) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
            for &phone in group {
                let example = notation.format_with_example(phone);
                let button = Button::quiet(notation.get_symbol(phone))
                    .small()
                    .min_width(36.0)
                    .accessible_label(format!("{action} {example}"));
                if ui.add(button).on_hover_text(example).clicked() {
                    clicked = Some(phone);
                }
            }
        });
    }
    clicked
}
