//! The real window with PulseAudio sources: hidden windows, 24-bit formats and sources that change
//! mid-recording.

use std::{fs, path::PathBuf, thread::sleep, time::Duration};

use accentor::store::{Attempt, Store};
use accentor_engine::{
    audio::{self, Audio},
    scoring::WordStatus,
};

use crate::virtual_desktop::{ChildGuard, LIGHT, VirtualDesktop, wait_until};

const TEXT: &str = "Let's try and make it to the next round.";
const WORD_COUNT: usize = 9;

fn get_recording_path() -> PathBuf {
    crate::get_project_path("../shared/speech/learners/022080124.flac")
}

/// Exposes the sink `mic` as a source in `format`, and makes it the default. Returns the module's index.
fn load_source(desktop: &VirtualDesktop, name: &str, format: &str) -> String {
    let arguments = format!("master=mic.monitor source_name={name} format={format}");
    let index = desktop.run("pactl", &["load-module", "module-remap-source", &arguments]);
    desktop.run("pactl", &["set-default-source", name]);
    let sources = desktop.run("pactl", &["list", "short", "sources"]);
    assert!(sources.lines().any(|line| line.contains(name) && line.contains(format)), "{sources}");
    index.trim().to_owned()
}

fn load_attempts(desktop: &VirtualDesktop, app: ChildGuard) -> Vec<Attempt> {
    drop(app);
    let store = Store::open(&desktop.get_path("data")).unwrap();
    let history = store.load_history(store.list_learners().unwrap()[0].id).unwrap();
    history.iter().map(|summary| store.load_attempt(summary.id).unwrap()).collect()
}

fn count_read_words(attempt: &Attempt) -> usize {
    attempt.assessment.words.iter().filter(|word| word.status == WordStatus::Read).count()
}

/// Plays two minutes of speech without a pause.
fn play_continuous_speech(desktop: &VirtualDesktop) -> ChildGuard {
    let speech = &audio::decode_file(&get_recording_path()).unwrap().samples[16_000..32_000];
    let path = desktop.get_path("continuous.wav");
    fs::write(&path, audio::encode_wav(&Audio { samples: speech.repeat(120) })).unwrap();
    desktop.spawn("paplay", &["-d", "mic", path.to_str().unwrap()])
}

fn check_hidden_reading(hide_window: impl FnOnce(&VirtualDesktop) -> Option<ChildGuard>) {
    let desktop = VirtualDesktop::start();
    let app = desktop.open_app();
    desktop.enter_custom_text(TEXT);
    desktop.press_record();
    let _cover = hide_window(&desktop);
    wait_until("the window is hidden", || desktop.count_pixels(LIGHT.page) < 1_000);
    desktop.run("paplay", &["-d", "mic", get_recording_path().to_str().unwrap()]);
    wait_until("the microphone closes", || !desktop.is_recording());
    // A read-only connection, since `Store::open` refuses a store that the app has locked.
    let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
    let database =
        rusqlite::Connection::open_with_flags(desktop.get_path("data/accentor.db"), flags).unwrap();
    wait_until("the attempt is saved", || {
        database.query_row("SELECT count(*) FROM attempts", [], |row| row.get(0)) == Ok(1)
    });
    assert!(desktop.count_pixels(LIGHT.page) < 1_000);
    let attempts = load_attempts(&desktop, app);
    assert_eq!(attempts.iter().map(count_read_words).collect::<Vec<_>>(), [WORD_COUNT]);
}

#[test]
#[ignore = "needs ../shared/speech, Xvfb and PulseAudio"]
fn covered_window_closes_the_microphone_and_saves_the_reading() {
    check_hidden_reading(|desktop| {
        Some(desktop.spawn("xmessage", &["-bg", "black", "-geometry", "1200x800+-10+-10", "cover"]))
    });
}

