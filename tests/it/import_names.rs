//! Letter case and encodings of file names, in directories and zips.

use std::path::PathBuf;

use accentor::import::{describe_garbled_names, find_recordings};
use accentor_engine::audio::encode_wav;
use tempfile::{TempDir, tempdir};

use crate::import::{build_zip, describe_imports, make_audio, write_file};

const LI_HUA_GBK: &[u8] = b"\xc0\xee\xbb\xaa.wav";
/// 郑伟 in GBK, which is also valid UTF-8.
const ZHENG_WEI_GBK: &[u8] = b"\xd6\xa3\xce\xb0.wav";

fn compute_crc32(bytes: &[u8]) -> u32 {
    let shift_bit = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift_bit))
}

/// Writes a zip without UTF-8 flags, which the zip library cannot. Each entry is (raw name, Unicode Path
/// field).
pub fn write_legacy_zip(directory: &TempDir, entries: &[(&[u8], Option<&str>)]) -> PathBuf {
    let wav = encode_wav(&make_audio());
    let to_u16 = |value: usize| (value as u16).to_le_bytes();
    let to_u32 = |value: usize| (value as u32).to_le_bytes();
    let (mut local, mut central) = (Vec::new(), Vec::new());
    for &(name, unicode_name) in entries {
        let extra = unicode_name.map_or(Vec::new(), |unicode| {
            [
                b"up",
                &to_u16(5 + unicode.len())[..],
                &[1],
                &compute_crc32(name).to_le_bytes(),
                unicode.as_bytes(),
            ]
            .concat()
        });
        let header = [
            &[20, 0, 0, 0, 0, 0, 0, 0, 33, 0][..],
            &compute_crc32(&wav).to_le_bytes(),
            &to_u32(wav.len()),
            &to_u32(wav.len()),
            &to_u16(name.len()),
            &to_u16(extra.len()),
        ]
        .concat();
        central.extend(
            [b"PK\x01\x02\x14\0", &header[..], &[0; 10], &to_u32(local.len()), name, &extra].concat(),
        );
        local.extend([b"PK\x03\x04", &header[..], name, &extra, &wav].concat());
    }
    let entry_count = to_u16(entries.len());
    let end = [
        &b"PK\x05\x06\0\0\0\0"[..],
        &entry_count,
        &entry_count,
        &to_u32(central.len()),
        &to_u32(local.len()),
        &[0; 2],
    ]
    .concat();
    write_file(directory, "class.zip", [local, central, end].concat())
}

#[test]
fn matches_text_files_in_any_letter_case() {
    let (directory, wav) = (tempdir().unwrap(), encode_wav(&make_audio()));
    let files: [(&str, &[u8]); 10] = [
        ("C.WAV", &wav),
        ("C.TXT", b"One.\r\n"),
        ("ben.wav", &wav),
        ("BEN.Lab", b"Two."),
        ("cy/a.wav", &wav),
        ("cy/a.LAB", b"Lower precedence."),
        ("cy/a.Txt", b"Three."),
        ("dee/a.wav", &wav),
        ("zoé.wav", &wav),
        ("ZOE\u{301}.txt", b"Four."),
    ];
    for (name, bytes) in files {
        write_file(&directory, &format!("class/{name}"), bytes);
    }
    for source in [directory.path().join("class"), write_file(&directory, "CLASS.ZIP", build_zip(&files))] {
        assert_eq!(describe_imports(&source), ["C: One.", "ben: Two.", "cy: Three.", "dee: ", "zoé: Four."]);
    }
    assert_eq!(describe_imports(&directory.path().join("class/C.WAV")), ["C: One."]);
}

#[test]
fn prefers_text_file_with_exact_stem() {
    let (directory, wav) = (tempdir().unwrap(), encode_wav(&make_audio()));
    let zip = build_zip(&[("Al.wav", &wav), ("Al.txt", b"One."), ("al.wav", &wav), ("al.txt", b"Two.")]);
    assert_eq!(describe_imports(&write_file(&directory, "class.zip", zip)), ["Al: One.", "al: Two."]);
}

#[test]
fn uses_unicode_path_field_and_unflagged_utf8() {
    let directory = tempdir().unwrap();
    let zip = write_legacy_zip(&directory, &[(LI_HUA_GBK, Some("李华.wav")), ("Zoë.wav".as_bytes(), None)]);
    assert_eq!(describe_imports(&zip), ["Zoë: ", "李华: "]);
    assert_eq!(describe_garbled_names(&find_recordings(&zip).unwrap()), None);
}

#[test]
fn makes_no_student_from_legacy_name_that_is_valid_utf8_by_chance() {
    let directory = tempdir().unwrap();
    let recordings = find_recordings(&write_legacy_zip(&directory, &[(ZHENG_WEI_GBK, None)])).unwrap();
    assert!(describe_garbled_names(&recordings).is_some());
    assert!(recordings[0].student.as_deref().is_none_or(str::is_ascii), "{recordings:?}");
    for name in ["Żółć", "Наталья", "Ελένη", "محمد", "שרה", "Nguyễn Đức"] {
        let zip = write_legacy_zip(&directory, &[(format!("{name}.wav").as_bytes(), None)]);
        assert_eq!(describe_imports(&zip), [format!("{name}: ")]);
    }
}

#[test]
fn makes_no_student_from_legacy_encoded_name() {
    let directory = tempdir().unwrap();
    let zip = write_legacy_zip(
        &directory,
        &[
            (LI_HUA_GBK, None),
            (ZHENG_WEI_GBK, None),
            (b"S\x9bren/a.wav", None),
            (b"Ana/grabaci\xa2n.wav", None),
            (b"Jo\xc6o.wav", Some("João.wav")),
        ],
    );
    assert_eq!(describe_imports(&zip), ["Ana: ", "João: ", ": ", ": ", ": "]);
    let warning = describe_garbled_names(&find_recordings(&zip).unwrap()).unwrap();
    assert!(warning.starts_with("3 file names are not in Unicode"), "{warning}");

    // The name of the zip is no substitute: it would merge the students.
    assert_eq!(
        describe_imports(&write_legacy_zip(&directory, &[(LI_HUA_GBK, None), (ZHENG_WEI_GBK, None)])),
        [": ", ": "]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn makes_no_student_from_non_unicode_name_on_disk() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let directory = tempdir().unwrap();
    std::fs::write(directory.path().join(OsStr::from_bytes(LI_HUA_GBK)), encode_wav(&make_audio())).unwrap();
    let recordings = find_recordings(directory.path()).unwrap();
    assert_eq!(recordings[0].student, None);
    assert!(describe_garbled_names(&recordings).is_some());
}
