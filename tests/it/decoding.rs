//! Audio decoding: every supported container, codec and sample format yields the same signal.

use std::{assert_matches, fs, io::Cursor, path::PathBuf};

use accentor_engine::audio::{Audio, DecodeError, decode_bytes, decode_file, resample};
use hound::{SampleFormat, WavSpec, WavWriter};
use proptest::{prelude::*, test_runner::RngSeed};

fn get_fixture_directory() -> PathBuf {
    crate::get_project_path("tests/data/formats")
}

pub fn list_fixtures() -> Vec<PathBuf> {
    let paths = fs::read_dir(get_fixture_directory()).unwrap().map(|entry| entry.unwrap().path());
    itertools::sorted(paths.filter(|path| path.is_file() && !path.ends_with("make.sh"))).collect()
}

fn load_reference() -> Audio {
    decode_file(&get_fixture_directory().join("clean.wav")).unwrap()
}

/// Returns the peak absolute normalised cross-correlation over the delays that encoders add.
fn compute_correlation(audio: &Audio, reference: &Audio) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(x, y)| x * y).sum::<f32>();
    let norm = (dot(&audio.samples, &audio.samples) * dot(&reference.samples, &reference.samples)).sqrt();
    (0..1_200).map(|delay| dot(&audio.samples[delay..], &reference.samples).abs() / norm).fold(0.0, f32::max)
}

pub fn encode_wav(sample_rate: u32, bits: u16, format: SampleFormat, channels: &[Vec<f32>]) -> Vec<u8> {
    let spec = WavSpec {
        channels: channels.len() as u16,
        sample_rate,
        bits_per_sample: bits,
        sample_format: format,
    };
    let mut file = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut file, spec).unwrap();
    for sample in (0..channels[0].len()).flat_map(|frame| channels.iter().map(move |channel| channel[frame]))
    {
        match format {
            SampleFormat::Float => writer.write_sample(sample).unwrap(),
            SampleFormat::Int => {
                writer.write_sample((sample * 2f32.powi(i32::from(bits) - 1)).round() as i32).unwrap()
            }
        }
    }
    writer.finalize().unwrap();
    file.into_inner()
}

#[test]
fn all_containers_and_codecs_decode_to_same_signal_without_file_name() {
    let reference = load_reference();
    assert!(list_fixtures().len() >= 15);
    for path in list_fixtures() {
        let audio =
            decode_bytes(&fs::read(&path).unwrap()).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        assert!(
            (audio.duration_seconds() - reference.duration_seconds()).abs() < 0.15,
            "{path:?}: {}",
            audio.duration_seconds()
        );
        assert!(
            compute_correlation(&audio, &reference) > 0.9,
            "{path:?}: {}",
            compute_correlation(&audio, &reference)
        );
    }
}

#[test]
fn all_sample_rates_and_bit_depths_decode_to_same_signal() {
    let reference = load_reference();
    let int = SampleFormat::Int;
    for (sample_rate, bits, format) in [
        (8_000, 16, int),
        (22_050, 8, int),
        (44_100, 24, int),
        (96_000, 32, int),
        (48_000, 32, SampleFormat::Float),
    ] {
        let audio = decode_bytes(&encode_wav(
            sample_rate,
            bits,
            format,
            &[resample(&reference.samples, 16_000, sample_rate)],
        ))
        .unwrap();
        assert!(compute_correlation(&audio, &reference) > 0.97, "{sample_rate} Hz, {bits} bits");
    }
}

#[test]
fn corrects_dead_channel_inverted_channel_dc_offset_and_scale() {
    let reference = load_reference();
    let map_samples = |transform: fn(f32) -> f32| {
        reference.samples.iter().map(|&sample| transform(sample)).collect::<Vec<_>>()
    };
    let mut with_nan = map_samples(|x| x);
    with_nan[0] = f32::NAN;
    for channels in [
        vec![map_samples(|_| 0.4), map_samples(|x| x)],
        vec![map_samples(|x| x), map_samples(|x| -x)],
        vec![map_samples(|x| x + 0.2)],
        vec![map_samples(|x| x * 32_768.0)],
        vec![with_nan],
    ] {
        let audio = decode_bytes(&encode_wav(16_000, 32, SampleFormat::Float, &channels)).unwrap();
        assert!(compute_correlation(&audio, &reference) > 0.999);
        assert!(audio.samples.iter().all(|sample| sample.abs() <= 1.0));
    }
}

#[test]
fn wav_with_unset_length_is_read_to_eof() {
    let file = fs::read(get_fixture_directory().join("clean.wav")).unwrap();
    for (riff_size, data_size) in [(0, 0), (36, 0), (u32::MAX, u32::MAX), (0x7fff_f024, 0x7fff_f000)] {
        let mut file = file.clone();
        file[4..8].copy_from_slice(&u32::to_le_bytes(riff_size));
        file[40..44].copy_from_slice(&u32::to_le_bytes(data_size));
        assert_eq!(decode_bytes(&file).unwrap(), load_reference());
    }
}

#[test]
fn truncated_file_decodes_available_samples() {
    for name in
        ["clean.wav", "clean.flac", "song.mp3", "browser.webm", "browser.mp4", "mac.aiff", "stream.aac"]
    {
        let file = fs::read(get_fixture_directory().join(name)).unwrap();
        let audio =
            decode_bytes(&file[..file.len() * 9 / 10]).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(audio.duration_seconds() > 0.4 * load_reference().duration_seconds(), "{name}");
    }
}

#[test]
fn undecodable_input_returns_specific_error() {
    assert_matches!(
        decode_file(&get_fixture_directory().join("absent.wav")),
        Err(DecodeError::Unreadable(_))
    );
    assert_matches!(decode_bytes(b""), Err(DecodeError::Empty));
    assert_matches!(decode_bytes(b"Dear teacher, here is my homework."), Err(DecodeError::NotAudio));
    assert_matches!(
        decode_bytes(&encode_wav(16_000, 16, SampleFormat::Int, &[vec![]])),
        Err(DecodeError::NoSound)
    );
    let memo = fs::read(get_fixture_directory().join("memo.m4a")).unwrap();
    assert_matches!(decode_bytes(&memo[..memo.len() / 2]), Err(DecodeError::Damaged(_)));
    let too_long = encode_wav(4_000, 8, SampleFormat::Int, &[vec![0.0; 4_000 * 31 * 60]]);
    assert_matches!(decode_bytes(&too_long), Err(DecodeError::TooLong));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn corrupt_file_yields_finite_samples_or_error(
        path in prop::sample::select(list_fixtures()),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..20),
    ) {
        let mut file = fs::read(path).unwrap();
        changes.into_iter().for_each(|(index, byte)| *index.get_mut(&mut file) = byte);
        if let Ok(audio) = decode_bytes(&file) {
            prop_assert!(!audio.samples.is_empty() && audio.samples.iter().all(|sample| sample.is_finite()));
        }
    }
}
