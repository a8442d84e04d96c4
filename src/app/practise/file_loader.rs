//! Opens text, audio and lesson files for the Practise screen.

use std::{fs, path::PathBuf, sync::Arc};

use accentor_engine::{audio::Decoded, text::Transcript, text_file::read_text};

use crate::{
    app::{
        course::{Course, CourseKind},
        job::Job,
        learner::ActiveLearner,
        services::Services,
    },
    import::{HandIn, Lesson},
    store::{LEARNER_EXTENSION, LessonId},
};

pub enum OpenedFile {
    Text(String),
    /// The file name and the decoded audio.
    Recording(String, Decoded),
    Lesson(Course),
}

/// The use of an opened recording.
pub enum FilePurpose {
    /// A reading of the exercise on screen.
    Reading,
    ModelReading(Course),
    /// Free speech that is still to be transcribed.
    Answer,
    /// Free speech whose transcript the learner has confirmed.
    ConfirmedAnswer(Arc<Transcript>),
}

/// Opens a recording, a text or a lesson. Shows a file dialog if `path` is `None`.
pub fn open_file(
    job: &mut Job<OpenedFile>,
    path: Option<PathBuf>,
    services: &Services,
    user: &ActiveLearner,
) {
    let (file_dialogs, store, learner) =
        (services.file_dialogs.clone(), services.store.clone(), user.learner.id);
    job.start(&services.ctx, move |progress| {
        let path = path
            .map_or_else(|| file_dialogs.pick_file("Open a recording, a text or a lesson", progress), Ok)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let format_error = |error: &dyn std::fmt::Display| format!("{name} could not be opened. {error}");
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match extension.as_str() {
            "txt" => OpenedFile::Text(read_text(&path).map_err(|error| format_error(&error))?),
            LEARNER_EXTENSION => {
                return Err("To import a learner, click your name, then Import a learner.".into());
            }
            HandIn::EXTENSION => {
                return Err("This is handed-in work. A teacher opens it on the Class screen.".into());
            }
            Lesson::EXTENSION => {
                let lesson = Lesson::open(&path).map_err(|error| format_error(&error))?;
                store.save_lesson(learner, &lesson.title, &lesson.text, &fs::read(&path)?)?;
                if let Some(reading) = &lesson.model_reading {
                    store.set_model_reading(learner, &lesson.text, Some(reading))?;
                }
                OpenedFile::Lesson(lesson_to_course(lesson))
            }
            _ => {
                let decoded = Decoded::from_file(&path, None).map_err(|error| format_error(&error))?;
                OpenedFile::Recording(name, decoded)
            }
        })
    });
}

pub fn open_saved_lesson(job: &mut Job<OpenedFile>, id: LessonId, services: &Services) {
    let store = services.store.clone();
    job.start(&services.ctx, move |_| {
        Ok(OpenedFile::Lesson(lesson_to_course(Lesson::from_bytes(&store.load_lesson_file(id)?)?)))
    });
}

fn lesson_to_course(lesson: Lesson) -> Course {
    Course::new(lesson.title, [lesson.text], CourseKind::Assigned(lesson.settings, lesson.dictionary))
}
