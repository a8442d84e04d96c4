use super::{StubRecording::*, *};

#[test]
fn empty_screens_lead_to_practise() {
    let mut window = TestWindow::new();
    for screen in ["My sounds", "Progress"] {
        window.click(screen);
        window.click("Start reading");
        assert!(window.find_button("Record").is_some());
    }
}

#[test]
fn attempt_is_searched_reopened_and_deleted_after_restart() {
    let mut window = TestWindow::new();
    for (text, reading) in [("I think so.", Lisped), ("Good morning.", Perfect)] {
        window.enter_custom_text(text);
        window.score_recording(reading);
    }
    let mut window = window.restart();
    window.click("Progress");
    window.wait_for_text("Chart of your score, from 64 to 90");
    window.type_into("Search readings", "THINK");
    assert!(!window.has_text("Good morning."));
    window.click("I think so. Score 64");
    window.wait_for_text("It sounded like s");
    window.wait_for_text("An earlier reading");

    window.click("Progress");
    window.click("Delete reading");
    window.click("Delete for good");
    window.wait_for_text("Chart of your score, from 90 to 90");
    window.click("Practise");
    assert!(!window.has_text("It sounded like s"));
}

#[test]
fn phone_tile_shows_good_rate_and_opens_drill() {
    let mut window = TestWindow::new();
    window.enter_custom_text("I think three things.");
    window.score_recording(Lisped);
    window.score_recording(Perfect);
    window.click("Progress");
    window.click("θ as in “think”: good 50% of the time");
    window.wait_for_text("Make them different");
}

#[test]
fn attempts_with_different_settings_have_separate_charts() {
    let mut window = TestWindow::new();
    window.score_recording(Lisped);
    window.click("Settings");
    window.click("British");
    window.click("Practise");
    window.score_recording(Perfect);
    window.click("Progress");
    window.wait_for_text("They are kept apart");
    window.wait_for_text("from 90 to 90");
    window.harness.get_by_label("Readings shown").click();
    window.click("American accent");
    window.wait_for_text("from 64 to 64");
}

#[test]
fn phone_heatmap_accumulates_and_supports_keyboard_navigation() {
    let mut window = TestWindow::new();
    window.enter_custom_text("see, see");
    for expected_count in [2, 4] {
        window.click("Practise");
        window.score_recording(Perfect);
        window.click("My sounds");
        window.wait_until("the map", |window| window.harness.query_by_role(Role::Grid).is_some());
        window.harness.get_by_role(Role::Grid).focus();
        window.wait_for_text(&format!("You have said iː as in “see” {expected_count} times."));
    }
    window.harness.key_press(Key::ArrowRight);
    window.wait_for_text("not enough of your speech yet to compare iː as in “see” and ɪ as in “sit”");
    window.wait_for_text("It is too early to tell");
}

#[test]
fn merged_pair_is_listed_with_drill() {
    let text = "think sink go far my boy ".repeat(20);
    // Each phone is a tone of a distinct frequency, except that TH and S share one.
    let get_frequency =
        |phone: Phone| 0.1 + 0.06 * if phone == Phone::TH { Phone::S } else { phone }.index() as f32;
    let frequencies: Vec<_> = make_assessment(&text)
        .iter_read_phones()
        .flat_map(|result| [get_frequency(result.phone); 1_600])
        .collect();
    let sample = |(index, frequency): (usize, &f32)| 0.5 * (frequency * (index % 1_600) as f32).sin();
    let audio = Audio { samples: frequencies.iter().enumerate().map(sample).collect() };
    let mut window = TestWindow::new();
    window.enter_custom_text(&text);
    window.drop_file("reading.wav", &encode_wav(&audio));
    window.click("Score it");
    window.wait_for_text("Accent 64");
    window.click("My sounds");
    window.click("Drill θ as in “think” and s as in “sun”");
    window.wait_for_text("Make them different");
}
