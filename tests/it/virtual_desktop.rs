//! A virtual display, keyboard and microphone for end-to-end tests. Needs Xvfb, xdotool and PulseAudio.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

pub use accentor::app::theme::LIGHT;
use egui::Color32;
use tempfile::TempDir;

/// Kills the child process on drop.
pub struct ChildGuard(pub Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct VirtualDesktop {
    processes: Vec<ChildGuard>,
    display: String,
    home: TempDir,
}

impl VirtualDesktop {
    pub fn start() -> Self {
        accentor::app::engine::Engine::default().load_models(&Default::default()).unwrap();
        let mut desktop = VirtualDesktop {
            processes: Vec::new(),
            display: String::new(),
            home: tempfile::tempdir().unwrap(),
        };
        let mut xvfb = desktop.make_command("Xvfb");
        xvfb.args([
            "-displayfd",
            "1",
            "-noreset",
            "-nolisten",
            "tcp",
            "-screen",
            "0",
            "1120x740x24",
            "-fbdir",
        ])
        .arg(desktop.home.path());
        let mut xvfb = xvfb.stdout(Stdio::piped()).spawn().expect("Xvfb is installed");
        let display_number = BufReader::new(xvfb.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        desktop.display = format!(":{display_number}");
        desktop.processes.push(ChildGuard(xvfb));

        desktop.start_sound_server();
        desktop
    }

    pub fn restart_sound_server(&mut self) {
        self.processes.pop();
        fs::remove_file(self.get_path("sound.socket")).unwrap();
        self.start_sound_server();
    }

    fn start_sound_server(&mut self) {
        let socket = format!(
            "module-native-protocol-unix socket={} auth-anonymous=1",
            self.get_path("sound.socket").display()
        );
        let microphone = "module-null-sink sink_name=mic rate=48000 channels=1 norewinds=1";
        let options = [
            "-n",
            "--daemonize=no",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            "-L",
            microphone,
            "-L",
            "module-null-sink sink_name=speaker",
            "-L",
            &socket,
        ];
        self.processes.push(self.spawn("pulseaudio", &options));
        wait_until("PulseAudio starts", || self.get_path("sound.socket").exists());
        self.run("pactl", &["set-default-source", "mic.monitor"]);
        self.run("pactl", &["set-default-sink", "speaker"]);
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn make_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("HOME", self.home.path()).env("XDG_RUNTIME_DIR", self.home.path());
        command
            .env("DISPLAY", &self.display)
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("DBUS_SESSION_BUS_ADDRESS");
        command.env("PULSE_SERVER", format!("unix:{}", self.get_path("sound.socket").display()));
        command
            .env("ACCENTOR_DATA_DIR", self.get_path("data"))
            .env("ACCENTOR_CACHE_DIR", accentor_engine::setup::get_cache_directory());
        command.stderr(Stdio::null());
        command
    }

    pub fn spawn(&self, program: &str, arguments: &[&str]) -> ChildGuard {
        let child = self.make_command(program).args(arguments).spawn();
        ChildGuard(child.unwrap_or_else(|error| panic!("{program}: {error}")))
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self
            .make_command(program)
            .args(arguments)
            .output()
            .unwrap_or_else(|error| panic!("{program}: {error}"));
        assert!(output.status.success(), "{program} {arguments:?} failed");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Counts the screen's pixels of `colour`. Xvfb's framebuffer file ends with the pixels in BGRX order.
    pub fn count_pixels(&self, colour: Color32) -> usize {
        let screen = fs::read(self.get_path("Xvfb_screen0")).unwrap();
        let expected = [colour.b(), colour.g(), colour.r()];
        let is_colour =
            |pixel: &&[u8; 4]| (0..3).all(|channel| pixel[channel].abs_diff(expected[channel]) <= 1);
        screen.as_rchunks().1.iter().filter(is_colour).count()
    }

    /// The source index of each client's record stream. A module's own stream has `-` as its client.
    pub fn list_recorded_sources(&self) -> Vec<String> {
        let streams = self.run("pactl", &["list", "short", "source-outputs"]);
        let rows = streams.lines().map(|line| line.split('\t').collect::<Vec<_>>());
        rows.filter(|columns| columns[2] != "-").map(|columns| columns[1].to_owned()).collect()
    }

    pub fn is_recording(&self) -> bool {
        !self.list_recorded_sources().is_empty()
    }

    pub fn press_record(&self) {
        self.run("xdotool", &["key", "space"]);
        wait_until("the microphone opens", || self.is_recording());
    }

    /// Returns once the window is drawn.
    pub fn open_app(&self) -> ChildGuard {
        let app = self.spawn(env!("CARGO_BIN_EXE_accentor"), &[]);
        wait_until("the window shows", || self.count_pixels(LIGHT.page) > 100_000);
        app
    }

    pub fn focus_app(&self) {
        // Without a window manager, nothing else gives the window the keyboard focus.
        self.run("xdotool", &["search", "--name", "^Accentor$", "windowfocus", "--sync", "%1"]);
    }

    pub fn enter_custom_text(&self, text: &str) {
        self.focus_app();
        self.run("xdotool", &["sleep", "0.5", "key", "t"]);
        wait_until("the dialog dims the page", || self.count_pixels(LIGHT.page) < 100_000);
        self.run("xdotool", &["sleep", "0.5", "type", text]);
        self.run("xdotool", &["key", "ctrl+Return"]);
        wait_until("the dialog closes", || self.count_pixels(LIGHT.page) > 100_000);
    }

    /// Plays `recording` into the microphone, and returns once the grades are displayed.
    pub fn record_from_file(&self, recording: &Path) {
        self.press_record();
        self.run("paplay", &["-d", "mic", recording.to_str().unwrap()]);
        wait_until("recording stops by itself", || !self.is_recording());
        wait_until("green chips appear", || self.count_pixels(LIGHT.good.tint) > 500);
    }
}

#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out waiting until {description}");
        sleep(Duration::from_millis(20));
    }
}
