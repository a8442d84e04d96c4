//! Segmentation of long speech at pauses, and detection of repetition loops in ASR output.

use std::ops::Range;

/// Window length for pause detection. A stop closure is shorter.
const PAUSE_FRAMES: usize = 20;

/// Returns the centre frame of the lowest-energy window in `search_range`.
pub fn find_quietest_frame(levels_db: &[f32], search_range: Range<usize>) -> usize {
    let window_levels =
        levels_db[search_range.clone()].windows(PAUSE_FRAMES).map(|window| window.iter().sum::<f32>());
    let start = window_levels.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(start, _)| start);
    search_range.start + start + PAUSE_FRAMES / 2
}

/// Partitions the frames at pauses into segments of at most `max_frames`. A split leaves at least a quarter
/// of `max_frames` on each side.
pub fn split_into_segments(levels_db: &[f32], max_frames: usize) -> Vec<Range<usize>> {
    let (mut segments, mut start) = (Vec::new(), 0);
    while start < levels_db.len() {
        let end = if levels_db.len() - start <= max_frames {
            levels_db.len()
        } else {
            find_quietest_frame(
                levels_db,
                start + max_frames / 2..(start + max_frames).min(levels_db.len() - max_frames / 4),
            )
        };
        segments.push(start..end);
        start = end;
    }
    segments
}

/// Whether `tokens` ends in a periodic repetition too long to be a disfluency.
pub fn is_looping(tokens: &[usize]) -> bool {
    const MIN_LOOP_TOKENS: usize = 12;
    const MIN_REPETITIONS: usize = 3;
    (1..=tokens.len() / MIN_REPETITIONS).any(|period| {
        let Some(start) = tokens.len().checked_sub((period * MIN_REPETITIONS).max(MIN_LOOP_TOKENS)) else {
            return false;
        };
        tokens[start..tokens.len() - period] == tokens[start + period..]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_at_pause_and_not_at_stop_closure() {
        let mut levels_db = vec![0.0; 5000];
        levels_db[2200..2220].fill(-40.0);
        levels_db[2600..2605].fill(-60.0);
        assert_eq!(split_into_segments(&levels_db, 3000), [0..2210, 2210..5000]);
    }

    #[test]
    fn segments_partition_frames_within_length_limits() {
        for length in 0..700 {
            let levels_db: Vec<f32> = (0..length).map(|frame| -(frame as f32)).collect();
            let segments = split_into_segments(&levels_db, 200);
            assert!(segments.iter().all(|segment| (length.min(50)..=200).contains(&segment.len())));
            assert!(segments.into_iter().flatten().eq(0..length));
        }
    }

    #[test]
    fn distinguishes_repetition_loop_from_disfluency() {
        assert!(is_looping(&[vec![9, 8], [1].repeat(12)].concat()));
        assert!(is_looping(&[vec![9], [1, 2, 3, 4, 5].repeat(3)].concat()));
        assert!(!is_looping(&[vec![9, 8, 7, 6, 5, 4, 3, 2], [1].repeat(5)].concat()));
        assert!(!is_looping(&[vec![9, 8, 7, 6, 5], [1, 2, 3, 4, 5].repeat(2)].concat()));
    }
}
