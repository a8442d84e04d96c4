//! Audio device selection and testing.

use std::f32::consts::TAU;

use accentor_engine::audio::{Audio, EndpointRules, SAMPLE_RATE};
use egui::{ComboBox, Context, Ui};

use super::{context::SettingsContext, layout::show_setting_row};
use crate::{
    app::{
        clip::Clip,
        job::Job,
        notices::Notices,
        player::PlaybackSource,
        widgets::{self, Button, Icon, LevelMeter},
    },
    device::{Device, Direction, Recorder, get_input_advice},
};

const MAX_TEST_SECONDS: f32 = 20.0;
const TEST_RULES: EndpointRules = EndpointRules {
    max_seconds: MAX_TEST_SECONDS,
    leading_silence_seconds: MAX_TEST_SECONDS,
    trailing_silence_seconds: MAX_TEST_SECONDS,
};

#[derive(Default)]
pub struct DeviceSettings {
    microphones: Vec<Device>,
    speakers: Vec<Device>,
    enumeration_job: Job<[Vec<Device>; 2]>,
    microphone_test: Option<(Recorder, LevelMeter)>,
}

impl DeviceSettings {
    pub fn refresh_devices(&mut self, ctx: &Context) {
        self.enumeration_job
            .start(ctx, |_| Ok([Direction::Microphone, Direction::Speaker].map(Direction::list_devices)));
    }

    pub fn show(&mut self, ui: &mut Ui, context: &mut SettingsContext) {
        if let Some([microphones, speakers]) = context.notices.poll_job(&mut self.enumeration_job) {
            (self.microphones, self.speakers) = (microphones, speakers);
        }
        let mut opened = false;
        let microphone = context.preferences.microphone.clone();
        show_setting_row(ui, "Microphone", "A headset gives the fairest scores.", |ui| {
            opened |= show_device_selector(
                ui,
                "Microphone",
                &mut context.preferences.microphone,
                &self.microphones,
            );
            let label = if self.microphone_test.is_some() { "Stop" } else { "Test" };
            if Button::secondary(label)
                .accessible_label(format!("{label} microphone"))
                .icon(Icon::MICROPHONE)
                .clicked(ui)
            {
                self.microphone_test = self.microphone_test.take().is_none().then(|| {
                    (
                        context.services.engine.start_recorder(microphone.clone()).with_rules(TEST_RULES),
                        LevelMeter::default(),
                    )
                });
            }
        });
        self.microphone_test.take_if(|_| context.preferences.microphone != microphone);
        self.show_microphone_test(ui, context.notices);
        show_setting_row(ui, "Speaker", "", |ui| {
            opened |= show_device_selector(ui, "Speaker", &mut context.preferences.speaker, &self.speakers);
            if Button::secondary("Test").accessible_label("Test speaker").icon(Icon::SPEAKER).clicked(ui) {
                context.player.play_clip(Clip::new(&generate_test_tone(), None), PlaybackSource::Other);
            }
        });
        if opened {
            self.refresh_devices(ui.ctx());
        }
    }

    fn show_microphone_test(&mut self, ui: &mut Ui, notices: &mut Notices) {
        let Some((recorder, meter)) = &mut self.microphone_test else { return };
        if let Some(outcome) = recorder.outcome() {
            notices.report_error(outcome);
            self.microphone_test = None;
            return ui.ctx().request_repaint();
        }
        let state = recorder.get_state();
        ui.horizontal_wrapped(|ui| {
            meter.show(ui, &state);
            let status = if state.speech_seconds > 1.0 { "That sounds fine." } else { "Say a few words." };
            widgets::show_muted(ui, state.problem.map_or(status.into(), get_input_advice));
        });
    }
}

/// Returns whether the list was just opened, in which case the caller re-enumerates the devices.
fn show_device_selector(ui: &mut Ui, name: &str, selected: &mut Option<Device>, devices: &[Device]) -> bool {
    const DEFAULT_LABEL: &str = "Same as the computer";
    let width = (ui.available_width() - 100.0).min(236.0);
    let response = ui.allocate_ui(egui::vec2(width, 38.0), |ui| {
        let current = selected.as_ref().map_or(DEFAULT_LABEL, |device| &device.name).to_owned();
        let list =
            ComboBox::from_id_salt(name).width(width).truncate().selected_text(current).show_ui(ui, |ui| {
                ui.selectable_value(selected, None, DEFAULT_LABEL);
                for device in devices {
                    ui.selectable_value(selected, Some(device.clone()), &device.name);
                }
            });
        list.response.accessible_name(format!("{name} choice")).clicked()
    });
    response.inner
}

/// Generates two quiet decaying notes.
fn generate_test_tone() -> Audio {
    let note = |hertz: f32| {
        (0..SAMPLE_RATE / 3).map(move |index| {
            let time = index as f32 / SAMPLE_RATE as f32;
            0.03 * (TAU * hertz * time).sin() * (time * 200.0).min(1.0) * (-12.0 * time).exp()
        })
    };
    Audio { samples: note(523.0).chain(note(784.0)).collect() }
}
