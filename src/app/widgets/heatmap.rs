//! Heatmap widget with axis labels, a legend and a tooltip for each cell.

use egui::{
    Color32, EventFilter, FontId, Key, Mesh, Painter, Pos2, Rect, Role, Sense, Stroke, StrokeKind, Tooltip,
    Ui, Vec2, WidgetInfo, pos2, vec2,
};

use super::{layout_truncated, show_caption};
use crate::app::theme::{GAP_LARGE, Palette, TypeStyle, phonetic_font};

#[derive(Clone, Copy)]
pub struct ColourScale<'a> {
    pub gradient: colorous::Gradient,
    /// Legend labels for the values 0 and 1.
    pub end_labels: [&'a str; 2],
    /// Legend label for hatched cells.
    pub missing_label: &'a str,
}

impl ColourScale<'_> {
    fn get_colour(&self, value: f32) -> Color32 {
        let colour = self.gradient.eval_continuous(value.clamp(0.0, 1.0).into());
        Color32::from_rgb(colour.r, colour.g, colour.b)
    }
}

pub struct Heatmap<'a> {
    pub name: &'a str,
    pub rows: &'a [&'a str],
    pub columns: &'a [&'a str],
    pub row_font: fn(f32) -> FontId,
    /// Indices of the rows and columns that start a group, and are preceded by a wider gap.
    pub row_groups: &'a [usize],
    pub column_groups: &'a [usize],
    pub scale: ColourScale<'a>,
    /// From 0 to 1, by row and column. `None` is hatched.
    pub value: &'a dyn Fn(usize, usize) -> Option<f32>,
    /// The tooltip for the hovered or keyboard-selected cell.
    pub describe_cell: &'a dyn Fn(usize, usize) -> String,
}

const GROUP_GAP: f32 = 3.0;
const MAX_CELL_SIZE: f32 = 26.0;
const RESERVED_HEIGHT: f32 = 130.0;

impl Heatmap<'_> {
    /// Returns the row and column of a cell that was clicked.
    pub fn show(&self, ui: &mut Ui) -> Option<(usize, usize)> {
        if self.rows.is_empty() || self.columns.is_empty() {
            return None;
        }
        let available_size = vec2(ui.available_width(), ui.ctx().content_rect().height() - RESERVED_HEIGHT);
        let font_size = (available_size.x / self.columns.len() as f32 * 0.66).round().clamp(7.0, 13.0);
        let clicked = self.show_grid(ui, available_size, MAX_CELL_SIZE, font_size);
        self.show_legend(ui);
        clicked
    }

    /// Like [`Heatmap::show`], with explicit sizes and no legend. Requires at least one row and one column.
    pub fn show_grid(
        &self,
        ui: &mut Ui,
        available_size: Vec2,
        max_cell_size: f32,
        font_size: f32,
    ) -> Option<(usize, usize)> {
        let palette = Palette::from_context(ui.ctx());
        let label = |text: &&str| layout_truncated(ui, text, (self.row_font)(font_size), 150.0);
        let row_labels: Vec<_> = self.rows.iter().map(label).collect();
        let column_labels: Vec<_> = self
            .columns
            .iter()
            .map(|text| layout_truncated(ui, text, phonetic_font(font_size), 150.0))
            .collect();
        // Labels wider than their columns are staggered on two lines.
        let column_width = (available_size.x / self.columns.len() as f32).min(max_cell_size);
        let stagger = if column_labels.iter().any(|label| label.size().x > column_width) {
            font_size + 1.0
        } else {
            0.0
        };
        let margin =
            vec2(row_labels.iter().map(|label| label.size().x).fold(0.0, f32::max) + 8.0, 20.0 + stagger);
        let gaps = vec2(self.column_groups.len() as f32, self.row_groups.len() as f32) * GROUP_GAP;
        let counts = vec2(self.columns.len() as f32, self.rows.len() as f32);
        // Rows shrink, down to the label height, so that the grid and its legend fit the window.
        let available_size = available_size - margin - gaps;
        let width = (available_size.x / counts.x).min(max_cell_size);
        let cell = vec2(width, (available_size.y / counts.y).min(width).max(font_size + 1.0));
        let grid = counts * cell + gaps;
        let (rect, response) = ui.allocate_exact_size(margin + grid, Sense::click());
        let origin = rect.min + margin;
        let xs = compute_cell_offsets(origin.x, self.columns.len(), self.column_groups, cell.x);
        let ys = compute_cell_offsets(origin.y, self.rows.len(), self.row_groups, cell.y);
        let cell_rect =
            |row: usize, column: usize| Rect::from_min_size(pos2(xs[column], ys[row]), cell).shrink(0.5);

        let find_cell =
            |edges: &[f32], position: f32| edges.partition_point(|&edge| edge <= position).checked_sub(1);
        let hovered = response.hover_pos().and_then(|pos| find_cell(&ys, pos.y).zip(find_cell(&xs, pos.x)));
        let active =
            hovered.or_else(|| response.has_focus().then(|| self.update_keyboard_cursor(ui, response.id)));
        let description = active.map(|(row, column)| (self.describe_cell)(row, column));
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Grid, true, description.as_deref().unwrap_or(self.name))
        });

        let painter = ui.painter();
        let mut mesh = Mesh::default();
        for row in (0..ys.len()).filter(|&row| ui.is_rect_visible(cell_rect(row, 0))) {
            for column in 0..xs.len() {
                match (self.value)(row, column) {
                    Some(value) => {
                        mesh.add_colored_rect(cell_rect(row, column), self.scale.get_colour(value))
                    }
                    None => add_hatching(&mut mesh, cell_rect(row, column), palette),
                }
            }
        }
        painter.add(mesh);
        let label_colour = |is_active| if is_active { palette.brand.foreground } else { palette.muted };
        for (row, label) in row_labels.into_iter().enumerate() {
            let corner = pos2(origin.x - 5.0 - label.size().x, ys[row] + (cell.y - label.size().y) / 2.0);
            painter.galley(corner, label, label_colour(active.is_some_and(|cell| cell.0 == row)));
        }
        for (column, label) in column_labels.into_iter().enumerate() {
            let bottom = origin.y - 3.0 - stagger * (column % 2) as f32;
            let corner = pos2(xs[column] + (cell.x - label.size().x) / 2.0, bottom - label.size().y);
            painter.galley(corner, label, label_colour(active.is_some_and(|cell| cell.1 == column)));
        }
        if let Some(((row, column), description)) = active.zip(description) {
            let active_rect = cell_rect(row, column);
            painter.rect_stroke(active_rect, 2.0, Stroke::new(2.0, palette.text), StrokeKind::Outside);
            if hovered.is_none() {
                ui.scroll_to_rect(active_rect, None);
            }
            let tooltip = Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), response.id, active_rect);
            tooltip.gap(8.0).show(|ui| ui.label(description));
        }
        active.filter(|_| response.clicked())
    }

    fn update_keyboard_cursor(&self, ui: &Ui, id: egui::Id) -> (usize, usize) {
        let arrows = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(id, arrows));
        let step = |index: usize, count: usize, back, forward| {
            let (back, forward) = ui.input(|input| (input.num_presses(back), input.num_presses(forward)));
            (index + forward).saturating_sub(back).min(count - 1)
        };
        let (row, column) = ui.data(|data| data.get_temp(id)).unwrap_or((0_usize, 0_usize));
        let cursor = (
            step(row, self.rows.len(), Key::ArrowUp, Key::ArrowDown),
            step(column, self.columns.len(), Key::ArrowLeft, Key::ArrowRight),
        );
        ui.data_mut(|data| data.insert_temp(id, cursor));
        cursor
    }

    fn show_legend(&self, ui: &mut Ui) {
        ui.horizontal_wrapped(|ui| {
            show_caption(ui, self.scale.end_labels[0]);
            let (strip, _) = ui.allocate_exact_size(vec2(120.0, 12.0), Sense::hover());
            paint_gradient(ui.painter(), strip, &self.scale);
            show_caption(ui, self.scale.end_labels[1]);
            let required_width =
                layout_truncated(ui, self.scale.missing_label, TypeStyle::Small.font(), f32::INFINITY)
                    .size()
                    .x
                    + 40.0;
            if ui.available_size_before_wrap().x < required_width {
                ui.end_row();
            } else {
                ui.add_space(GAP_LARGE);
            }
            let (swatch, _) = ui.allocate_exact_size(Vec2::splat(14.0), Sense::hover());
            let mut mesh = Mesh::default();
            add_hatching(&mut mesh, swatch, Palette::from_context(ui.ctx()));
            ui.painter().add(mesh);
            show_caption(ui, self.scale.missing_label);
        });
    }
}

