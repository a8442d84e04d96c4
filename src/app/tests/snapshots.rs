//! Snapshots of the main screens' accessibility trees: each widget's role, label and state, in order.

use itertools::Itertools;
use regex::Regex;

use super::{StubRecording::*, *};

/// Masks timestamps and machine-dependent text.
fn format_screen(window: &TestWindow) -> String {
    let variable_text = Regex::new(r"\d{1,2}:\d\d|\d{1,2} [A-Z][a-z]{2,8}( \d{4})?|[^ ]*\.tmp[^ ]*").unwrap();
    let nodes = window.harness.root().children_recursive().map(|node| node.accesskit_node());
    let mut lines = nodes.filter(|node| node.role() != Role::TextRun).filter_map(|node| {
        let label = node.label().or(node.value())?;
        let state = if node.is_disabled() { " (disabled)" } else { "" };
        Some(format!("{:?}{state}: {}", node.role(), variable_text.replace_all(&label, "…")))
    });
    lines.join("\n")
}

#[test]
fn learner_screens_match_snapshots() {
    let mut window = TestWindow::new();
    window.enter_custom_text("I think three things.");
    window.wait_for_text("Record");
    insta::assert_snapshot!("practise", format_screen(&window));
    window.score_recording(Lisped);
    window.wait_for_text("It sounded like s");
    insta::assert_snapshot!("result", format_screen(&window));
    window.click("Progress");
    window.wait_for_text("Chart of your score");
    insta::assert_snapshot!("progress", format_screen(&window));
    window.click("My sounds");
    window.wait_for_text("tricky pairs checked");
    insta::assert_snapshot!("my_sounds", format_screen(&window));
}

#[test]
fn teacher_screens_match_snapshots() {
    let mut window = class::create_scored_assignment();
    insta::assert_snapshot!("class_results", format_screen(&window));
    window.click("Ana López, Accent 64");
    window.wait_for_text("Comment");
    insta::assert_snapshot!("marking", format_screen(&window));
}
