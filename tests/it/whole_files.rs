//! The decoder gives all the audio that a player would play, and reports what a damaged file has lost.

use std::{assert_matches, fs};

use accentor_engine::audio::{Audio, DecodeError, Decoded, SAMPLE_RATE, decode_bytes};
use itertools::Itertools;
use rand::prelude::*;

use crate::{decoding::encode_wav, get_project_path};

fn read_fixture(name: &str) -> Vec<u8> {
    fs::read(get_project_path("tests/data/formats").join(name)).unwrap()
}

fn decode_file(file: &[u8]) -> Decoded {
    Decoded::from_bytes(file, None).unwrap()
}

/// The best normalised correlation of `part` with `whole`, within `max_shift` samples of `offset`.
fn correlate_near(whole: &[f32], part: &[f32], offset: usize, max_shift: usize) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(x, y)| x * y).sum::<f32>();
    let windows =
        whole.windows(part.len()).take(offset + max_shift + 1).skip(offset.saturating_sub(max_shift));
    windows
        .map(|window| dot(window, part) / (dot(window, window) * dot(part, part)).sqrt())
        .fold(0.0, f32::max)
}

#[test]
fn concatenated_files_are_decoded_whole() {
    for names in [
        ["song.mp3", "song.mp3"],
        ["song.mp3", "edited/no-xing.mp3"],
        ["edited/no-xing.mp3", "song.mp3"],
        ["vorbis.ogg", "vorbis.ogg"],
        ["message.ogg", "message.ogg"],
        ["vorbis.ogg", "surround.opus"],
        ["clean.flac", "streamed.flac"],
        ["clean.wav", "telephone.wav"],
        ["mac.aiff", "mac.aiff"],
        ["browser.webm", "short-clusters.webm"],
        ["memo.m4a", "lossless.m4a"],
        ["short-fragments.mp4", "browser.mp4"],
    ] {
        let files = names.map(read_fixture);
        let [first, second] = files.each_ref().map(|file| decode_bytes(file).unwrap().samples);
        let joined = decode_file(&files.concat());
        assert!(joined.damage.is_empty(), "{names:?}: {:?}", joined.damage);
        let samples = &joined.channels.iter().max_by_key(|channel| channel.number).unwrap().audio.samples;
        assert!(samples.len().abs_diff(first.len() + second.len()) <= 2, "{names:?}: {}", samples.len());
        assert!(correlate_near(samples, &second[..12_000], first.len(), 2) > 0.95, "{names:?}");
    }
}

#[test]
fn tags_between_and_after_mp3_files_are_not_damage() {
    let tagged = [read_fixture("song.mp3"), b"TAG".to_vec(), vec![0xff; 125]].concat();
    let (one, two) = (decode_file(&tagged), decode_file(&tagged.repeat(2)));
    assert!(one.damage.is_empty() && two.damage.is_empty());
    assert!((two.loudest().duration_seconds() - 2.0 * one.loudest().duration_seconds()).abs() < 0.001);
}

#[test]
fn tag_after_flac_file_costs_no_audio() {
    let file = read_fixture("clean.flac");
    assert_eq!(decode_file(&[&file[..], b"TAG", &[b'x'; 125]].concat()), decode_file(&file));
}

#[test]
fn losslessly_trimmed_flac_is_not_damaged() {
    let decoded = decode_file(&read_fixture("edited/trimmed.flac"));
    assert!(decoded.damage.is_empty(), "{:?}", decoded.damage);
    assert!((decoded.loudest().duration_seconds() - 0.4).abs() < 0.08);
}

#[test]
fn mp3_with_no_xing_header_keeps_its_end() {
    let clean = decode_bytes(&read_fixture("clean.wav")).unwrap();
    let decoded = decode_file(&read_fixture("edited/no-xing.mp3"));
    assert!(decoded.damage.is_empty());
    assert!((0.0..0.1).contains(&(decoded.loudest().duration_seconds() - clean.duration_seconds() - 2.0)));
}

#[test]
fn edit_list_trims_video() {
    let clean = decode_bytes(&read_fixture("clean.wav")).unwrap();
    let decoded = decode_file(&read_fixture("edited/trimmed.mp4"));
    assert!(decoded.damage.is_empty());
    assert!((decoded.loudest().duration_seconds() - (clean.duration_seconds() - 0.5)).abs() < 0.03);
    assert!(correlate_near(&clean.samples, &decoded.loudest().samples[..4_000], 8_000, 16) > 0.9);
}

