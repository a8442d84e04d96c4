//! Opens the native window, and reports a failure to open it to a user who has no terminal.

use std::{
    io::{IsTerminal, stderr},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use egui::{Context, ViewportBuilder};

use super::{system, widgets, workers::Workers};

const ERROR_TITLE: &str = "Accentor cannot start";

/// Returns when the window is closed.
pub fn open_window<A: eframe::App + 'static>(
    viewport: ViewportBuilder,
    make_app: impl FnOnce(&Context) -> A,
) -> Result<(), String> {
    let viewport = viewport
        .with_app_id("accentor")
        .with_icon(widgets::render_window_icon())
        .with_inner_size([1120.0, 740.0])
        .with_min_inner_size([640.0, 480.0]);
    system::set_mmap_threshold();
    let mut workers = None;
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        eframe::run_native(
            "Accentor",
            eframe::NativeOptions { viewport, ..Default::default() },
            Box::new(|cc| {
                workers = Some(Workers::from_context(&cc.egui_ctx));
                Ok(Box::new(make_app(&cc.egui_ctx)))
            }),
        )
    }));
    let result = match outcome {
        Ok(result) => result.map_err(|error| error.to_string()),
        // winit panics when a system library that it loads at run time is missing.
        Err(panic) if workers.is_none() => {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            Err(message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause").to_owned())
        }
        Err(panic) => resume_unwind(panic),
    };
    workers.inspect(Workers::shut_down);
    let Err(cause) = result else { return Ok(()) };
    if !stderr().is_terminal() {
        show_error_dialog(&format!(
            "Accentor could not open its window.\nIt needs OpenGL, so check your graphics driver first.\n\n{cause}"
        ));
    }
    Err(format!("the window could not be opened: {cause}"))
}

#[cfg(not(target_os = "linux"))]
fn show_error_dialog(message: &str) {
    let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error);
    dialog.set_title(ERROR_TITLE).set_description(message).show();
}

/// Linux has no system message box, and rfd knows only zenity. Runs the first of these that is installed.
#[cfg(target_os = "linux")]
fn show_error_dialog(message: &str) {
    let commands: [(&str, &[&str]); 4] = [
        ("zenity", &["--error", "--no-markup", "--title", ERROR_TITLE, "--text"]),
        ("kdialog", &["--title", ERROR_TITLE, "--error"]),
        ("xmessage", &["-center", "-title", ERROR_TITLE]),
        ("notify-send", &["--urgency=critical", ERROR_TITLE]),
    ];
    for (program, arguments) in commands {
        if std::process::Command::new(program).args(arguments).arg(message).output().is_ok() {
            return;
        }
    }
}
