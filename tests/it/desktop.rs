//! End-to-end tests of the binary under Xvfb, with a learner's recording played into a virtual microphone.

use std::{fs, path::Path, thread::sleep, time::Duration};

use accentor::store::Store;
use accentor_engine::{
    audio::{self, Audio},
    scoring::WordStatus,
};

use crate::virtual_desktop::{ChildGuard, LIGHT, VirtualDesktop, wait_until};

const RECORDING: &str = "../shared/speech/learners/022080124.flac";
const TEXT: &str = "Let's try and make it to the next round.";

#[test]
#[ignore = "needs ../shared/speech, Xvfb and PulseAudio"]
fn recording_shows_grades_and_device_removal_loses_no_data() {
    let recording = Path::new(env!("CARGO_MANIFEST_DIR")).join(RECORDING);
    let desktop = VirtualDesktop::start();
    let app = desktop.open_app();
    desktop.enter_custom_text(TEXT);
    assert_eq!(desktop.count_pixels(LIGHT.good.tint), 0);
    desktop.record_from_file(&recording);

    assert!(desktop.count_pixels(LIGHT.wrong.tint) < 2_000);
    // Two minutes without a pause, so that the recording is still running even on a slow machine.
    let speech = &audio::decode_file(&recording).unwrap().samples[16_000..32_000];
    let long_recording = desktop.get_path("endless.wav");
    fs::write(&long_recording, audio::encode_wav(&Audio { samples: speech.repeat(120) })).unwrap();
    let _playback = desktop.spawn("paplay", &["-d", "mic", long_recording.to_str().unwrap()]);
    desktop.press_record();
    sleep(Duration::from_secs(1));
    desktop.run("pactl", &["unload-module", "module-null-sink"]);
    wait_until("the error shows", || desktop.count_pixels(LIGHT.wrong.tint) > 20_000);

    drop(app);
    let store = Store::open(&desktop.get_path("data")).unwrap();
    let [saved] = &store.load_history(store.list_learners().unwrap()[0].id).unwrap()[..] else {
        panic!("expected exactly one saved attempt")
    };
    let assessment = store.load_attempt(saved.id).unwrap().assessment;
    assert_eq!(assessment.text, TEXT);
    assert_eq!(assessment.words.iter().filter(|word| word.status == WordStatus::Read).count(), 9);
}

#[test]
#[ignore = "needs Xvfb and PulseAudio"]
fn quit_during_model_loading_or_tts_exits_cleanly() {
    let desktop = VirtualDesktop::start();
    for is_speaking in [false, true] {
        wait_until("the screen is empty", || desktop.count_pixels(LIGHT.page) == 0);
        let mut app = desktop.open_app();
        desktop.focus_app();
        if is_speaking {
            desktop.enter_custom_text(&TEXT.replace('.', " ").repeat(4));
            desktop.run("xdotool", &["key", "s", "sleep", "0.1"]);
        }
        // Retry, since a newly focused window can miss the first Ctrl.
        wait_until("the app ends", || {
            desktop.run("xdotool", &["key", "ctrl+q"]);
            app.0.try_wait().unwrap().is_some()
        });
        assert!(app.0.wait().unwrap().success());
    }
}

#[test]
#[ignore = "needs Xvfb and PulseAudio"]
fn missing_opengl_shows_an_error_dialog() {
    let desktop = VirtualDesktop::start();
    let mut command = desktop.make_command(env!("CARGO_BIN_EXE_accentor"));
    // Mesa can load no driver from an empty directory.
    command.env("LIBGL_DRIVERS_PATH", desktop.get_path("no-drivers")).env("GALLIUM_DRIVER", "none");
    command.env("__EGL_VENDOR_LIBRARY_DIRS", desktop.get_path("no-drivers"));
    let _app = ChildGuard(command.spawn().unwrap());
    wait_until("the error dialog shows", || {
        let mut search = desktop.make_command("xdotool");
        search.args(["search", "--name", "Accentor cannot start"]).output().unwrap().status.success()
    });
}

#[test]
#[ignore = "needs Xvfb and PulseAudio"]
fn missing_file_dialog_shows_an_error() {
    let desktop = VirtualDesktop::start();
    let mut command = desktop.make_command(env!("CARGO_BIN_EXE_accentor"));
    // Neither zenity nor a portal can be found.
    command.env("PATH", desktop.get_path("no-programs"));
    command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", desktop.get_path("no-bus").display()));
    let _app = ChildGuard(command.spawn().unwrap());
    wait_until("the window shows", || desktop.count_pixels(LIGHT.page) > 100_000);
    desktop.focus_app();
    let card_pixel_count = desktop.count_pixels(LIGHT.card);
    desktop.run("xdotool", &["sleep", "0.5", "key", "f"]);
    wait_until("Speak freely shows", || desktop.count_pixels(LIGHT.card) + 50_000 < card_pixel_count);
    assert!(desktop.count_pixels(LIGHT.wrong.tint) < 2_000);
    // "Open a recording…" is in the top right corner.
    desktop.run("xdotool", &["mousemove", "1000", "40", "click", "1"]);
    wait_until("the error shows", || desktop.count_pixels(LIGHT.wrong.tint) > 20_000);
}
