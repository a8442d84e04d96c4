//! Importing tables, directories, zips, lessons and hand-ins in the variants that users produce.

use std::{
    assert_matches, fs,
    io::{Cursor, Write},
    path::{Path, PathBuf},
};

use accentor::import::{HandIn, ImportError, Lesson, find_recordings};
use accentor_engine::{
    audio::{Audio, encode_wav},
    scoring::Settings,
    table::TableError,
    text::{Accent, Transcript, UserDictionary, parse_pronunciation},
    text_file::{FileError, read_text},
};
use itertools::Itertools;
use tempfile::{TempDir, tempdir};

pub fn make_audio() -> Audio {
    Audio { samples: [0.25, -0.25].repeat(400) }
}

pub fn write_file(directory: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = directory.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

pub fn build_zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Describes each imported recording as "student: text", or by its error message.
pub fn describe_imports(source: &Path) -> Vec<String> {
    let describe = |recording: accentor::import::RecordingSource| match recording.load_audio() {
        Ok(audio) => {
            assert_eq!(audio, make_audio());
            let text = recording.text.or(recording.offered_text);
            format!("{}: {}", recording.student.unwrap_or_default(), text.unwrap_or_default())
        }
        Err(error) => error.to_string(),
    };
    find_recordings(source).unwrap().into_iter().map(describe).collect()
}

#[test]
fn table_parses_identically_across_encodings_and_dialects() {
    let directory = tempdir().unwrap();
    write_file(&directory, "zoe/é.wav", encode_wav(&make_audio()));
    write_file(&directory, "b.wav", encode_wav(&make_audio()));
    let clean = "file,text,student\nzoe/é.wav,\"Yes, I do.\",Zoë\nb.wav,No; never.,Ben\n";
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    let tables: [&[u8]; 8] = [
        clean.as_bytes(),
        &utf16,
        "\u{feff}File;TEXT;Student\r\nzoe\\é.wav;Yes, I do.;Zoë\r\nb.wav;\"No; never.\";Ben\r\n;;\r\n".as_bytes(),
        "sep=,\nClass 7B file list,,\n,,\n Student , File name ,Text,Age\n\nZoë, ZOE/e\u{301}.WAV ,\"Yes, I do.\",9\nBen,b.wav,No; never.".as_bytes(),
        "file\ttext\tstudent\rzoe/é.wav\tYes, I do.\tZoë\r.\\b.wav\tNo; never.\tBen".as_bytes(),
        "file,text,student,,\nC:\\Users\\T\\7B\\zoe\\é.wav,\"Yes, I do.\",Zoë,,\n\"b.wav\",\"No; never.\",\"Ben\",,\n".as_bytes(),
        "```\nfile,text,student\n---,---,---\nzoe/é.wav,\"Yes, I do.\",Zoë\nb.wav,No; never.,Ben\nTotal,,2\n```".as_bytes(),
        "Audio\nfile,text,student\nzoe/é.wav,\"Yes, I do.\",Zoë\nfile,text,student\nb.wav,No; never.,Ben\n".as_bytes(),
    ];
    for table in tables {
        let descriptions = describe_imports(&write_file(&directory, "table.csv", table));
        assert_eq!(
            descriptions,
            ["Zoë: Yes, I do.", "Ben: No; never."],
            "{}",
            String::from_utf8_lossy(table)
        );
    }
    // macOS stores names in NFD, which must also match in an absolute path.
    let table = format!("file,text,student\n{}/zoe/e\u{301}.wav,Yes.,Zoë", directory.path().display());
    assert_eq!(describe_imports(&write_file(&directory, "table.csv", table.as_bytes())), ["Zoë: Yes."]);
}

#[test]
fn invalid_row_reports_error_and_other_rows_are_imported() {
    let directory = tempdir().unwrap();
    write_file(&directory, "a.wav", encode_wav(&make_audio()));
    let table = "file,text\na.wav,Yes, I do.\n,Hello\ngone.wav,Hello\na.wav,\"Two\nlines, \"\"quoted\"\"\"\n";
    let descriptions = describe_imports(&write_file(&directory, "table.csv", table));
    assert!(descriptions[0].starts_with("Line 2 has more cells than the header"), "{descriptions:?}");
    assert_eq!(descriptions[1], "Line 3 names no file.");
    assert!(descriptions[2].starts_with("The file cannot be read"));
    assert_eq!(descriptions[3], "a: Two\nlines, \"quoted\"");
}

#[test]
fn missing_student_column_is_inferred_from_paths() {
    let directory = tempdir().unwrap();
    let get_students = |table: &str| {
        let rows = find_recordings(&write_file(&directory, "table.csv", table)).unwrap();
        rows.into_iter().map(|row| row.student.unwrap_or_default()).collect_vec()
    };
    assert_eq!(get_students("text,file\nTotal,ana.wav\nTotal,"), ["ana"]);
    assert_eq!(get_students("file\nclips/ana.wav\nclips/ben.wav"), ["ana", "ben"]);
    assert_eq!(get_students("file\n7B/ana/1.wav\n7B/ana/2.wav\n7B/ben/1.wav"), ["ana", "ana", "ben"]);
}

#[test]
fn rejects_ambiguous_table() {
    let directory = tempdir().unwrap();
    let get_error = |table: &[u8]| find_recordings(&write_file(&directory, "table.csv", table)).unwrap_err();
    assert_matches!(
        get_error(b"a.wav,Hello\n"),
        ImportError::Table(TableError::MissingHeader { column: "file", .. })
    );
    assert_matches!(get_error(b"file,text\n"), ImportError::NoRecordings(_));
    assert_matches!(
        get_error(b"file,text,Text\na,b,c\n"),
        ImportError::Table(TableError::DuplicateColumn { column: "text", .. })
    );
    assert_matches!(
        get_error(b"file,student\na.wav,Zo\xeb\n"),
        ImportError::Table(TableError::File(FileError::InvalidEncoding(_)))
    );
    for unclosed_quote in ["a.wav\t\"Stop\nb.wav\tGo\n", "a.wav\t\"Stop\nb.wav\t\"Go\" he said\n"] {
        assert_matches!(
            get_error(format!("file\ttext\n{unclosed_quote}").as_bytes()),
            ImportError::Table(TableError::UnterminatedQuote { line: 2, .. })
        );
    }
}

#[test]
fn text_file_with_bom_and_crlf_is_normalised() {
    let directory = tempdir().unwrap();
    let utf16 = "\u{feff}Café\r\nnoir".encode_utf16().flat_map(u16::to_be_bytes).collect_vec();
    for bytes in ["\u{feff}Café\r\nnoir".as_bytes(), &utf16] {
        assert_eq!(read_text(&write_file(&directory, "text.txt", bytes)).unwrap(), "Café\nnoir");
    }
}

#[test]
fn directory_lists_recordings_in_order_and_skips_other_files() {
    let directory = tempdir().unwrap();
    for name in ["ben.mp3", "ana/2", "ana/1.wav", ".DS_Store", "._ben.mp3", "Thumbs.db", "notes.docx"] {
        write_file(&directory, name, encode_wav(&make_audio()));
    }
    write_file(&directory, "ben.txt", "Hello.\n");
    write_file(&directory, "cy.m4a", "");
    assert_eq!(describe_imports(directory.path()), ["ana: ", "ana: ", "ben: Hello.", "The file is empty."]);
}

#[test]
fn zip_is_read_without_extracting_to_disk() {
    let (directory, wav) = (tempdir().unwrap(), encode_wav(&make_audio()));
    let hand_in = HandIn {
        student: "Dee".into(),
        lesson_title: "One".into(),
        text: "Hi.".into(),
        audio: make_audio(),
        damage: Default::default(),
    };
    let other_directory = tempdir().unwrap();
    hand_in.save(&other_directory.path().join("h")).unwrap();
    let zip = build_zip(&[
        ("../../Ana.wav", &wav),
        ("Ben Ito_77_assignsubmission_file/Recording.m4a", &wav),
        ("__MACOSX/._Ana.wav", b"junk"),
        ("cy\\take 1.wav", &wav),
        ("renamed.dat", &fs::read(other_directory.path().join("h")).unwrap()),
        ("z.zip", b"PK"),
    ]);
    let descriptions = describe_imports(&write_file(&directory, "inner/deep/class.zip", zip));
    assert_eq!(descriptions[..4], ["Ana: ", "Ben Ito: ", "cy: ", "Dee: Hi."]);
    assert!(descriptions[4].contains("This is a zip"));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[test]
fn zip_root_directory_is_not_a_student_name() {
    let (directory, wav) = (tempdir().unwrap(), encode_wav(&make_audio()));
    let zip = build_zip(&[("7B/ana.wav", &wav), ("7B/ben.wav", &wav)]);
    assert_eq!(describe_imports(&write_file(&directory, "class.zip", zip)), ["ana: ", "ben: "]);
}

#[test]
fn unnamed_file_uses_directory_name_only_without_named_siblings() {
    let (directory, wav) = (tempdir().unwrap(), encode_wav(&make_audio()));
    for name in ["Ana/New Recording.m4a", "Week 3/PTT-20270102-WA0003.opus", "Week 3/ben.wav"] {
        write_file(&directory, name, &wav);
    }
    assert_eq!(describe_imports(&directory.path().join("Ana")), ["Ana: "]);
    assert_eq!(describe_imports(&directory.path().join("Week 3")), [": ", "ben: "]);
    let zip = build_zip(&[("7B/Voice 001.m4a", &wav), ("7B/ben.wav", &wav)]);
    assert_eq!(describe_imports(&write_file(&directory, "class.zip", zip)), [": ", "ben: "]);
}

#[test]
fn rejects_oversized_zip_and_understated_entry_size() {
    let directory = tempdir().unwrap();
    let write_zip_with_declared_size = |size: u32| {
        let mut zip = build_zip(&[("ana.wav", &[0; 100_000])]);
        let central_directory_offset = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        zip[central_directory_offset + 24..central_directory_offset + 28]
            .copy_from_slice(&size.to_le_bytes());
        write_file(&directory, "class.zip", zip)
    };
    assert_matches!(
        find_recordings(&write_zip_with_declared_size(3 << 30)),
        Err(ImportError::ZipTooLarge(_))
    );
    assert!(describe_imports(&write_zip_with_declared_size(100))[0].contains("cannot be unpacked"));
    assert_matches!(
        find_recordings(&write_file(&directory, "class.zip", "junk")),
        Err(ImportError::Zip { .. })
    );
}

#[test]
fn decodes_zip_entry_above_in_memory_limit() {
    // 40 MiB of padding precede the samples, so a prefix of the entry is not enough.
    let (central_directory_offset, wav) = (tempdir().unwrap(), encode_wav(&make_audio()));
    let padding = vec![0; 40 << 20];
    let mut padded =
        [&wav[..36], b"JUNK", &(padding.len() as u32).to_le_bytes(), &padding, &wav[36..]].concat();
    let riff_size = padded.len() as u32 - 8;
    padded[4..8].copy_from_slice(&riff_size.to_le_bytes());
    let zip = build_zip(&[("ana.wav", &padded), ("ben.wav", &padding)]);
    let outcomes = describe_imports(&write_file(&central_directory_offset, "class.zip", zip));
    assert_eq!(outcomes[0], "ana: ");
    assert!(outcomes[1].contains("not a kind of recording"), "{outcomes:?}");
}

#[test]
fn lesson_round_trips_and_invalid_files_are_rejected() {
    let mut dictionary = UserDictionary::default();
    dictionary.set("Siobhán", vec![parse_pronunciation("SH IH0 V AO1 N").unwrap()]);
    let settings = Settings { accent: Accent::British, ..Settings::default() };
    let lesson = Lesson {
        title: "<1>".into(),
        text: "Hi, Siobhan.".into(),
        settings,
        dictionary,
        model_reading: Some(make_audio()),
    };
    let file = String::from_utf8(lesson.to_bytes()).unwrap();
    assert_eq!(Lesson::from_bytes(file.as_bytes()).unwrap(), lesson);
    assert_matches!(HandIn::from_bytes(file.as_bytes()), Err(ImportError::InvalidFormat("hand-in")));
    assert_matches!(Lesson::from_bytes(&file.as_bytes()[..200]), Err(ImportError::InvalidFormat("lesson")));
    let newer = file.replace("\"format\":1", "\"format\":2");
    assert_matches!(Lesson::from_bytes(newer.as_bytes()), Err(ImportError::UnsupportedVersion(_)));
}

#[test]
fn format_version_1_files_still_open() {
    let lesson = r#"{"accentor":"lesson","format":1,"contents":{"title":"One","text":"Hi, Bo.",
        "settings":{"accent":"british","strictness":"gentle"},"dictionary":{"bo":["B UW1"]},"model_reading":null}}"#;
    assert_eq!(Lesson::from_bytes(lesson.as_bytes()).unwrap().dictionary.words().collect_vec(), ["bo"]);
    let hand_in = r#"{"accentor":"hand-in","format":1,"contents":{"student":"Ana","lesson_title":"One","text":"Hi.",
        "audio":"UklGRigAAABXQVZFZm10IBAAAAABAAEAgD4AAAB9AAACABAAZGF0YQQAAAAAIADg"}}"#;
    assert_eq!(HandIn::from_bytes(hand_in.as_bytes()).unwrap().audio.samples, [0.25, -0.25]);
}

