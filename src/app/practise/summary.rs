//! The course summary: mean score, weakest phones and the next action.

use accentor_engine::text::{Notation, strip_inline_pronunciations};
use egui::{Label, Ui};

use super::action::PractiseAction;
use crate::{
    app::{
        course::{Course, CourseKind},
        history::{History, rank_weakest_phones},
        theme::{GAP, Palette, TypeStyle},
        widgets::{self, Button, Icon},
    },
    coach,
};

pub fn show(
    ui: &mut Ui,
    course: &Course,
    is_nested: bool,
    notation: Notation,
    history: &History,
) -> Option<PractiseAction> {
    let attempts = course.find_todays_attempts(history);
    let latest = attempts.iter().flatten().max_by_key(|attempt| attempt.made_at);
    let Some(conditions) = latest.map(|attempt| &attempt.conditions) else {
        let mut is_clicked = false;
        widgets::show_empty_state(
            ui,
            Icon::FLAG,
            "That is the end",
            "Read a text aloud to get your score.",
            |ui| {
                is_clicked = Button::primary("Start again").clicked(ui);
            },
        );
        return is_clicked.then_some(PractiseAction::GoTo(0));
    };
    let comparable: Vec<_> =
        attempts.iter().flatten().copied().filter(|attempt| attempt.conditions == *conditions).collect();
    let read_count = attempts.iter().flatten().count();
    let mut action = None;
    widgets::show_card(ui, |ui| {
        ui.vertical_centered(|ui| {
            ui.add_space(GAP);
            let mean = comparable.iter().map(|attempt| attempt.score).sum::<f32>() / comparable.len() as f32;
            widgets::show_score_dial(ui, "Average", mean, 132.0);
            ui.label(TypeStyle::Title.text(if read_count == attempts.len() {
                "You did it!"
            } else {
                "Good start!"
            }));
            widgets::show_muted(ui, format!("You read {read_count} of {} today.", attempts.len()));
            let (label, next): (_, &dyn Fn() -> PractiseAction) = match course.kind {
                _ if is_nested => ("Back to my sentence", &|| PractiseAction::Back),
                CourseKind::Placement => {
                    ("Start today's set", &|| PractiseAction::Start(Course::plan_daily(history)))
                }
                _ => ("Choose a lesson", &|| PractiseAction::ShowLibrary),
            };
            action = Button::primary(label).icon(Icon::NEXT).large().clicked(ui).then(next);
            ui.add_space(GAP);
        });
    });
    let weakest_phones = rank_weakest_phones(comparable).take(3).collect::<Vec<_>>();
    if !weakest_phones.is_empty() {
        widgets::show_card(ui, |ui| {
            widgets::show_heading(ui, "Sounds to work on");
            for (phone, flagged, count) in weakest_phones {
                let name = notation.format_with_example(phone);
                let show_drill_button = |ui: &mut Ui| {
                    if Button::secondary("Drill")
                        .accessible_label(format!("Drill {name}"))
                        .icon(Icon::TARGET)
                        .small()
                        .clicked(ui)
                    {
                        action = coach::find_drill(phone, None)
                            .map(|drill| PractiseAction::Start(Course::from_drill(drill, notation)));
                    }
                    widgets::show_caption(ui, format!("{} of {count} good", count - flagged));
                };
                widgets::show_left_right(ui, 30.0, show_drill_button, |ui| {
                    _ = ui.label(TypeStyle::Strong.text(&name))
                });
            }
        });
    }
    widgets::show_card(ui, |ui| {
        for (text, result) in course.texts.iter().zip(&attempts) {
            let show_score = |ui: &mut Ui| match result {
                Some(attempt) => {
                    _ = widgets::show_pill(
                        ui,
                        &format!("{:.0}", attempt.score),
                        Palette::from_context(ui.ctx()).score(attempt.score),
                    )
                }
                None => _ = widgets::show_caption(ui, "not read"),
            };
            widgets::show_left_right(ui, 24.0, show_score, |ui| {
                _ = ui.add(Label::new(strip_inline_pronunciations(text)).truncate())
            });
        }
    });
    action
}
