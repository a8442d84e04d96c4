//! Reusable widgets.

mod accent_map;
mod button;
mod details;
mod field;
mod heatmap;
mod icon;
mod layout;
mod level_meter;
mod logo;
mod message;
mod mouth;
mod score;
mod spectra;
mod text;
mod tile;
mod transcript;

pub use accent_map::*;
pub use button::*;
pub use details::*;
pub use field::*;
pub use heatmap::*;
pub use icon::*;
pub use layout::*;
pub use level_meter::*;
pub use logo::*;
pub use message::*;
pub use mouth::*;
pub use score::*;
pub use spectra::*;
pub use text::*;
pub use tile::*;
pub use transcript::*;
