//! Layout containers: pages, cards, rows, columns and grids.

use egui::{Align, Frame, Label, Layout, Margin, ScrollArea, Sense, Stroke, Ui, UiBuilder, Vec2, vec2};

use super::{Icon, show_heading, show_muted};
use crate::app::theme::{
    CARD_RADIUS, GAP, GAP_HUGE, GAP_LARGE, GAP_SMALL, MAX_PAGE_WIDTH, Palette, Tone, TypeStyle,
};

/// A scrolling, centred column. Each `name` keeps its own scroll position.
pub fn show_page<R>(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let scroll = ScrollArea::vertical().id_salt(name).auto_shrink(false);
    scroll.show(ui, |ui| show_column(ui, GAP_LARGE, contents)).inner
}

/// Wraps widgets that background jobs show and hide. egui derives automatic ids from widget order, so the
/// widgets below would otherwise lose focus, an open menu or a click.
pub fn show_transient(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let mut child = ui.new_child(UiBuilder::new());
    contents(&mut child);
    if child.min_rect().height() > 0.0 {
        ui.advance_cursor_after_rect(child.min_rect());
    } else {
        ui.skip_ahead_auto_ids(1);
    }
}

/// The centred column of a page, with `margin` above and below.
pub fn show_column<R>(ui: &mut Ui, margin: f32, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let min_side_margin = if ui.available_width() < 500.0 { GAP } else { GAP_HUGE };
    let side_margin = ((ui.available_width() - MAX_PAGE_WIDTH) / 2.0).max(min_side_margin);
    let rect = ui.available_rect_before_wrap().shrink2(vec2(side_margin, 0.0));
    let inner = ui.scope_builder(UiBuilder::new().max_rect(rect), |ui| {
        ui.add_space(margin);
        let result = contents(ui);
        ui.add_space(margin);
        result
    });
    inner.inner
}

/// A page's title, with its actions at the right. Add the actions from right to left.
pub fn show_header(ui: &mut Ui, title: &str, subtitle: &str, actions: impl FnOnce(&mut Ui)) {
    show_left_right(ui, 42.0, actions, |ui| {
        ui.add(Label::new(TypeStyle::Title.text(title)).truncate());
    });
    if !subtitle.is_empty() {
        ui.add_space(-GAP);
        show_muted(ui, subtitle);
    }
    ui.add_space(GAP_SMALL);
}

/// Shows one row. `right` is laid out first, right to left, and `left` gets the remaining width.
pub fn show_left_right(ui: &mut Ui, height: f32, right: impl FnOnce(&mut Ui), left: impl FnOnce(&mut Ui)) {
    ui.allocate_ui_with_layout(
        vec2(ui.available_width(), height),
        Layout::right_to_left(Align::Center),
        |ui| {
            ui.set_min_height(height);
            right(ui);
            // An explicit id, or each button that appears on the right would change the ids of those on the
            // left.
            let builder = UiBuilder::new().scope_id(ui.unique_id().with("left"));
            ui.scope_builder(builder.layout(Layout::left_to_right(Align::Center)), left);
        },
    );
}

/// Shows a horizontally centred row, using the width measured in the previous pass.
pub fn show_centred_row(ui: &mut Ui, name: &str, height: f32, contents: impl FnOnce(&mut Ui)) {
    let id = ui.make_persistent_id(name);
    let cached_width: f32 = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let available_size = vec2(ui.available_width(), height);
    ui.allocate_ui_with_layout(available_size, Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_height(height);
        ui.add_space(((available_size.x - cached_width) / 2.0).max(0.0).round());
        let width = ui.scope(contents).response.rect.width();
        if (width - cached_width).abs() > 1.0 {
            ui.data_mut(|data| data.insert_temp(id, width));
            ui.ctx().request_discard("a centred row changed its width");
        }
    });
}

