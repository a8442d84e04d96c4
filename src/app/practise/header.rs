//! The Practise header: course title, step navigation and the menu of other material.

use accentor_engine::text::Notation;
use egui::{CursorIcon, Label, Popup, Role, Sense, Ui, WidgetInfo, vec2};

use super::{action::PractiseAction, exercise::Exercise};
use crate::app::{
    course::{Course, CourseKind},
    history::History,
    theme::{GAP, GAP_SMALL, Palette, TypeStyle},
    widgets::{self, Button, Icon},
};

pub fn show(
    ui: &mut Ui,
    exercise: &Exercise,
    is_nested: bool,
    notation: Notation,
    history: &History,
) -> Option<PractiseAction> {
    let course = &exercise.course;
    let (mut selected_action, mut is_back_clicked) = (None, false);
    let is_compact =
        ui.available_width() < if matches!(course.kind, CourseKind::Assigned(..)) { 800.0 } else { 660.0 };
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = GAP_SMALL;
        let more = ui.add(Button::quiet("More").icon_only(Icon::MORE));
        Popup::menu(&more).show(|ui| selected_action = show_menu(ui, exercise));
        if Button::quiet("Own text").icon(Icon::EDIT).hide_label(is_compact).clicked(ui) {
            selected_action = Some(PractiseAction::EditCustomText);
        }
        if Button::quiet("Speak freely").icon(Icon::CHAT).hide_label(is_compact).clicked(ui) {
            selected_action = Some(PractiseAction::StartFreeSpeech);
        }
        if Button::quiet("Lessons").icon(Icon::BOOKS).hide_label(is_compact).clicked(ui) {
            selected_action = Some(PractiseAction::ShowLibrary);
        }
        if matches!(course.kind, CourseKind::Assigned(..))
            && Button::secondary("Hand in").icon(Icon::SEND).hide_label(is_compact).clicked(ui)
        {
            selected_action = Some(PractiseAction::HandIn);
        }
    };
    widgets::show_left_right(ui, 42.0, buttons, |ui| {
        ui.spacing_mut().item_spacing.x = GAP + GAP_SMALL;
        is_back_clicked = is_nested && Button::secondary("Back").icon_only(Icon::BACK).clicked(ui);
        ui.add(Label::new(TypeStyle::Title.text(&course.title)).truncate());
    });
    let subtitle = course.format_subtitle(notation);
    if !subtitle.is_empty() {
        ui.add_space(-GAP);
        widgets::show_muted(ui, subtitle);
    }
    let step_action = (course.texts.len() > 1).then(|| show_steps(ui, course, history)).flatten();
    selected_action.or(step_action).or(is_back_clicked.then_some(PractiseAction::Back))
}

fn show_menu(ui: &mut Ui, exercise: &Exercise) -> Option<PractiseAction> {
    ui.set_width(290.0);
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut entries = vec![
        ("Open a recording or lesson…", Icon::FOLDER, PractiseAction::OpenFile),
        ("Try an example", Icon::SPARKLE, PractiseAction::TryExample),
        ("Change how a word is said…", Icon::EDIT, PractiseAction::EditPronunciation(String::new())),
    ];
    if exercise.model_reading.is_some() {
        entries.push((
            "Use the model voice again",
            Icon::SPEAKER,
            PractiseAction::SetModelReading(exercise.course.clone(), None),
        ));
    }
    let mut selected_action = None;
    for (label, icon, action) in entries {
        if Button::row(ui, label).icon(icon).clicked(ui) {
            selected_action = Some(action);
        }
    }
    selected_action
}

/// Shows one bar per text, coloured by today's score on it.
fn show_steps(ui: &mut Ui, course: &Course, history: &History) -> Option<PractiseAction> {
    let palette = Palette::from_context(ui.ctx());
    let (mut arrow_action, mut step_action) = (None, None);
    let show_arrows = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = GAP_SMALL;
        if Button::quiet("Next text").icon_only(Icon::RIGHT).small().clicked(ui) {
            arrow_action = Some(PractiseAction::Next);
        }
        widgets::show_caption(ui, format!("{} / {}", course.index + 1, course.texts.len()));
        if Button::quiet("Previous text").icon_only(Icon::LEFT).small().enabled(course.index > 0).clicked(ui)
        {
            arrow_action = Some(PractiseAction::GoTo(course.index - 1));
        }
    };
    ui.add_space(-GAP_SMALL);
    widgets::show_left_right(ui, 30.0, show_arrows, |ui| {
        ui.spacing_mut().item_spacing.x = GAP_SMALL;
        let width = (ui.available_width() / course.texts.len() as f32 - GAP_SMALL).max(2.0);
        for (index, attempt) in course.find_todays_attempts(history).into_iter().enumerate() {
            // Not focusable: the arrow buttons provide keyboard navigation.
            let (rect, response) = ui.allocate_exact_size(vec2(width, 20.0), Sense::CLICK);
            let state =
                attempt.map_or("not read today".to_owned(), |attempt| format!("{:.0} today", attempt.score));
            let label = format!("Text {}: {state}", index + 1);
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &label));
            let colour = match attempt {
                Some(attempt) => palette.score(attempt.score).solid,
                None if index == course.index => palette.brand.solid,
                None => palette.line,
            };
            ui.painter().rect_filled(
                rect.shrink2(vec2(0.0, if index == course.index { 4.0 } else { 7.0 })),
                6.0,
                colour,
            );
            if response.on_hover_text(label).on_hover_cursor(CursorIcon::PointingHand).clicked() {
                step_action = Some(PractiseAction::GoTo(index));
            }
        }
    });
    ui.add_space(-GAP_SMALL);
    arrow_action.or(step_action)
}
