//! Icons, from the Phosphor font in assets/fonts.

use egui::{Align2, Color32, Painter, Pos2, Sense, Ui, Vec2};

use crate::app::theme;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Icon(char);

impl Icon {
    pub const BACK: Icon = Icon('\u{e058}');
    pub const BOOKS: Icon = Icon('\u{e758}');
    pub const CALENDAR: Icon = Icon('\u{e712}');
    pub const CHART: Icon = Icon('\u{e156}');
    pub const CHAT: Icon = Icon('\u{e17e}');
    pub const CHECK: Icon = Icon('\u{e182}');
    pub const CLASS: Icon = Icon('\u{e68e}');
    pub const CLOSE: Icon = Icon('\u{e4f6}');
    pub const COMPARE: Icon = Icon('\u{e0a0}');
    pub const DOWN: Icon = Icon('\u{e136}');
    pub const DOWNLOAD: Icon = Icon('\u{e20c}');
    pub const EDIT: Icon = Icon('\u{e3b4}');
    pub const EXPORT: Icon = Icon('\u{eaf0}');
    pub const FLAG: Icon = Icon('\u{e622}');
    pub const FLAME: Icon = Icon('\u{e242}');
    pub const FOLDER: Icon = Icon('\u{e256}');
    pub const GRID: Icon = Icon('\u{e464}');
    pub const INFO: Icon = Icon('\u{e2ce}');
    pub const LEFT: Icon = Icon('\u{e138}');
    pub const LOCK: Icon = Icon('\u{e308}');
    pub const MICROPHONE: Icon = Icon('\u{e326}');
    pub const MORE: Icon = Icon('\u{e1fe}');
    pub const NEXT: Icon = Icon('\u{e06c}');
    pub const PLAY: Icon = Icon('\u{e3d0}');
    pub const PLUS: Icon = Icon('\u{e3d4}');
    pub const RETRY: Icon = Icon('\u{e038}');
    pub const RIGHT: Icon = Icon('\u{e13a}');
    pub const SEND: Icon = Icon('\u{e398}');
    pub const SETTINGS: Icon = Icon('\u{e272}');
    pub const SLOW: Icon = Icon('\u{e2b8}');
    pub const SPARKLE: Icon = Icon('\u{e6a2}');
    pub const SPEAKER: Icon = Icon('\u{e44a}');
    pub const STAR: Icon = Icon('\u{e46a}');
    pub const STOP: Icon = Icon('\u{e46c}');
    pub const TARGET: Icon = Icon('\u{e47c}');
    pub const TEACHER: Icon = Icon('\u{e600}');
    pub const TEXT: Icon = Icon('\u{e23a}');
    pub const TRASH: Icon = Icon('\u{e4a6}');
    pub const UP: Icon = Icon('\u{e13c}');
    pub const USER: Icon = Icon('\u{e4c2}');
    pub const WARNING: Icon = Icon('\u{e4e0}');
    pub const WAVEFORM: Icon = Icon('\u{e802}');
    pub const ZOOM_IN: Icon = Icon('\u{e310}');
    pub const ZOOM_OUT: Icon = Icon('\u{e30e}');

    pub fn paint(self, painter: &Painter, centre: Pos2, size: f32, colour: Color32) {
        painter.text(centre, Align2::CENTER_CENTER, self.0, theme::icon_font(size), colour);
    }

    /// Shows the icon as decoration, hidden from screen readers.
    pub fn show(self, ui: &mut Ui, size: f32, colour: Color32) {
        let (rect, _) = ui.allocate_exact_size(Vec2::splat(size), Sense::hover());
        self.paint(ui.painter(), rect.center(), size, colour);
    }
}
