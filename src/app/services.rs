//! Handles to the resources that background jobs use.

use std::sync::Arc;

use egui::Context;

use super::{engine::Engine, files::FileDialogs};
use crate::store::Store;

pub struct Services {
    /// Jobs use it to wake the UI thread.
    pub ctx: Context,
    pub store: Store,
    pub engine: Engine,
    pub file_dialogs: Arc<dyn FileDialogs>,
}
