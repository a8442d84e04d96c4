//! What to tell the user about a microphone problem.

use accentor_engine::audio::InputProblem;

use super::get_permission_advice;

const NO_SIGNAL_ADVICE: &str =
    "No sound is coming from the microphone. Check that it is not muted, or choose another in Settings.";

pub fn get_input_advice(problem: InputProblem) -> String {
    format_input_advice(problem, std::env::consts::OS)
}

fn format_input_advice(problem: InputProblem, os: &str) -> String {
    match (problem, get_permission_advice(os)) {
        // macOS reports no error for a denied microphone: it delivers zeros.
        (InputProblem::NoSignal, Some(advice)) => {
            format!("{NO_SIGNAL_ADVICE} Your computer may also block it. {advice}")
        }
        (InputProblem::NoSignal, None) => NO_SIGNAL_ADVICE.into(),
        (InputProblem::TooQuiet, _) => {
            "Your voice is very quiet. Move closer to the microphone, or speak up.".into()
        }
        (InputProblem::Clipping, _) => {
            "Your voice is too loud for the microphone. Move back a little.".into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digital_silence_names_the_privacy_setting_of_the_system() {
        let format_advice = |os| format_input_advice(InputProblem::NoSignal, os);
        assert!(format_advice("macos").contains("System Settings > Privacy & Security > Microphone"));
        assert!(format_advice("windows").contains("Settings > Privacy & security > Microphone"));
        assert!(!format_advice("linux").contains("Privacy"));
    }
}