#[test]
fn intact_files_have_no_damage_and_one_channel() {
    for path in crate::decoding::list_fixtures() {
        let decoded = Decoded::from_file(&path, None).unwrap();
        assert!(decoded.damage.is_empty() && decoded.channels.len() == 1, "{path:?}: {:?}", decoded.damage);
    }
}

#[test]
fn truncated_file_is_reported() {
    let names = "clean.wav rf64.wav mac.aiff clean.flac song.mp3 stream.aac short-pages.ogg short-pages.opus \
                 short-clusters.webm browser.mp4 browser.webm short-fragments.mp4 streamed.flac";
    let is_unreported = |name: &&str| {
        let file = read_fixture(name);
        !Decoded::from_bytes(&file[..file.len() * 3 / 4], None)
            .is_ok_and(|decoded| decoded.damage.is_truncated)
    };
    assert_eq!(names.split(' ').filter(is_unreported).collect_vec(), [""; 0]);
}

#[test]
fn zeroed_end_is_reported_in_file_that_states_no_length() {
    for name in ["edited/no-xing.mp3", "stream.aac", "streamed.flac", "short-fragments.mp4"] {
        let mut file = read_fixture(name);
        let length = file.len();
        file[length * 2 / 3..].fill(0);
        assert!(decode_file(&file).damage.is_truncated, "{name}");
    }
    let padded = [read_fixture("stream.aac"), vec![0; 4_096]].concat();
    assert!(decode_file(&padded).damage.is_empty());
}

#[test]
fn overwritten_fragment_header_is_reported() {
    let mut file = read_fixture("short-fragments.mp4");
    let offset = file.windows(4).positions(|kind| kind == b"moof").nth(2).unwrap();
    file[offset - 4..offset + 4].fill(0);
    assert!(decode_file(&file).damage.is_truncated);
}

#[test]
fn corrupt_first_audio_page_is_gap() {
    let mut file = read_fixture("short-pages.opus");
    let duration = decode_bytes(&file).unwrap().duration_seconds();
    let offset = file.windows(4).positions(|signature| signature == b"OggS").nth(2).unwrap();
    file[offset + 40..offset + 60].fill(0);
    let decoded = decode_file(&file);
    assert_matches!(&decoded.damage.gaps[..], [gap] if gap.start == 0.0 && (gap.end - 0.1).abs() < 0.03);
    assert!((decoded.loudest().duration_seconds() - duration).abs() < 0.02);
}

#[test]
fn ogg_stream_that_was_captured_from_later_page_is_not_damaged() {
    let mut file = read_fixture("short-pages.opus");
    let offsets = file.windows(4).positions(|signature| signature == b"OggS").collect_vec();
    file.drain(offsets[2]..offsets[6]);
    assert_eq!(decode_file(&file).damage, Default::default());
}