pub fn make_card_frame(ui: &Ui) -> Frame {
    let palette = Palette::from_context(ui.ctx());
    let frame = Frame::new().fill(palette.card).stroke(Stroke::new(1.0, palette.line));
    frame.corner_radius(CARD_RADIUS).inner_margin(Margin::symmetric(20, 16))
}

/// Shows a full-width panel.
pub fn show_card<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let response = make_card_frame(ui).show(ui, |ui| {
        ui.take_available_width();
        ui.vertical(contents).inner
    });
    ui.add_space(GAP_SMALL);
    response.inner
}

/// An icon in a tinted disc.
pub fn show_badge(ui: &mut Ui, icon: Icon, size: f32, tone: Tone) {
    let (rect, _) = ui.allocate_exact_size(Vec2::splat(size), Sense::hover());
    ui.painter().circle_filled(rect.center(), size / 2.0, tone.tint);
    icon.paint(ui.painter(), rect.center(), size / 2.0, tone.foreground);
}

/// Shows the placeholder of a screen without data: an explanation and suggested actions.
pub fn show_empty_state(ui: &mut Ui, icon: Icon, title: &str, text: &str, actions: impl FnOnce(&mut Ui)) {
    show_card(ui, |ui| {
        ui.vertical_centered(|ui| {
            ui.set_max_width(ui.available_width().min(460.0));
            ui.add_space(GAP_HUGE);
            show_badge(ui, icon, 76.0, Palette::from_context(ui.ctx()).brand);
            ui.add_space(GAP_SMALL);
            show_heading(ui, title);
            show_muted(ui, text);
            ui.add_space(GAP);
            actions(ui);
            ui.add_space(GAP_HUGE);
        });
    });
}

/// Two columns, the left one `left_width` wide.
pub fn show_split(ui: &mut Ui, left_width: f32, left: impl FnOnce(&mut Ui), right: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        ui.vertical(|ui| {
            ui.set_width(left_width);
            left(ui);
        });
        ui.add_space(GAP_LARGE - GAP - GAP_SMALL);
        ui.vertical(right);
    });
}

/// Like [`show_split`], but stacks the two vertically if either column would be too narrow to read.
pub fn show_responsive_split(
    ui: &mut Ui,
    left_width: f32,
    left: impl FnOnce(&mut Ui),
    right: impl FnOnce(&mut Ui),
) {
    if left_width >= 200.0 && ui.available_width() - left_width >= 260.0 {
        show_split(ui, left_width, left, right);
    } else {
        left(ui);
        right(ui);
    }
}

/// Shows `count` equal-width cells in as many columns as keep each at least `min_cell_width` wide.
pub fn show_grid(ui: &mut Ui, count: usize, min_cell_width: f32, mut cell: impl FnMut(&mut Ui, usize)) {
    let column_count = ((ui.available_width() / min_cell_width) as usize).clamp(1, count.max(1));
    for first in (0..count).step_by(column_count) {
        let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, GAP + GAP_SMALL);
        ui.columns(column_count, |row| {
            for (ui, index) in row.iter_mut().zip(first..count) {
                ui.spacing_mut().item_spacing.x = gap;
                ui.vertical(|ui| cell(ui, index));
            }
        });
        ui.spacing_mut().item_spacing.x = gap;
    }
}

#[cfg(test)]
mod tests {
    use egui_kittest::{Harness, kittest::Queryable};

    use super::*;

    #[test]
    fn click_on_the_left_survives_a_new_button_on_the_right() {
        let show_row = |ui: &mut Ui, (button_count, is_clicked): &mut (usize, bool)| {
            let right = |ui: &mut Ui| (0..*button_count).for_each(|_| _ = ui.button("Export"));
            show_left_right(ui, 42.0, right, |ui| *is_clicked |= ui.button("Back").clicked());
        };
        let mut harness = Harness::new_ui_state(show_row, (0, false));
        harness.get_by_label("Back").click_accesskit();
        harness.state_mut().0 = 1;
        harness.step();
        assert!(harness.state().1);
    }
}
