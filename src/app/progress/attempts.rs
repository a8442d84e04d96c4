//! The list of a learner's attempts, newest first.

use accentor_engine::text::strip_inline_pronunciations;
use egui::{Align2, Context, CursorIcon, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use itertools::Itertools;

use crate::{
    app::{
        history::History,
        job::Job,
        labels,
        learner::ActiveLearner,
        notices::Notices,
        phone_totals,
        theme::{self, Palette, TypeStyle},
        widgets::{self, Button, Icon},
    },
    store::{AttemptId, AttemptSummary, Store},
};

const PAGE_SIZE: usize = 12;
const ROW_HEIGHT: f32 = 40.0;

#[derive(Default)]
pub struct AttemptList {
    search: String,
    /// Cached indices into the history that match the search, newest first.
    matches: Option<Vec<usize>>,
    page: usize,
    pending_deletion: Option<AttemptId>,
    delete_job: Job<AttemptId>,
}

impl AttemptList {
    pub fn invalidate_matches(&mut self) {
        self.matches = None;
    }

    pub fn poll(&mut self, notices: &mut Notices, history: &mut History) {
        if let Some(id) = notices.poll_job(&mut self.delete_job) {
            history.remove_attempt(id);
        }
    }

    /// Returns the attempt that was clicked.
    pub fn show(&mut self, ui: &mut Ui, store: &Store, user: &ActiveLearner) -> Option<AttemptId> {
        let show_search = |ui: &mut Ui| {
            ui.allocate_ui(vec2((ui.available_width() * 0.5).min(240.0), 38.0), |ui| {
                if widgets::show_text_field(ui, "Search readings", "Search", &mut self.search).changed() {
                    (self.matches, self.page) = (None, 0);
                }
            });
        };
        widgets::show_left_right(ui, 38.0, show_search, |ui| _ = widgets::show_heading(ui, "All readings"));
        let attempts = user.history.attempts();
        let matches = self.matches.get_or_insert_with(|| {
            let query = self.search.trim().to_lowercase();
            attempts
                .iter()
                .positions(|attempt| query.is_empty() || attempt.text.to_lowercase().contains(&query))
                .rev()
                .collect()
        });
        if matches.is_empty() {
            widgets::show_muted(ui, "No reading has those words.");
        }
        let last_page = matches.len().saturating_sub(1) / PAGE_SIZE;
        self.page = self.page.min(last_page);
        let mut clicked_id = None;
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for attempt in
                matches.iter().skip(self.page * PAGE_SIZE).take(PAGE_SIZE).map(|&index| &attempts[index])
            {
                let show_delete_button = |ui: &mut Ui| {
                    let button = Button::quiet("Delete reading").icon_only(Icon::TRASH).small();
                    if button.enabled(!self.delete_job.is_running()).clicked(ui) {
                        self.pending_deletion = Some(attempt.id);
                    }
                };
                widgets::show_left_right(ui, ROW_HEIGHT, show_delete_button, |ui| {
                    if show_row(ui, attempt) {
                        clicked_id = Some(attempt.id);
                    }
                });
            }
        });
        if last_page > 0 {
            widgets::show_centred_row(ui, "pages", 30.0, |ui| {
                self.page -= usize::from(
                    Button::quiet("Newer").icon(Icon::LEFT).small().enabled(self.page > 0).clicked(ui),
                );
                widgets::show_caption(ui, format!("{} / {}", self.page + 1, last_page + 1));
                self.page += usize::from(
                    Button::quiet("Older")
                        .icon(Icon::RIGHT)
                        .small()
                        .enabled(self.page < last_page)
                        .clicked(ui),
                );
            });
        }
        self.confirm_deletion(ui.ctx(), store, user);
        clicked_id
    }

    fn confirm_deletion(&mut self, ctx: &Context, store: &Store, user: &ActiveLearner) {
        let Some(id) = self.pending_deletion else { return };
        let text = "Its score and its recording will be gone. This cannot be undone.";
        let answer = widgets::show_confirmation(ctx, "Delete this reading?", text, "Delete for good");
        self.pending_deletion.take_if(|_| answer.is_some());
        if answer == Some(true) {
            let (store, learner, attempts) = (store.clone(), user.learner.id, user.history.collect_ids());
            self.delete_job.start(ctx, move |_| {
                phone_totals::delete_attempt(&store, learner, id, &attempts)?;
                Ok(id)
            });
        }
    }
}

/// Returns whether it was clicked.
fn show_row(ui: &mut Ui, attempt: &AttemptSummary) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    let prefix: String = attempt.text.chars().take(200).collect();
    let (text, timestamp) = (
        strip_inline_pronunciations(&prefix).split_whitespace().join(" "),
        labels::format_timestamp(attempt.made_at),
    );
    response.widget_info(|| {
        WidgetInfo::labeled(Role::Button, true, format!("{text} Score {:.0}. {timestamp}", attempt.score))
    });
    let (palette, painter) = (Palette::from_context(ui.ctx()), ui.painter());
    if response.hovered() {
        painter.rect_filled(rect, 10.0, palette.page);
    }
    let tone = palette.score(attempt.score);
    let score = Rect::from_center_size(pos2(rect.left() + 26.0, rect.center().y), vec2(42.0, 26.0));
    painter.rect_filled(score, 13.0, tone.tint);
    painter.text(
        score.center(),
        Align2::CENTER_CENTER,
        format!("{:.0}", attempt.score),
        theme::bold_font(14.0),
        tone.foreground,
    );
    let timestamp =
        if rect.width() < 420.0 { timestamp.split(',').next().unwrap_or_default() } else { &timestamp };
    let timestamp_rect = painter.text(
        rect.right_center() - vec2(8.0, 0.0),
        Align2::RIGHT_CENTER,
        timestamp,
        TypeStyle::Small.font(),
        palette.muted,
    );
    let line = widgets::layout_truncated(
        ui,
        &text,
        TypeStyle::Body.font(),
        timestamp_rect.left() - score.right() - 24.0,
    );
    painter.galley(pos2(score.right() + 12.0, rect.center().y - line.size().y / 2.0), line, palette.text);
    widgets::paint_focus_ring(ui, &response, 10.0);
    response.on_hover_cursor(CursorIcon::PointingHand).clicked()
}
