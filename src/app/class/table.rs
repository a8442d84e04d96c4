//! A table of clickable rows, each with a name, a note and numeric cells.

use std::cmp::Reverse;

use egui::{Align2, Color32, CursorIcon, Rect, Role, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};
use itertools::Itertools;

use crate::{
    app::{
        theme::{self, CONTROL_RADIUS, GAP, Palette, TypeStyle},
        widgets::{Icon, layout_truncated, paint_focus_ring},
    },
    store::class::get_name_sort_key,
};

const ROW_HEIGHT: f32 = 48.0;
const HEADER_HEIGHT: f32 = 30.0;
pub const COLUMN_WIDTH: f32 = 92.0;
/// Numeric columns are dropped, from the right, to keep the name column at least this wide.
pub const MIN_NAME_WIDTH: f32 = 170.0;

#[derive(Clone, Copy)]
pub enum NumericCell {
    /// From 0 to 100, drawn on the score's colour.
    Score(f32),
    Number(f32),
}

impl NumericCell {
    fn value(self) -> f32 {
        let (NumericCell::Score(value) | NumericCell::Number(value)) = self;
        value
    }
}

pub struct TableRow<T> {
    pub key: T,
    pub name: String,
    pub note: String,
    pub has_error: bool,
    /// Set for a submission that does not count.
    pub is_dimmed: bool,
    pub cells: Vec<Option<NumericCell>>,
}

/// Column 0 is the name.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SortOrder {
    pub column: usize,
    pub is_descending: bool,
}

impl SortOrder {
    /// Rows without a value in the column come last in both directions. The sort is stable.
    pub fn sort_rows<T>(self, rows: &mut [TableRow<T>]) {
        let column = match self.column.checked_sub(1) {
            Some(column) => column,
            None if self.is_descending => {
                return rows.sort_by_cached_key(|row| Reverse(get_name_sort_key(&row.name)));
            }
            None => return rows.sort_by_cached_key(|row| get_name_sort_key(&row.name)),
        };
        let get_value = |row: &TableRow<T>| row.cells.get(column).copied().flatten().map(NumericCell::value);
        rows.sort_by(|a, b| match (get_value(a), get_value(b)) {
            (Some(a), Some(b)) if self.is_descending => b.total_cmp(&a),
            (Some(a), Some(b)) => a.total_cmp(&b),
            (a, b) => a.is_none().cmp(&b.is_none()),
        });
    }
}

/// `columns` holds `(title, tooltip)` pairs, the name column first. Sorting is disabled if `order` is
/// `None`. Returns the key of the clicked row.
pub fn show<T: Copy + std::hash::Hash + std::fmt::Debug>(
    ui: &mut Ui,
    columns: &[(&str, &str)],
    order: Option<&mut SortOrder>,
    rows: &[TableRow<T>],
) -> Option<T> {
    let width = ui.available_width();
    let visible_columns = (((width - MIN_NAME_WIDTH) / COLUMN_WIDTH) as usize).min(columns.len() - 1);
    let cell_rect = |row_rect: Rect, column: usize| match column {
        0 => row_rect.with_max_x(row_rect.right() - visible_columns as f32 * COLUMN_WIDTH),
        _ => {
            let left = row_rect.right() - (visible_columns + 1 - column) as f32 * COLUMN_WIDTH;
            row_rect.with_min_x(left).with_max_x(left + COLUMN_WIDTH)
        }
    };
    let (id, area) = ui.allocate_space(vec2(width, HEADER_HEIGHT + rows.len() as f32 * ROW_HEIGHT));
    show_header(ui, id, &columns[..=visible_columns], order, |column| {
        cell_rect(area.with_max_y(area.top() + HEADER_HEIGHT), column)
    });

    let palette = Palette::from_context(ui.ctx());
    let mut clicked = None;
    for (index, row) in rows.iter().enumerate() {
        let row_rect = Rect::from_min_size(
            area.min + vec2(0.0, HEADER_HEIGHT + index as f32 * ROW_HEIGHT),
            vec2(width, ROW_HEIGHT),
        );
        let response = ui
            .interact(row_rect, id.with(("row", row.key)), Sense::click())
            .on_hover_cursor(CursorIcon::PointingHand);
        response
            .widget_info(|| WidgetInfo::labeled(Role::Button, true, format_accessible_label(row, columns)));
        clicked = clicked.or(response.clicked().then_some(row.key));
        if response.hovered() {
            ui.painter().rect_filled(row_rect, CONTROL_RADIUS, palette.page);
        }
        paint_focus_ring(ui, &response, CONTROL_RADIUS.into());
        if ui.is_rect_visible(row_rect) {
            ui.painter().hline(row_rect.x_range(), row_rect.top(), Stroke::new(1.0, palette.line));
            // In a row without values, the note may span the numeric columns.
            let has_values = row.cells.iter().any(Option::is_some);
            if paint_name(ui, row, if has_values { cell_rect(row_rect, 0) } else { row_rect }) {
                response.on_hover_text(format!("{}\n{}", row.name, row.note));
            }
            for (cell, column) in row.cells.iter().zip(1..=visible_columns).filter(|_| has_values) {
                paint_numeric_cell(ui, *cell, cell_rect(row_rect, column), row.is_dimmed);
            }
        }
    }
    clicked
}