#[test]
fn user_dictionary_persists_and_overrides_lexicon_but_not_braces() {
    let directory = tempdir().unwrap();
    write_file(
        &directory,
        "pronunciations.json",
        concat!("\u{feff}", r#"{"format":1,"words":{"read":["R EH1 D"]}}"#),
    );
    UserDictionary::update(directory.path(), |user_dictionary| {
        user_dictionary.set("Zoë", vec![parse_pronunciation("Z OW1").unwrap()])
    })
    .unwrap();
    let user_dictionary = UserDictionary::load(directory.path()).unwrap();
    let transcript =
        Transcript::parse_with_dictionary("ZOE read read{R IY D}", Accent::American, &user_dictionary)
            .unwrap();
    let pronunciations = transcript
        .iter_primary_words()
        .map(|word| word.pronunciations.iter().flatten().join(" "))
        .collect_vec();
    assert_eq!(pronunciations, ["Z OW1", "R EH1 D", "R IY D"]);

    for invalid in ["{\"format\":2,\"words\":{}}", "{\"form"] {
        let path = write_file(&directory, "pronunciations.json", invalid);
        assert!(UserDictionary::update(directory.path(), |_| {}).is_err());
        assert_eq!(fs::read_to_string(path).unwrap(), invalid);
    }
}