#[test]
fn zeroed_bytes_become_a_gap_and_later_audio_keeps_its_times() {
    let mut failures = Vec::new();
    // ADTS has no length to check the estimate of the gap against.
    for (name, percent, max_shift) in [
        ("clean.flac", 50, 2),
        ("song.mp3", 30, 2),
        ("memo.m4a", 25, 2),
        ("short-pages.opus", 30, 2),
        ("short-pages.ogg", 60, 130),
        ("short-clusters.webm", 35, 16),
        ("stream.aac", 30, 480),
    ] {
        let mut file = read_fixture(name);
        let intact = decode_bytes(&file).unwrap();
        let (start, length) = (file.len() * percent / 100, file.len() / 16);
        file[start..start + length].fill(0);
        let decoded = decode_file(&file);
        let has_expected_end = |gap_end: f32| {
            let offset = ((gap_end + 0.07) * SAMPLE_RATE as f32) as usize;
            let after = decoded.loudest().samples.get(offset..offset + 1_600);
            after.is_some_and(|after| correlate_near(&intact.samples, after, offset, max_shift) > 0.8)
        };
        if decoded.damage.is_truncated
            || !decoded.damage.gaps.last().is_some_and(|gap| has_expected_end(gap.end))
        {
            failures.push(format!("{name}: {:?}", decoded.damage));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn unsupported_codec_is_named() {
    let mut three_gp = read_fixture("memo.m4a");
    let offset = three_gp.windows(4).rposition(|kind| kind == b"mp4a").unwrap();
    three_gp[offset..offset + 4].copy_from_slice(b"samr");
    let mut multitrack = read_fixture("browser.webm");
    let offset = multitrack.windows(8).position(|signature| signature == b"OpusHead").unwrap();
    multitrack[offset + 18] = 255;
    for (file, expected) in [
        (&b"#!AMR\n\x3c"[..], "AMR"),
        (b"#!AMR-WB\n\x44", "AMR-WB"),
        (&three_gp, "AMR"),
        (b"\x0b\x77\x1c\x40", "AC-3"),
        (b"RIFF\0\0\0\0AVI LIST", "AVI"),
        (&multitrack, "Opus with channel mapping family 255"),
    ] {
        let result = decode_bytes(file);
        assert_matches!(result, Err(DecodeError::Unsupported(name)) if name == expected);
    }
}

/// A 16 kHz WAV file in which the shorter channel is padded with silence.
pub fn encode_stereo(left: &[f32], right: &[f32]) -> Vec<u8> {
    let pad =
        |samples: &[f32]| samples.iter().copied().pad_using(left.len().max(right.len()), |_| 0.0).collect();
    encode_wav(SAMPLE_RATE, 32, hound::SampleFormat::Float, &[pad(left), pad(right)])
}

/// The sum of signals, each with its gain and its delay in samples.
pub fn mix_signals(signals: &[(&[f32], f32, usize)]) -> Vec<f32> {
    let mut mix = vec![0.0; signals.iter().map(|(samples, _, delay)| samples.len() + delay).max().unwrap()];
    for &(samples, gain, delay) in signals {
        mix[delay..].iter_mut().zip(samples).for_each(|(sum, sample)| *sum += gain * sample);
    }
    mix
}

/// The layouts of two speakers' voices on two channels for which the decoder keeps the wrong number of
/// channels.
pub fn find_misjudged_layouts(first: &Audio, second: &Audio) -> Vec<&'static str> {
    let (a, b) = (&first.samples[..], &second.samples[..]);
    let mut rng = SmallRng::seed_from_u64(1);
    let hiss = (0..a.len()).map(|_| rng.random_range(-0.003..0.003)).collect_vec();
    let echoes = (0..24).map(|index| {
        (a, 0.15 * (-0.88_f32).powi(index), 40 + rng.random_range(0..200) + 200 * index as usize)
    });
    let layouts = [
        ("inverted", 1, a.to_vec(), mix_signals(&[(a, -0.9, 0)])),
        ("dead", 1, a.to_vec(), hiss.clone()),
        ("distant microphone", 1, a.to_vec(), mix_signals(&[(a, 0.2, 150), (&hiss, 1.0, 0)])),
        ("reverberant microphone", 1, a.to_vec(), mix_signals(&echoes.collect_vec())),
        ("simultaneous", 2, a.to_vec(), mix_signals(&[(b, 0.25, 0)])),
        ("in turn", 2, a.to_vec(), mix_signals(&[(b, 0.25, a.len())])),
        (
            "simultaneous with crosstalk",
            2,
            mix_signals(&[(a, 1.0, 0), (b, 0.03, 30)]),
            mix_signals(&[(b, 0.25, 0), (a, 0.06, 30)]),
        ),
        (
            "in turn with crosstalk",
            2,
            mix_signals(&[(a, 1.0, 0), (b, 0.06, a.len())]),
            mix_signals(&[(b, 0.25, a.len()), (a, 0.2, 30)]),
        ),
    ];
    let misjudged = layouts.iter().filter(|(_, expected_count, left, right)| {
        decode_file(&encode_stereo(left, right)).channels.len() != *expected_count
    });
    misjudged.map(|layout| layout.0).collect()
}

#[test]
fn channel_is_kept_only_if_it_has_voice_of_its_own() {
    let example = accentor_engine::audio::decode_file(&get_project_path("assets/example.flac")).unwrap();
    let clean = decode_bytes(&read_fixture("clean.wav")).unwrap();
    assert_eq!(find_misjudged_layouts(&example, &clean), [""; 0]);
}

#[test]
fn requested_channel_must_exist_unless_file_is_mono() {
    let file = encode_stereo(&[0.5, -0.5], &[0.25, -0.25]);
    assert_eq!(Decoded::from_bytes(&file, Some(2)).unwrap().loudest().samples, [0.25, -0.25]);
    assert_matches!(
        Decoded::from_bytes(&file, Some(3)),
        Err(DecodeError::NoSuchChannel { number: 3, channel_count: 2 })
    );
    let mono = read_fixture("clean.wav");
    assert_eq!(Decoded::from_bytes(&mono, Some(2)).unwrap(), decode_file(&mono));
}