/// Maps a phone distance, relative to the speaker's median distance, to a cell value. Distances are ratios,
/// so the scale is logarithmic: 0 is an eighth of the median and 1 is about three times the median.
pub fn distance_to_cell_value(relative: f32) -> f32 {
    (relative.max(f32::MIN_POSITIVE).log2() + 3.0) / 4.5
}

/// Returns the start coordinate of each of `count` cells.
fn compute_cell_offsets(origin: f32, count: usize, groups: &[usize], cell: f32) -> Vec<f32> {
    let gaps_before = |index| groups.iter().filter(|&&start| start <= index).count();
    (0..count).map(|index| origin + index as f32 * cell + gaps_before(index) as f32 * GROUP_GAP).collect()
}

fn add_hatching(mesh: &mut Mesh, rect: Rect, palette: &Palette) {
    mesh.add_colored_rect(rect, palette.page);
    let first = mesh.vertices.len() as u32;
    let corners: [Pos2; 4] = [
        rect.left_bottom() - vec2(0.0, 1.5),
        rect.right_top() - vec2(1.5, 0.0),
        rect.right_top() + vec2(0.0, 1.5),
        rect.left_bottom() + vec2(1.5, 0.0),
    ];
    for corner in corners {
        mesh.colored_vertex(corner, palette.line);
    }
    mesh.add_triangle(first, first + 1, first + 2);
    mesh.add_triangle(first, first + 2, first + 3);
}

fn paint_gradient(painter: &Painter, rect: Rect, scale: &ColourScale) {
    const STEPS: usize = 40;
    let mut mesh = Mesh::default();
    for step in 0..STEPS {
        let [from, to] = [step, step + 1].map(|edge| edge as f32 / STEPS as f32);
        let xs = egui::lerp(rect.x_range(), from)..=egui::lerp(rect.x_range(), to);
        mesh.add_colored_rect(Rect::from_x_y_ranges(xs, rect.y_range()), scale.get_colour(from));
    }
    painter.add(mesh);
}
