//! Startup time, idle CPU time and memory use of the binary in a real window.
//!
//! `cargo bench --bench desktop -- TABLE`, where TABLE lists recordings as `accentor batch` takes them. Needs
//! Linux, Xvfb, xdotool and PulseAudio. The window is drawn by Mesa in software, whose memory is counted too.

#[expect(dead_code, reason = "some helpers serve only the tests")]
#[path = "../tests/it/virtual_desktop.rs"]
mod virtual_desktop;

use std::{
    fs,
    path::Path,
    thread::sleep,
    time::{Duration, Instant},
};

use accentor::{app::job::BoxError, import::find_recordings};
use accentor_engine::audio::encode_wav;
use virtual_desktop::{LIGHT, VirtualDesktop, wait_until};

const STARTUP_RUNS: usize = 5;
const RECORDING_COUNT: usize = 6;
const IDLE_DURATION: Duration = Duration::from_secs(5);

fn main() -> Result<(), BoxError> {
    let table = std::env::args().skip(1).find(|argument| argument != "--bench").ok_or("name a table")?;
    let desktop = VirtualDesktop::start();
    for _ in 0..STARTUP_RUNS {
        wait_until("the screen is empty", || desktop.count_pixels(LIGHT.page) == 0);
        let started = Instant::now();
        let _app = desktop.open_app();
        println!("Drawn after {} ms", started.elapsed().as_millis());
    }

    wait_until("the screen is empty", || desktop.count_pixels(LIGHT.page) == 0);
    let app = desktop.open_app();
    let proc_directory = Path::new("/proc").join(app.0.id().to_string());
    let read_megabytes = |name: &str| -> Result<f32, BoxError> {
        let status = fs::read_to_string(proc_directory.join("status"))?;
        let kilobytes = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
        Ok(kilobytes.ok_or(name)?.parse::<f32>()? / 1024.0)
    };
    for line in find_recordings(Path::new(&table))?.into_iter().take(RECORDING_COUNT) {
        desktop.enter_custom_text(line.text.as_ref().ok_or("a recording has no text")?);
        desktop.run("xdotool", &["key", "l", "sleep", "1.5"]);
        fs::write(desktop.get_path("reading.wav"), encode_wav(&line.load_audio()?))?;
        desktop.record_from_file(&desktop.get_path("reading.wav"));
        println!(
            "After Listen and a reading: {:.0} MB, {:.0} MB at most",
            read_megabytes("VmRSS:")?,
            read_megabytes("VmHWM:")?
        );
    }

    // The user and system times of all threads, in hundredths of a second.
    let read_cpu_ticks = || -> Result<u32, BoxError> {
        let stat = fs::read_to_string(proc_directory.join("stat"))?;
        Ok(stat.split(' ').skip(13).take(2).map(str::parse::<u32>).sum::<Result<_, _>>()?)
    };
    sleep(Duration::from_secs(2));
    let before = read_cpu_ticks()?;
    sleep(IDLE_DURATION);
    println!("CPU time in {IDLE_DURATION:?} of idling: {} ms", 10 * (read_cpu_ticks()? - before));
    Ok(())
}