fn format_accessible_label<T>(row: &TableRow<T>, columns: &[(&str, &str)]) -> String {
    let cells = row
        .cells
        .iter()
        .zip(&columns[1..])
        .filter_map(|(cell, (title, _))| Some(format!("{title} {:.0}", (*cell)?.value())));
    [row.name.clone(), row.note.clone()].into_iter().chain(cells).filter(|part| !part.is_empty()).join(", ")
}

fn show_header(
    ui: &Ui,
    id: egui::Id,
    columns: &[(&str, &str)],
    mut order: Option<&mut SortOrder>,
    cell_rect: impl Fn(usize) -> Rect,
) {
    let palette = Palette::from_context(ui.ctx());
    for (column, &(title, tooltip)) in columns.iter().enumerate() {
        let rect = cell_rect(column);
        let response =
            ui.interact(rect, id.with(column), if order.is_some() { Sense::click() } else { Sense::hover() });
        if let Some(order) = order.as_deref_mut() {
            response.widget_info(|| {
                WidgetInfo::selected(Role::Button, true, order.column == column, format!("Sort by {title}"))
            });
            paint_focus_ring(ui, &response, CONTROL_RADIUS.into());
            if response.clone().on_hover_cursor(CursorIcon::PointingHand).clicked() {
                *order = SortOrder { column, is_descending: order.column == column && !order.is_descending };
                ui.ctx().request_repaint();
            }
        }
        let sorted = order.as_deref().filter(|order| order.column == column);
        let colour = if sorted.is_some() { palette.brand.foreground } else { palette.muted };
        let galley = layout_truncated(
            ui,
            title,
            theme::bold_font(TypeStyle::Small.font().size),
            rect.width() - 2.0 * GAP,
        );
        let left = if column == 0 { rect.left() + GAP } else { rect.center().x - galley.size().x / 2.0 };
        if let Some(order) = sorted {
            let icon = if order.is_descending { Icon::DOWN } else { Icon::UP };
            icon.paint(ui.painter(), pos2(left + galley.size().x + GAP, rect.center().y), 11.0, colour);
        }
        ui.painter().galley(pos2(left, rect.center().y - galley.size().y / 2.0), galley, colour);
        if !tooltip.is_empty() {
            response.on_hover_text(tooltip);
        }
    }
}

/// Returns whether the name or the note was truncated.
fn paint_name<T>(ui: &Ui, row: &TableRow<T>, rect: Rect) -> bool {
    let palette = Palette::from_context(ui.ctx());
    let name = layout_truncated(ui, &row.name, TypeStyle::Strong.font(), rect.width() - 2.0 * GAP);
    let note = layout_truncated(ui, &row.note, TypeStyle::Small.font(), rect.width() - 2.0 * GAP);
    let is_truncated = name.elided || note.elided;
    let height = name.size().y + if row.note.is_empty() { 0.0 } else { note.size().y };
    let corner = pos2(rect.left() + GAP, rect.center().y - height / 2.0);
    ui.painter().galley(
        corner + vec2(0.0, name.size().y),
        note,
        if row.has_error { palette.wrong.foreground } else { palette.muted },
    );
    ui.painter().galley(corner, name, if row.is_dimmed { palette.muted } else { palette.text });
    is_truncated
}

fn paint_numeric_cell(ui: &Ui, cell: Option<NumericCell>, rect: Rect, is_dimmed: bool) {
    let palette = Palette::from_context(ui.ctx());
    let (font, text_colour, fill) = match cell {
        Some(NumericCell::Score(score)) if !is_dimmed => {
            (TypeStyle::Strong, palette.score(score).foreground, palette.score(score).tint)
        }
        Some(_) if !is_dimmed => (TypeStyle::Body, palette.text, Color32::TRANSPARENT),
        _ => (TypeStyle::Body, palette.muted, Color32::TRANSPARENT),
    };
    ui.painter().rect_filled(Rect::from_center_size(rect.center(), vec2(48.0, 28.0)), 14.0, fill);
    let text = cell.map_or("–".to_owned(), |cell| format!("{:.0}", cell.value()));
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, text, font.font(), text_colour);
}
