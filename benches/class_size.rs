//! CPU time and peak memory of all class operations except scoring, for 30 and 300 students. Linux only.
//!
//! Every student submits the same TTS reading of one passage, in a zip with Moodle's layout.
//! Run it with `cargo bench --bench class_size`.

mod memory;

use std::{
    env,
    fs::{self, File},
    io::Write,
    path::Path,
    process::Command,
};

use accentor::{
    app::job::BoxError,
    coach::get_material,
    import::{find_recordings, parse_class_list},
    report::{self, RecordingExportKind},
    review::{ClassOverview, ScoredRecording},
    store::Store,
};
use accentor_engine::{
    audio::{Audio, decode_wav, encode_wav},
    scoring::{Assessment, AssessmentRequest, Assessor, Settings, Strictness, assess, fixtures::StubScorer},
    setup::Progress,
    text::{Accent, Transcript, UserDictionary, iter_dictionary},
    tts::{LengthScale, Synthesizer},
};
use itertools::Itertools;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// Summed over all threads, with a resolution of 10 ms.
fn read_cpu_milliseconds() -> Result<u64, BoxError> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let ticks = stat.split(' ').skip(13).take(2).map(str::parse::<u64>);
    Ok(10 * ticks.sum::<Result<u64, _>>()?)
}

fn measure_step<T>(step: &str, operation: impl FnOnce() -> Result<T, BoxError>) -> Result<T, BoxError> {
    // Resets VmHWM, the peak resident set size.
    fs::write("/proc/self/clear_refs", "5")?;
    let before = read_cpu_milliseconds()?;
    let result = operation()?;
    println!(
        "{step:<24}{:>8} ms{:>8.0} MB",
        read_cpu_milliseconds()? - before,
        memory::read_megabytes("VmHWM")
    );
    Ok(result)
}

fn write_zip(path: &Path, names: &[(&str, &str)], audio: &Audio) -> Result<(), BoxError> {
    let (mut zip, wav) = (ZipWriter::new(File::create(path)?), encode_wav(audio));
    for (participant_number, (first, last)) in (100..).zip(names) {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(format!("{last} {first}_{participant_number}_assignsubmission_file/a.wav"), options)?;
        zip.write_all(&wav)?;
    }
    Ok(zip.finish().map(drop)?)
}

fn run_benchmark(student_count: usize, audio: &Audio, result: &Assessment) -> Result<(), BoxError> {
    println!("\n{student_count} students, {:.0} s each", audio.duration_seconds());
    let (root, progress) = (tempfile::tempdir()?, Progress::default());
    let words =
        iter_dictionary().map(|(word, _)| word).filter(|word| word.bytes().all(|b| b.is_ascii_lowercase()));
    let names = words.step_by(150).tuples().take(student_count).collect_vec();
    let rows = names.iter().map(|(first, last)| format!("{first};{last};7B")).join("\n");
    let (zip, store) = (root.path().join("class.zip"), Store::open(&root.path().join("store"))?);
    write_zip(&zip, &names, audio)?;

    let list = format!("First name;Surname;Group\n{rows}");
    let class = measure_step("Class list", || Ok(store.add_class("7B", &parse_class_list(&list))?))?;
    let assignment = store.add_assignment(class, "One", &result.text, Settings::default())?;
    measure_step("Listing and matching", || {
        Ok(store.queue_submissions(assignment, &find_recordings(&zip)?)?)
    })?;
    measure_step("Copying", || Ok(store.copy_queued_submissions(&progress)?))?;
    store.score_pending_submissions(
        &StubScorer::new("", |_, _| Ok(result.clone())),
        &UserDictionary::default(),
        &progress,
    )?;
    let submissions = measure_step("Opening the class", || Ok(store.load_class(class)?))?.submissions;
    if submissions.len() != student_count {
        return Err(format!("{} submissions for {student_count} students", submissions.len()).into());
    }

    let iter_recordings = || submissions.iter().map(|submission| store.load_scored_recording(submission.id));
    let load_all = || iter_recordings().collect::<Result<Vec<ScoredRecording>, _>>();
    let save = |bytes: &[u8]| Ok(report::save_file(&root.path().join("export"), bytes)?);
    measure_step("At a glance", || Ok(ClassOverview::from_results(&load_all()?)))?;
    measure_step("CSV", || save(&report::render_csv(&load_all()?, &[])))?;
    measure_step("Class report", || {
        save(report::render_class_page("One", "7B", &load_all()?, &[]).as_bytes())
    })?;
    measure_step("JSON", || save(report::to_json_array(&load_all()?).as_bytes()))?;
    for (step, kind) in
        [("Students' reports", RecordingExportKind::Report), ("TextGrids", RecordingExportKind::TextGrid)]
    {
        let directory = tempfile::tempdir()?;
        measure_step(step, || {
            submissions.iter().zip(iter_recordings()).try_for_each(|(submission, reading)| {
                let audio = store.load_submission_audio(submission.id)?;
                Ok(report::write_recording_export(
                    kind,
                    directory.path(),
                    "One",
                    &reading?,
                    audio.as_ref(),
                    &Default::default(),
                )?)
            })
        })?;
    }
    Ok(())
}

/// Each size runs in a separate process, so that the synthesizer and the scorer do not count towards memory.
fn main() -> Result<(), BoxError> {
    if let Some((_, student_count, directory)) = env::args().collect_tuple() {
        let [wav, result] = ["sound", "result"].map(|name| fs::read(Path::new(&directory).join(name)));
        return run_benchmark(
            student_count.parse()?,
            &decode_wav(&wav?)?,
            &serde_json::from_slice(&result?)?,
        );
    }
    let (transcript, progress) =
        (Transcript::parse(get_material().passages[0].text, Accent::American)?, Progress::default());
    let audio = Synthesizer::load(&progress)?.synthesize_transcript(&transcript, LengthScale::NORMAL)?;
    let result = assess(
        &Assessor::load(&progress, 1)?,
        &audio,
        &AssessmentRequest::for_transcript(transcript, Strictness::Normal),
    )?
    .assessment;
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("sound"), encode_wav(&audio))?;
    fs::write(directory.path().join("result"), serde_json::to_vec(&result)?)?;
    for student_count in ["30", "300"] {
        if !Command::new(env::current_exe()?).arg(student_count).arg(directory.path()).status()?.success() {
            return Err(format!("the run with {student_count} students failed").into());
        }
    }
    Ok(())
}
