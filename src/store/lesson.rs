//! Stores the lesson files and model readings that a learner has received.

use accentor_engine::audio::Audio;
use itertools::Itertools;
use rusqlite::{OptionalExtension, params};

use super::{LearnerId, Store, StoreError, Wav, column::row_id};

row_id!(LessonId);

#[derive(Clone, Debug, PartialEq)]
pub struct ReceivedLesson {
    pub id: LessonId,
    pub title: String,
    pub text: String,
}

impl Store {
    /// A lesson with the same title and text is replaced.
    pub fn save_lesson(
        &self,
        learner_id: LearnerId,
        title: &str,
        text: &str,
        file: &[u8],
    ) -> Result<(), StoreError> {
        let sql = "REPLACE INTO received_lessons (learner, title, text, file) VALUES (?, ?, ?, ?)";
        self.execute_required(sql, params![learner_id, title, text, file])
    }

    /// Sorted newest first.
    pub fn list_received_lessons(&self, learner_id: LearnerId) -> Result<Vec<ReceivedLesson>, StoreError> {
        self.with_connection(|db| {
            let sql = "SELECT id, title, text FROM received_lessons WHERE learner = ? ORDER BY id DESC";
            let mut query = db.prepare(sql)?;
            let lessons = query.query_map([learner_id], |row| {
                Ok(ReceivedLesson { id: row.get(0)?, title: row.get(1)?, text: row.get(2)? })
            });
            Ok(lessons?.try_collect()?)
        })
    }

    pub fn load_lesson_file(&self, id: LessonId) -> Result<Vec<u8>, StoreError> {
        self.with_connection(|db| {
            Ok(db.query_row("SELECT file FROM received_lessons WHERE id = ?", [id], |row| row.get(0))?)
        })
    }

    /// Also deletes the model reading, if no other lesson of the learner has the same text.
    pub fn delete_lesson(&self, id: LessonId) -> Result<(), StoreError> {
        self.with_transaction(|tx| {
            let sql = "DELETE FROM received_lessons WHERE id = ? RETURNING learner, text";
            let (learner_id, text): (LearnerId, String) = tx.query_row(sql, [id], |row| row.try_into())?;
            let sql = "DELETE FROM model_readings WHERE learner = ?1 AND text = ?2
                AND NOT EXISTS (SELECT 1 FROM received_lessons WHERE learner = ?1 AND text = ?2)";
            Ok(tx.execute(sql, params![learner_id, text]).map(drop)?)
        })
    }

    /// `None` deletes the model reading, so that TTS is used again.
    pub fn set_model_reading(
        &self,
        learner_id: LearnerId,
        text: &str,
        audio: Option<&Audio>,
    ) -> Result<(), StoreError> {
        match audio {
            Some(audio) => self.execute_required(
                "REPLACE INTO model_readings (learner, text, wav) VALUES (?, ?, ?)",
                params![learner_id, text, Wav(audio)],
            ),
            None => self.execute_required(
                "DELETE FROM model_readings WHERE learner = ? AND text = ?",
                params![learner_id, text],
            ),
        }
    }

    pub fn load_model_reading(&self, learner_id: LearnerId, text: &str) -> Result<Option<Audio>, StoreError> {
        self.with_connection(|db| {
            let sql = "SELECT wav FROM model_readings WHERE learner = ? AND text = ?";
            let wav = db.query_row(sql, params![learner_id, text], |row| row.get(0)).optional()?;
            Ok(wav.map(|Wav(audio)| audio))
        })
    }

    pub(super) fn list_model_reading_texts(&self, learner_id: LearnerId) -> Result<Vec<String>, StoreError> {
        self.with_connection(|db| {
            let mut query = db.prepare("SELECT text FROM model_readings WHERE learner = ?")?;
            Ok(query.query_map([learner_id], |row| row.get(0))?.try_collect()?)
        })
    }
}
