//! Progress on standard error: a bar in a terminal, and otherwise one line per step.

use std::sync::Mutex;

use accentor_engine::setup::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(super) fn create_bar(length: u64, template_suffix: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {template_suffix}"))
        .expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Reports first-run downloads. It prints nothing until one starts.
pub(super) fn create_download_progress() -> Progress {
    let current_bar = Mutex::new(None::<ProgressBar>);
    Progress::with_observer(move |state| {
        let Ok(mut current_bar) = current_bar.lock() else { return };
        current_bar.take_if(|bar| bar.message() != state.label);
        let bar = current_bar.get_or_insert_with(|| {
            let bar = create_bar(0, "{percent}%").with_message(state.label.clone());
            if bar.is_hidden() {
                eprintln!("{}", state.label);
            }
            bar
        });
        bar.set_length(state.total.max(1));
        bar.set_position(state.done);
    })
}