#[test]
#[ignore = "needs ../shared/speech, Xvfb and PulseAudio"]
fn minimised_window_closes_the_microphone_and_saves_the_reading() {
    check_hidden_reading(|desktop| {
        // The two steps by which a window manager minimises a window.
        let state = ["-f", "_NET_WM_STATE", "32a", "-set", "_NET_WM_STATE", "_NET_WM_STATE_HIDDEN"];
        desktop.run("xprop", &[&["-name", "Accentor"][..], &state].concat());
        desktop.run("xdotool", &["search", "--name", "^Accentor$", "windowunmap", "--sync", "%1"]);
        None
    });
}

#[test]
#[ignore = "needs ../shared/speech, Xvfb and PulseAudio"]
fn records_24_bit_sources_at_their_true_level() {
    let find_peak = |audio: &Audio| audio.samples.iter().fold(0.0_f32, |peak, sample| peak.max(sample.abs()));
    let expected_peak = find_peak(&audio::decode_file(&get_recording_path()).unwrap());
    for format in ["s24le", "s24-32le"] {
        let desktop = VirtualDesktop::start();
        load_source(&desktop, "headset", format);
        let app = desktop.open_app();
        desktop.enter_custom_text(TEXT);
        desktop.record_from_file(&get_recording_path());
        let [attempt] = &load_attempts(&desktop, app)[..] else { panic!("{format}: expected one attempt") };
        let peak = find_peak(&attempt.audio);
        assert!((peak / expected_peak - 1.0).abs() < 0.1, "{format}: peak {peak}, expected {expected_peak}");
        assert_eq!(count_read_words(attempt), WORD_COUNT, "{format}");
    }
}

#[test]
#[ignore = "needs ../shared/speech, Xvfb and PulseAudio"]
fn stream_never_moves_to_another_source_and_a_lost_source_saves_nothing() {
    let desktop = VirtualDesktop::start();
    let module_index = load_source(&desktop, "headset", "s16le");
    let app = desktop.open_app();
    desktop.enter_custom_text(TEXT);
    let _speech = play_continuous_speech(&desktop);
    desktop.press_record();
    sleep(Duration::from_secs(1));

    let source_indices = desktop.list_recorded_sources();
    load_source(&desktop, "webcam", "s16le");
    assert_eq!(desktop.list_recorded_sources(), source_indices);

    assert!(desktop.count_pixels(LIGHT.wrong.tint) < 2_000);
    desktop.run("pactl", &["unload-module", &module_index]);
    assert!(!desktop.is_recording());
    wait_until("the error shows", || desktop.count_pixels(LIGHT.wrong.tint) > 20_000);
    assert!(load_attempts(&desktop, app).is_empty());
}

#[test]
#[ignore = "needs Xvfb and PulseAudio"]
fn monitors_are_offered_only_without_another_source() {
    let desktop = VirtualDesktop::start();
    let list_microphones = || {
        let mut command = desktop.make_command(env!("CARGO_BIN_EXE_accentor"));
        let output =
            command.args(["demo", "--microphone", "?"]).stderr(std::process::Stdio::piped()).output();
        let message = String::from_utf8(output.unwrap().stderr).unwrap();
        message.lines().skip(1).map(|name| name.trim().starts_with("Monitor of")).collect::<Vec<_>>()
    };
    assert_eq!(list_microphones(), [true, true]);
    load_source(&desktop, "headset", "s16le");
    assert_eq!(list_microphones(), [false]);
}

#[test]
#[ignore = "needs Xvfb and PulseAudio"]
fn connections_are_reused_and_survive_a_server_restart() {
    let mut desktop = VirtualDesktop::start();
    let _app = desktop.open_app();
    desktop.enter_custom_text(TEXT);
    let record_and_count_clients = |desktop: &VirtualDesktop| {
        desktop.press_record();
        desktop.run("xdotool", &["key", "Escape"]);
        wait_until("the microphone closes", || !desktop.is_recording());
        desktop.run("pactl", &["list", "short", "clients"]).lines().count()
    };
    let expected_count = record_and_count_clients(&desktop);
    for _ in 0..5 {
        assert_eq!(record_and_count_clients(&desktop), expected_count);
    }
    desktop.restart_sound_server();
    assert_eq!(record_and_count_clients(&desktop), expected_count);
}
