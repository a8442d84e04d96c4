//! The My sounds screen: a learner's phone mergers and pairwise phone distances.

mod context;
mod origin;
mod sound_map;

use accentor_engine::{
    profile::{CONFUSABLE_PAIRS, MIN_COUNT_FOR_MERGER, Profile},
    text::Phone,
    tts::LengthScale,
};
use egui::Ui;

pub use self::context::MySoundsContext;
use self::{origin::OriginCard, sound_map::HeatmapMode};
use super::{
    course::Course,
    job::Job,
    labels,
    navigation::{NavigationRequest, Screen},
    phone_totals,
    theme::{Palette, TypeStyle},
    widgets::{self, Button, Icon},
};
use crate::coach;

#[derive(Default)]
pub struct MySoundsScreen {
    /// The profile and its merged phone pairs.
    profile: Option<(Profile, Vec<[Phone; 2]>)>,
    /// The history revision of the latest request.
    revision: Option<u64>,
    statistics_job: Job<Profile>,
    heatmap_mode: HeatmapMode,
    origin: OriginCard,
}

impl MySoundsScreen {
    pub fn show(&mut self, ui: &mut Ui, context: &mut MySoundsContext) -> Option<NavigationRequest> {
        self.refresh_profile(context);
        let mut request = None;
        widgets::show_page(ui, "my sounds", |ui| {
            let attempt_count = context.user.history.attempts().len();
            let subtitle = self.profile.as_ref().filter(|_| attempt_count > 0).map(|(profile, _)| {
                format!(
                    "From {} with {} of speech.",
                    labels::format_count(attempt_count, "reading"),
                    labels::format_duration(profile.speech_seconds())
                )
            });
            widgets::show_header(ui, "My sounds", &subtitle.unwrap_or_default(), |_| {});
            if attempt_count == 0 {
                let text = "Read a few sentences. This page then shows which sounds you mix up.";
                return widgets::show_empty_state(ui, Icon::GRID, "Your sound map starts here", text, |ui| {
                    if Button::primary("Start reading").icon(Icon::MICROPHONE).clicked(ui) {
                        request = Some(NavigationRequest::ShowScreen(Screen::Practise));
                    }
                });
            }
            widgets::show_transient(ui, |ui| match (self.statistics_job.progress(), &self.profile) {
                (Some(progress), _) if progress.get_state().total > 30 => {
                    widgets::show_progress_card(ui, "Going through your readings", progress)
                }
                (Some(_), None) => _ = ui.spinner(),
                (None, None) if Button::primary("Draw my map").clicked(ui) => self.revision = None,
                _ => {}
            });
            let Some((profile, merged)) = &self.profile else { return };
            let mut pair = widgets::show_card(ui, |ui| show_merged_pairs(ui, profile, merged, context));
            pair = widgets::show_card(ui, |ui| {
                sound_map::show(ui, profile, &mut self.heatmap_mode, context.notation)
            })
            .or(pair);
            self.origin.show(ui, context);
            if let Some(drill) = pair.and_then(|[first, second]| coach::find_drill(first, Some(second))) {
                request = Some(NavigationRequest::StartCourse(Course::from_drill(drill, context.notation)));
            }
        });
        request
    }

    fn refresh_profile(&mut self, context: &mut MySoundsContext) {
        if let Some(profile) = context.notices.poll_job(&mut self.statistics_job) {
            let merged = profile.find_merged_pairs();
            self.profile = Some((profile, merged));
        }
        if self.revision.replace(context.user.history.revision()) != Some(context.user.history.revision()) {
            let (store, learner) = (context.services.store.clone(), context.user.learner.id);
            let attempts = context.user.history.collect_ids();
            self.statistics_job.cancel();
            self.statistics_job.start(&context.services.ctx, move |progress| {
                Ok(Profile::new(&phone_totals::update_totals(&store, learner, attempts, progress)?))
            });
        }
    }
}

/// Returns the pair whose Drill button was clicked.
fn show_merged_pairs(
    ui: &mut Ui,
    profile: &Profile,
    merged: &[[Phone; 2]],
    context: &mut MySoundsContext,
) -> Option<[Phone; 2]> {
    widgets::show_heading(ui, "Sounds you say alike");
    let notation = context.notation;
    let mut clicked_pair = None;
    for &pair in merged {
        let [first, second] = pair.map(|phone| notation.format_with_example(phone));
        let name = format!("{first} and {second}");
        let example = coach::find_drill(pair[0], Some(pair[1])).map(|drill| drill.pairs[0].join(", "));
        let buttons = |ui: &mut Ui| {
            if Button::primary("Drill")
                .accessible_label(format!("Drill {name}"))
                .icon(Icon::TARGET)
                .small()
                .clicked(ui)
            {
                clicked_pair = Some(pair);
            }
            if let Some(example) = &example
                && Button::secondary(example)
                    .accessible_label(format!("Hear {example}"))
                    .icon(Icon::SPEAKER)
                    .small()
                    .clicked(ui)
            {
                context.player.speak_text(example, context.dictionary, LengthScale::SLOW);
            }
        };
        widgets::show_left_right(ui, 34.0, buttons, |ui| {
            _ = ui.add(egui::Label::new(TypeStyle::Strong.text(&name)).wrap())
        });
    }
    let checked_count = CONFUSABLE_PAIRS.iter().filter(|&&pair| profile.has_enough_occurrences(pair)).count();
    let pair_count = CONFUSABLE_PAIRS.len();
    if merged.is_empty() {
        ui.label(if checked_count == 0 {
            "It is too early to tell. Keep reading!"
        } else {
            "None found so far."
        });
    }
    if checked_count < pair_count {
        widgets::show_bar(
            ui,
            "Pairs checked",
            checked_count as f32 / pair_count as f32,
            Palette::from_context(ui.ctx()).brand.solid,
        );
        widgets::show_caption(
            ui,
            format!(
                "{checked_count} of {pair_count} tricky pairs checked. A pair is checked once you have said both of its sounds {MIN_COUNT_FOR_MERGER} times."
            ),
        );
    }
    clicked_pair
}
