//! Tips shown under a text that has no attempt yet.

use accentor_engine::text::{Notation, Phone};
use egui::Ui;

use super::{action::PractiseAction, exercise::Exercise};
use crate::{
    app::{
        course::CourseKind,
        history::{History, rank_weakest_phones},
        theme::{GAP_SMALL, Palette, TypeStyle},
        widgets::{self, Button, Icon},
    },
    coach,
};

const RECENT_ATTEMPT_COUNT: usize = 30;

pub fn show(
    ui: &mut Ui,
    exercise: &Exercise,
    notation: Notation,
    history: &History,
) -> Option<PractiseAction> {
    let is_in_text = |phone: &&Phone| {
        exercise
            .transcript
            .iter_primary_words()
            .any(|word| word.pronunciations[0].iter().any(|expected| expected.phone == **phone))
    };
    match &exercise.course.kind {
        CourseKind::Drill(phones) => show_reminders(ui, phones, notation),
        CourseKind::Daily(focus) => show_reminders(
            ui,
            &focus.iter().filter(is_in_text).take(2).copied().collect::<Vec<_>>(),
            notation,
        ),
        CourseKind::Example => {}
        CourseKind::Placement | CourseKind::Plain if history.attempts().is_empty() => {
            return show_onboarding(ui);
        }
        CourseKind::Placement => {}
        CourseKind::Plain
        | CourseKind::SavedAttempt(..)
        | CourseKind::Assigned(..)
        | CourseKind::Answer(_) => {
            let weak_phones = rank_weakest_phones(history.attempts().iter().rev().take(RECENT_ATTEMPT_COUNT));
            let weak_phones: Vec<_> = weak_phones
                .filter(|&(_, flagged, count)| flagged > 1 && 5 * flagged > count)
                .map(|ranked| ranked.0)
                .collect();
            show_reminders(
                ui,
                &weak_phones.iter().filter(is_in_text).take(2).copied().collect::<Vec<_>>(),
                notation,
            );
        }
    }
    None
}

fn show_onboarding(ui: &mut Ui) -> Option<PractiseAction> {
    let steps = [
        (Icon::SPEAKER, "Listen", "Hear how it goes."),
        (Icon::MICROPHONE, "Record", "Read it aloud."),
        (Icon::TARGET, "Improve", "See what to change."),
    ];
    widgets::show_card(ui, |ui| {
        let show_step = |ui: &mut Ui, index: usize| {
            let (icon, name, text) = steps[index];
            ui.horizontal(|ui| {
                widgets::show_badge(ui, icon, 42.0, Palette::from_context(ui.ctx()).brand);
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 0.0;
                    ui.label(TypeStyle::Strong.text(format!("{}. {name}", index + 1)));
                    widgets::show_caption(ui, text);
                });
            });
        };
        widgets::show_grid(ui, steps.len(), 180.0, show_step);
        ui.separator();
        let mut is_clicked = false;
        let show_button =
            |ui: &mut Ui| is_clicked = Button::secondary("Try an example").icon(Icon::SPARKLE).clicked(ui);
        widgets::show_left_right(ui, 38.0, show_button, |ui| _ = widgets::show_muted(ui, "No microphone?"));
        is_clicked.then_some(PractiseAction::TryExample)
    })
}

fn show_reminders(ui: &mut Ui, phones: &[Phone], notation: Notation) {
    widgets::show_grid(ui, phones.len(), 320.0, |ui, index| {
        let phone = phones[index];
        widgets::show_card(ui, |ui| {
            widgets::show_split(
                ui,
                110.0,
                |ui| _ = widgets::show_articulation(ui, phone, 110.0),
                |ui| {
                    ui.label(
                        TypeStyle::Strong.text(format!("Watch your {}", notation.format_with_example(phone))),
                    );
                    ui.add_space(-GAP_SMALL);
                    widgets::show_muted(ui, coach::get_articulation_instruction(phone));
                },
            );
        });
    });
}
