//! Per-computer preferences. Accent and strictness are per-learner settings.

use accentor_engine::text::Notation;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::{Json, Store, StoreError};
use crate::device::Device;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// `None` follows the system's default.
    pub microphone: Option<Device>,
    pub speaker: Option<Device>,
    pub theme: ThemeChoice,
    pub text_size: TextSize,
    pub notation: Notation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThemeChoice {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextSize {
    #[default]
    Normal,
    Large,
    Larger,
    Largest,
}

impl Store {
    pub fn load_preferences(&self) -> Result<Preferences, StoreError> {
        self.with_connection(|db| {
            let saved = db.query_row("SELECT json FROM preferences", [], |row| row.get(0)).optional()?;
            Ok(saved.map(|Json(preferences)| preferences).unwrap_or_default())
        })
    }

    pub fn save_preferences(&self, preferences: &Preferences) -> Result<(), StoreError> {
        self.execute_required("REPLACE INTO preferences (id, json) VALUES (1, ?)", [Json(preferences)])
    }
}
