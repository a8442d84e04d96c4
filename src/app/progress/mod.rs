//! The Progress screen: the score over time, per-phone trends and the attempt list.

mod attempts;
mod charts;
mod trends;

use accentor_engine::text::Notation;
use egui::{ComboBox, Ui};

use self::{attempts::AttemptList, trends::Trends};
use super::{
    course::Course,
    history::History,
    labels,
    learner::ActiveLearner,
    navigation::{NavigationRequest, Screen},
    notices::Notices,
    theme::{GAP, Palette, Tone, TypeStyle},
    widgets::{self, Button, Icon, Severity},
};
use crate::{coach, store::Store};

const PHONE_TILE_WIDTH: f32 = 200.0;

#[derive(Default)]
pub struct ProgressScreen {
    /// The history revision and the date that the cached statistics were computed for.
    cache_key: Option<(u64, jiff::civil::Date)>,
    trends: Vec<Trends>,
    streak: usize,
    selected_index: usize,
    shows_all_phones: bool,
    attempt_list: AttemptList,
}

impl ProgressScreen {
    pub fn poll(&mut self, notices: &mut Notices, history: &mut History) {
        self.attempt_list.poll(notices, history);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        store: &Store,
        notation: Notation,
        user: &ActiveLearner,
    ) -> Option<NavigationRequest> {
        let today = labels::to_local_date(jiff::Timestamp::now());
        let current_key = Some((user.history.revision(), today));
        if std::mem::replace(&mut self.cache_key, current_key) != current_key {
            let attempts: Vec<_> = user.history.iter_with_dates().collect();
            (self.trends, self.streak, self.selected_index) =
                (trends::compute_trends(&attempts), trends::compute_streak(&attempts, today), 0);
            self.attempt_list.invalidate_matches();
        }
        let mut request = None;
        widgets::show_page(ui, "progress", |ui| {
            let mut is_daily_clicked = false;
            widgets::show_header(ui, "Progress", "", |ui| {
                is_daily_clicked = !self.trends.is_empty()
                    && Button::primary("Today's set").icon(Icon::CALENDAR).clicked(ui);
            });
            if is_daily_clicked {
                request = Some(NavigationRequest::StartCourse(Course::plan_daily(&user.history)));
            }
            if self.trends.is_empty() {
                let text = "Every reading is saved here, so you can watch your score grow.";
                return widgets::show_empty_state(ui, Icon::CHART, "Nothing here yet", text, |ui| {
                    if Button::primary("Start reading").icon(Icon::MICROPHONE).clicked(ui) {
                        request = Some(NavigationRequest::ShowScreen(Screen::Practise));
                    }
                });
            }
            self.show_conditions_selector(ui);
            self.show_statistics(ui, user);
            let trends = &self.trends[self.selected_index];
            widgets::show_card(ui, |ui| {
                widgets::show_heading(
                    ui,
                    if trends.is_daily {
                        "Accent score, day by day"
                    } else {
                        "Accent score, reading by reading"
                    },
                );
                charts::show_score_chart(ui, trends);
            });
            let drill = widgets::show_card(ui, |ui| self.show_phone_trends(ui, notation));
            let attempt = widgets::show_card(ui, |ui| self.attempt_list.show(ui, store, user));
            request = drill
                .map(NavigationRequest::StartCourse)
                .or(attempt.map(NavigationRequest::ReopenAttempt))
                .or(request.take());
        });
        request
    }

    fn show_conditions_selector(&mut self, ui: &mut Ui) {
        if self.trends.len() < 2 {
            return;
        }
        let text = "Some of your readings were scored with other settings or by another version. They are kept apart.";
        widgets::show_notice(ui, Severity::Info, text, |_| {});
        let format_entry = |index: usize| {
            let Trends { conditions, attempt_count, .. } = &self.trends[index];
            let (settings, readings) = (
                labels::format_settings(conditions.settings),
                labels::format_count(*attempt_count, "reading"),
            );
            format!("{settings}, model {}: {readings}", conditions.model_version)
        };
        let selector = ComboBox::from_id_salt("conditions").width(ui.available_width()).truncate();
        selector
            .show_index(ui, &mut self.selected_index, self.trends.len(), format_entry)
            .accessible_name("Readings shown");
    }

    fn show_statistics(&self, ui: &mut Ui, user: &ActiveLearner) {
        let (palette, trends) = (Palette::from_context(ui.ctx()), &self.trends[self.selected_index]);
        let gain = trends.gain.map(f32::round).filter(|&gain| gain > 0.0);
        let score_caption = gain.map_or("recent score".to_owned(), |gain| format!("recent score, up {gain}"));
        let statistics: [(Icon, Tone, String, String); 3] = [
            (Icon::STAR, palette.good, format!("{:.0}", trends.recent_score), score_caption),
            (Icon::FLAME, palette.accented, labels::format_count(self.streak, "day"), "in a row".to_owned()),
            (
                Icon::MICROPHONE,
                palette.brand,
                labels::format_count(user.history.filter_today().len(), "reading"),
                format!("today, {} in all", user.history.attempts().len()),
            ),
        ];
        widgets::show_grid(ui, statistics.len(), 200.0, |ui, index| {
            let (icon, tone, value, caption) = &statistics[index];
            widgets::show_card(ui, |ui| {
                ui.horizontal(|ui| {
                    widgets::show_badge(ui, *icon, 48.0, *tone);
                    ui.vertical(|ui| {
                        ui.spacing_mut().item_spacing.y = -4.0;
                        ui.label(TypeStyle::Title.text(value));
                        widgets::show_caption(ui, caption);
                    });
                });
            });
        });
    }

    /// Returns the drill of the phone whose tile was clicked.
    fn show_phone_trends(&mut self, ui: &mut Ui, notation: Notation) -> Option<Course> {
        let phone_trends = &self.trends[self.selected_index].phone_trends;
        let collapsed_count = 2 * ((ui.available_width() / PHONE_TILE_WIDTH) as usize).max(2);
        let visible_count =
            if self.shows_all_phones { phone_trends.len() } else { phone_trends.len().min(collapsed_count) };
        let show_toggle = |ui: &mut Ui| {
            let label = if self.shows_all_phones {
                "Show fewer".to_owned()
            } else {
                format!("Show all {}", phone_trends.len())
            };
            self.shows_all_phones ^=
                phone_trends.len() > collapsed_count && Button::quiet(label).small().clicked(ui);
        };
        widgets::show_left_right(ui, 30.0, show_toggle, |ui| {
            _ = widgets::show_heading(ui, "Your sounds, hardest first")
        });
        ui.add_space(-GAP);
        match phone_trends.is_empty() {
            true => {
                widgets::show_muted(ui, "Read a few more sentences, and each sound gets its own score here.")
            }
            false => widgets::show_muted(ui, "How often each was good. Click one to practise it."),
        };
        let mut clicked_phone = None;
        widgets::show_grid(ui, visible_count, PHONE_TILE_WIDTH, |ui, index| {
            if charts::show_phone_tile(ui, &phone_trends[index], notation).clicked() {
                clicked_phone = Some(phone_trends[index].phone);
            }
        });
        Some(Course::from_drill(coach::find_drill(clicked_phone?, None)?, notation))
    }
}
