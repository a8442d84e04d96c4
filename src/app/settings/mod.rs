//! The Settings screen.

mod backup;
mod context;
mod devices;
mod layout;
mod profile;

use std::path::PathBuf;

use accentor_engine::text::Notation;
use egui::{Align, Context, Ui, style::ScrollAnimation};

pub use self::context::SettingsContext;
use self::{
    backup::BackupPanel,
    devices::DeviceSettings,
    layout::{show_section, show_setting_row},
    profile::ProfileSettings,
};
use super::{
    appearance::TEXT_SIZES,
    labels::{ACCENT_LABELS, STRICTNESS_LABELS},
    learner::ActiveLearner,
    widgets::{self, show_segmented},
};
use crate::store::{Preferences, ThemeChoice};

#[derive(Default)]
pub struct SettingsScreen {
    devices: DeviceSettings,
    profile: ProfileSettings,
    backup: BackupPanel,
    /// The zoom factor of the previous frame.
    zoom: Option<f32>,
}

/// A completed change that invalidates state outside this screen.
pub enum SettingsEvent {
    BackupRestored,
    ProfileDeleted,
}

impl SettingsScreen {
    pub fn on_enter(&mut self, ctx: &Context, user: &ActiveLearner) {
        self.devices.refresh_devices(ctx);
        self.profile.on_enter(user);
    }

    /// Releases the microphone.
    pub fn on_leave(&mut self) {
        self.devices = DeviceSettings::default();
    }

    pub fn is_exporting(&self) -> bool {
        self.profile.is_exporting()
    }

    /// Whether a backup or a restore holds the store, so that any use of it would block.
    pub fn is_store_busy(&self) -> bool {
        self.backup.is_running()
    }

    /// Returns whether a dropped backup is being restored, which this screen shows.
    pub fn take_dropped_backup(
        &mut self,
        dropped_files: &mut Vec<PathBuf>,
        context: &mut SettingsContext,
    ) -> bool {
        self.backup.take_dropped(dropped_files, context)
    }

    pub fn poll(&mut self, context: &mut SettingsContext) -> Option<SettingsEvent> {
        if self.profile.poll(context) {
            return Some(SettingsEvent::ProfileDeleted);
        }
        self.backup.poll(context).then(|| {
            self.profile.on_enter(context.user);
            SettingsEvent::BackupRestored
        })
    }

    pub fn show(&mut self, ui: &mut Ui, context: &mut SettingsContext) {
        widgets::show_page(ui, "settings", |ui| {
            widgets::show_header(ui, "Settings", "", |_| {});
            show_section(ui, "Scoring", |ui| show_scoring_settings(ui, context));
            show_section(ui, "Sound", |ui| self.devices.show(ui, context));
            show_section(ui, "Look", |ui| show_appearance_settings(ui, context.preferences));
            // A new text size reflows the page, so scroll to keep its control visible.
            let zoom = ui.ctx().zoom_factor();
            if self.zoom.replace(zoom).is_some_and(|previous| previous != zoom) {
                ui.scroll_to_cursor_animation(Some(Align::Center), ScrollAnimation::none());
            }
            show_section(ui, "Profile", |ui| self.profile.show(ui, context));
            if context.user.learner.is_teacher {
                show_section(ui, "Backup", |ui| self.backup.show(ui, context.services, context.user));
            }
            let version = env!("CARGO_PKG_VERSION");
            let directory = context.services.store.directory().display();
            widgets::show_caption(
                ui,
                format!("Accentor {version}. Your voice stays on this computer, in {directory}"),
            );
        });
    }
}

fn show_scoring_settings(ui: &mut Ui, context: &mut SettingsContext) {
    let mut settings = context.user.learner.settings;
    show_setting_row(ui, "Accent", "British also accepts the usual British ways to say a word.", |ui| {
        show_segmented(ui, &mut settings.accent, &ACCENT_LABELS);
    });
    show_setting_row(
        ui,
        "Strictness",
        "How small a slip gets marked. Progress keeps each choice apart.",
        |ui| {
            show_segmented(ui, &mut settings.strictness, &STRICTNESS_LABELS);
        },
    );
    if settings != context.user.learner.settings
        && context
            .notices
            .report_error(context.services.store.set_learner_settings(context.user.learner.id, settings))
            .is_some()
    {
        context.user.learner.settings = settings;
    }
}

fn show_appearance_settings(ui: &mut Ui, preferences: &mut Preferences) {
    show_setting_row(
        ui,
        "Write sounds as",
        "“think” is θ ɪ ŋ k in IPA, and th ih ng k in letters.",
        |ui| {
            show_segmented(
                ui,
                &mut preferences.notation,
                &[(Notation::Ipa, "IPA"), (Notation::Respelling, "Letters")],
            );
        },
    );
    show_setting_row(ui, "Theme", "", |ui| {
        let themes =
            [(ThemeChoice::System, "Automatic"), (ThemeChoice::Light, "Light"), (ThemeChoice::Dark, "Dark")];
        show_segmented(ui, &mut preferences.theme, &themes);
    });
    show_setting_row(ui, "Text size", "", |ui| {
        show_segmented(ui, &mut preferences.text_size, &TEXT_SIZES);
    });
}
