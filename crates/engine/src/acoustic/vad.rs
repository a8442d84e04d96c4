//! Energy-based voice activity detection (VAD): selects the speech frames, plus a margin, for encoding.

/// Padding on each side of speech. Longer pauses are shortened to twice this.
const MARGIN_FRAMES: usize = 25;
/// Frames at or below this level are digital silence and are excluded from the noise floor estimate.
const DIGITAL_SILENCE_DB: f32 = -100.0;
/// The peak is the highest level that this many frames reach, so that a click does not set it.
const PEAK_FRAMES: usize = 12;
/// Minimum peak-to-noise-floor range. Speech exceeds it; stationary noise does not.
const MIN_DYNAMIC_RANGE_DB: f32 = 7.0;
/// Shorter runs above the threshold are clicks.
const MIN_SPEECH_FRAMES: usize = 4;
/// The threshold is frozen once a prefix has this many selected frames, so that encoding can be incremental.
const CALIBRATION_FRAMES: usize = 3000;
/// The frozen threshold is discarded if it differs from the whole recording's by this much or more.
const CALIBRATION_TOLERANCE_DB: f32 = 6.0;

/// Returns the ascending indices of the speech frames and their margins, or an empty list without speech.
/// `levels_db` has one level per 10 ms frame. The result has an even length.
pub fn detect_speech_frames(levels_db: &[f32]) -> Vec<u32> {
    let Some(global_threshold) = estimate_threshold(levels_db) else { return Vec::new() };
    let frozen_threshold =
        (CALIBRATION_FRAMES..levels_db.len()).step_by(CALIBRATION_FRAMES / 3).find_map(|end| {
            estimate_threshold(&levels_db[..end]).filter(|&prefix_threshold| {
                select_frames_above(&levels_db[..end], prefix_threshold).len() >= CALIBRATION_FRAMES
            })
        });
    select_frames_above(
        levels_db,
        frozen_threshold
            .filter(|frozen_threshold| (frozen_threshold - global_threshold).abs() < CALIBRATION_TOLERANCE_DB)
            .unwrap_or(global_threshold),
    )
}

fn select_frames_above(levels_db: &[f32], threshold: f32) -> Vec<u32> {
    let mut frames = Vec::new();
    let mut next_frame = 0;
    for (start, run) in levels_db.windows(MIN_SPEECH_FRAMES).enumerate() {
        if run.iter().all(|&level| level > threshold) {
            let end = (start + MIN_SPEECH_FRAMES + MARGIN_FRAMES).min(levels_db.len());
            frames.extend(start.saturating_sub(MARGIN_FRAMES).max(next_frame) as u32..end as u32);
            next_frame = end;
        }
    }
    // The encoder subsamples by two.
    frames.truncate(frames.len() / 2 * 2);
    frames
}

fn estimate_threshold(levels_db: &[f32]) -> Option<f32> {
    let mut sorted: Vec<f32> =
        levels_db.iter().copied().filter(|&level| level > DIGITAL_SILENCE_DB).collect();
    sorted.sort_by(f32::total_cmp);
    let peak = sorted[sorted.len().checked_sub(PEAK_FRAMES)?];
    let noise_floor = sorted[sorted.len() / 12];
    (peak - noise_floor > MIN_DYNAMIC_RANGE_DB)
        .then(|| (peak - 40.0).max(noise_floor + 9.0).min(peak - 15.0).max(noise_floor + 3.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_levels(segments: &[(usize, f32)]) -> Vec<f32> {
        segments.iter().flat_map(|&(frame_count, level)| vec![level; frame_count]).collect()
    }

    #[test]
    fn trims_long_silences_to_margins() {
        let frames =
            detect_speech_frames(&make_levels(&[(300, -60.), (50, 0.), (200, -60.), (50, 0.), (300, -60.)]));
        assert_eq!(frames, (275..375).chain(525..625).collect::<Vec<u32>>());
    }

    #[test]
    fn excludes_digital_silence_from_noise_floor() {
        let frames = detect_speech_frames(&make_levels(&[(900, -130.), (100, -30.), (50, 0.), (100, -30.)]));
        assert_eq!(frames, (975..1075).collect::<Vec<u32>>());
    }

    #[test]
    fn freezes_threshold_unless_prefix_is_unrepresentative() {
        let prefix = make_levels(&[(90, 0.), (10, -38.), (60, -70.)]).repeat(25);
        let detect_with_suffix =
            |suffix: &[(usize, f32)]| detect_speech_frames(&[prefix.clone(), make_levels(suffix)].concat());
        assert!(detect_with_suffix(&[(100, 4.)]).starts_with(&detect_speech_frames(&prefix)));
        assert!(!detect_with_suffix(&[(100, 20.)]).starts_with(&detect_speech_frames(&prefix)));
    }

    #[test]
    fn rejects_stationary_noise_and_clicks() {
        for segments in [&[][..], &[(500, -130.)], &[(500, -10.)], &[(200, -60.), (3, 0.), (200, -60.)]] {
            assert_eq!(detect_speech_frames(&make_levels(segments)), [0u32; 0]);
        }
    }
}
