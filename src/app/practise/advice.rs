//! The advice card under a scored text.

use accentor_engine::{scoring::RecognizedPhone, text::Notation};
use egui::{Label, Ui};

use super::{action::PractiseAction, exercise::Exercise};
use crate::{
    app::{
        course::{Course, CourseKind},
        player::{PlaybackSource, Player},
        theme::{GAP, GAP_SMALL, Palette, TypeStyle},
        widgets::{self, Button, Icon, Severity},
    },
    coach::{self, Advice, AdviceTopic},
};

pub fn show_advice_list(
    ui: &mut Ui,
    exercise: &Exercise,
    advice: &[Advice],
    expanded_index: &mut usize,
    notation: Notation,
    player: &mut Player,
) -> Option<PractiseAction> {
    let attempt_view = exercise.attempt_view.as_ref()?;
    let palette = Palette::from_context(ui.ctx());
    let mut action = None;
    let show_next = |ui: &mut Ui| action = show_next_button(ui, &exercise.course, advice.is_empty());
    widgets::show_left_right(ui, 32.0, show_next, |ui| {
        widgets::show_heading(ui, if advice.is_empty() { "Well done!" } else { "Work on this" });
    });
    if let Some(change) = attempt_view
        .change
        .as_ref()
        .filter(|change| !change.improved.is_empty() || !change.regressed.is_empty())
    {
        let severity = if change.regressed.is_empty() { Severity::Success } else { Severity::Info };
        widgets::show_notice(
            ui,
            severity,
            &change.format_summary(&attempt_view.attempt.assessment, notation),
            |_| {},
        );
    }
    if advice.is_empty() {
        ui.vertical_centered(|ui| {
            ui.add_space(GAP * 3.0);
            widgets::show_badge(ui, Icon::STAR, 84.0, palette.good);
            ui.label(TypeStyle::Strong.text("Every sound was clear."));
            widgets::show_muted(ui, "Press Both to compare your melody with the model's.");
            ui.add_space(GAP);
        });
    }
    for (index, item) in advice.iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        if index == *expanded_index {
            action = show_expanded_advice(ui, exercise, item, notation, player).or(action);
        } else {
            let expand_button = |ui: &mut Ui| {
                if Button::quiet("How?")
                    .accessible_label(format!("How? {}", item.diagnosis))
                    .icon(Icon::DOWN)
                    .small()
                    .clicked(ui)
                {
                    *expanded_index = index;
                }
            };
            widgets::show_left_right(ui, 30.0, expand_button, |ui| {
                _ = ui.add(Label::new(TypeStyle::Strong.text(&item.diagnosis)).wrap())
            });
        }
    }
    action
}

fn show_next_button(ui: &mut Ui, course: &Course, is_primary: bool) -> Option<PractiseAction> {
    let (label, icon, action) = match course.kind {
        CourseKind::Example => ("Your turn", Icon::NEXT, PractiseAction::Back),
        CourseKind::Answer(_) => ("Next question", Icon::NEXT, PractiseAction::StartFreeSpeech),
        CourseKind::Assigned(..) => ("Hand in", Icon::SEND, PractiseAction::HandIn),
        _ if course.texts.len() == 1 => return None,
        _ if course.is_at_end() => ("Finish", Icon::FLAG, PractiseAction::Next),
        _ => ("Next", Icon::NEXT, PractiseAction::Next),
    };
    let button = if is_primary { Button::primary(label) } else { Button::secondary(label) };
    button.icon(icon).clicked(ui).then_some(action)
}

fn show_expanded_advice(
    ui: &mut Ui,
    exercise: &Exercise,
    advice: &Advice,
    notation: Notation,
    player: &mut Player,
) -> Option<PractiseAction> {
    let phone_pair = match advice.topic {
        AdviceTopic::Phone { target, heard: Some(RecognizedPhone::Phone(heard)), .. } => {
            Some((target, Some(heard)))
        }
        AdviceTopic::Phone { target, .. } => Some((target, None)),
        _ => None,
    };
    let mut action = None;
    let mut show_text = |ui: &mut Ui| {
        ui.label(TypeStyle::Strong.text(&advice.diagnosis));
        ui.add_space(-GAP_SMALL);
        ui.label(&advice.remedy);
        ui.horizontal_wrapped(|ui| {
            if let Some(word) = advice.word_index {
                if Button::secondary("Compare").icon(Icon::COMPARE).small().clicked(ui) {
                    exercise.play_word(word, PlaybackSource::Both, player);
                }
                if exercise.transcript.tokens.len() > 1
                    && Button::secondary("Say it")
                        .accessible_label("Say the word")
                        .icon(Icon::MICROPHONE)
                        .small()
                        .clicked(ui)
                {
                    action = exercise.make_word_course(word).map(PractiseAction::StartNested);
                }
            }
            let drill = phone_pair.and_then(|(target, heard)| coach::find_drill(target.phone, heard));
            if let Some(drill) = drill.filter(|drill| exercise.course.kind != CourseKind::Drill(drill.phones))
                && Button::secondary("Drill").icon(Icon::TARGET).small().clicked(ui)
            {
                action = Some(PractiseAction::StartNested(Course::from_drill(drill, notation)));
            }
        });
    };
    let Some((target, heard)) = phone_pair else {
        show_text(ui);
        return action;
    };
    let show_diagram = |ui: &mut Ui| widgets::show_articulation_pair(ui, target, heard, notation);
    let text_width = ui.available_width() - if heard.is_some() { 322.0 } else { 164.0 };
    if text_width >= 200.0 {
        widgets::show_split(ui, text_width, show_text, show_diagram);
    } else {
        show_text(ui);
        show_diagram(ui);
    }
    action
}
