//! Stores a learner's attempts.

use accentor_engine::{
    audio::Audio,
    scoring::{Assessment, Grade, Settings},
    text::Phone,
};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params, types::FromSqlError};
use serde::{Deserialize, Serialize};

use super::{Json, LearnerId, Store, StoreError, Wav, column::row_id, deferred::DeferredWrite};

row_id!(AttemptId);

/// What a score depends on besides the recording. Scores are comparable only under equal conditions.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ScoringConditions {
    pub model_version: String,
    pub settings: Settings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub made_at: Timestamp,
    pub conditions: ScoringConditions,
    pub assessment: Assessment,
    #[serde(deserialize_with = "super::deferred::deserialize_exact_audio")]
    pub audio: Audio,
}

/// The fields of an attempt that lists and trends need, small enough to keep a whole history in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct AttemptSummary {
    pub id: AttemptId,
    pub made_at: Timestamp,
    pub text: String,
    pub conditions: ScoringConditions,
    pub score: f32,
    pub phones: Vec<PhoneSummary>,
}

/// One phone's counts and mean score in one attempt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhoneSummary {
    pub phone: Phone,
    pub count: u8,
    pub flagged_count: u8,
    pub mean_score: u8,
}

/// Statistics summed over a learner's attempts, cached to avoid recomputing them at every start.
#[derive(Clone, Debug, PartialEq)]
pub struct CachedPhoneTotals {
    pub format: u32,
    pub last_attempt: AttemptId,
    pub totals: Vec<u8>,
}

impl Store {
    pub fn save_attempt(
        &self,
        learner_id: LearnerId,
        attempt: &Attempt,
    ) -> Result<AttemptSummary, StoreError> {
        self.with_transaction(|tx| insert_attempt(tx, learner_id, attempt)).inspect_err(|error| {
            self.defer_if_corrupt(error, || DeferredWrite::Attempt(learner_id, Box::new(attempt.clone())));
        })
    }

    /// Saves all `attempts` in one transaction, for imports.
    pub fn save_attempts(&self, learner_id: LearnerId, attempts: &[Attempt]) -> Result<(), StoreError> {
        self.with_transaction(|tx| {
            attempts.iter().try_for_each(|attempt| insert_attempt(tx, learner_id, attempt).map(drop))
        })
    }

    /// Sorted oldest first.
    pub fn load_history(&self, learner_id: LearnerId) -> Result<Vec<AttemptSummary>, StoreError> {
        self.with_connection(|db| {
            let mut query = db.prepare(&format!(
                "SELECT {SUMMARY_COLUMNS} FROM attempts WHERE learner = ? ORDER BY made_at, id"
            ))?;
            Ok(query.query_map([learner_id], parse_summary_row)?.try_collect()?)
        })
    }

    pub fn load_attempt(&self, id: AttemptId) -> Result<Attempt, StoreError> {
        let sql = format!(
            "SELECT {SUMMARY_COLUMNS}, assessment, wav FROM attempts JOIN attempt_contents ON attempt = id WHERE id = ?"
        );
        let from_row = |row: &Row| {
            let AttemptSummary { made_at, conditions, .. } = parse_summary_row(row)?;
            let (Json(assessment), Wav(audio)) = (row.get("assessment")?, row.get("wav")?);
            Ok(Attempt { made_at, conditions, assessment, audio })
        };
        self.with_connection(|db| Ok(db.query_row(&sql, [id], from_row)?))
    }

    pub fn delete_attempt(&self, id: AttemptId) -> Result<(), StoreError> {
        self.with_transaction(|tx| {
            tx.execute(
                "DELETE FROM sound_totals WHERE learner = (SELECT learner FROM attempts WHERE id = ?)",
                [id],
            )?;
            tx.execute("DELETE FROM attempts WHERE id = ?", [id])?;
            Ok(())
        })
    }

    pub fn load_phone_totals(&self, learner_id: LearnerId) -> Result<Option<CachedPhoneTotals>, StoreError> {
        let sql = "SELECT format, last_attempt, totals FROM sound_totals WHERE learner = ?";
        let from_row = |row: &Row| {
            Ok(CachedPhoneTotals { format: row.get(0)?, last_attempt: row.get(1)?, totals: row.get(2)? })
        };
        self.with_connection(|db| Ok(db.query_row(sql, [learner_id], from_row).optional()?))
    }

    /// Does nothing unless all `attempt_count` summed attempts still exist, as one may be
    /// deleted concurrently.
    pub fn save_phone_totals(
        &self,
        learner_id: LearnerId,
        totals: &CachedPhoneTotals,
        attempt_count: u32,
    ) -> Result<(), StoreError> {
        let sql = "REPLACE INTO sound_totals (learner, format, last_attempt, totals) SELECT ?1, ?2, ?3, ?4
            WHERE ?5 = (SELECT count(*) FROM attempts WHERE learner = ?1 AND id <= ?3)";
        let values = params![learner_id, totals.format, totals.last_attempt, totals.totals, attempt_count];
        self.with_transaction(|tx| Ok(tx.execute(sql, values).map(drop)?))
    }
}

const SUMMARY_COLUMNS: &str = "id, made_at, text, model_version, settings, score, sounds";

pub(super) fn insert_attempt(
    db: &Connection,
    learner_id: LearnerId,
    attempt: &Attempt,
) -> Result<AttemptSummary, StoreError> {
    let Attempt { made_at, conditions, assessment, audio } = attempt;
    let scores =
        assessment.scores.ok_or_else(|| StoreError::Validation("Only a scored reading is saved.".into()))?;
    let sql = format!(
        "INSERT INTO attempts (learner, made_at, text, model_version, settings, score, sounds)
         VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING {SUMMARY_COLUMNS}"
    );
    let values = params![
        learner_id,
        made_at.as_millisecond(),
        assessment.text,
        conditions.model_version,
        Json(conditions.settings),
        scores.accent,
        pack_phone_summaries(assessment),
    ];
    let summary = db.prepare_cached(&sql)?.query_row(values, parse_summary_row)?;
    db.prepare_cached("INSERT INTO attempt_contents (attempt, assessment, wav) VALUES (?, ?, ?)")?
        .execute(params![summary.id, Json(assessment), Wav(audio)])?;
    Ok(summary)
}

fn parse_summary_row(row: &Row) -> rusqlite::Result<AttemptSummary> {
    Ok(AttemptSummary {
        id: row.get(0)?,
        made_at: Timestamp::from_millisecond(row.get(1)?).map_err(FromSqlError::other)?,
        text: row.get(2)?,
        conditions: ScoringConditions { model_version: row.get(3)?, settings: row.get::<_, Json<_>>(4)?.0 },
        score: row.get(5)?,
        phones: unpack_phone_summaries(row.get_ref(6)?.as_blob()?),
    })
}

pub(super) fn pack_phone_summaries(assessment: &Assessment) -> Vec<u8> {
    let by_phone = assessment.iter_read_phones().into_group_map_by(|result| result.phone);
    let packed = by_phone.into_iter().sorted_by_key(|(phone, _)| *phone).flat_map(|(phone, results)| {
        let count = results.len() as f32;
        let flagged_count = results.iter().filter(|result| result.grade != Grade::Good).count() as f32;
        let mean = results.iter().map(|result| result.score).sum::<f32>() / count;
        // Counts above 255 are scaled down to fit in a byte, which preserves the flagged fraction.
        let scale = (255.0 / count).min(1.0);
        [phone.index() as f32, count * scale, flagged_count * scale, mean].map(|value| value.round() as u8)
    });
    packed.collect()
}

fn unpack_phone_summaries(bytes: &[u8]) -> Vec<PhoneSummary> {
    let unpack = |&[index, count, flagged_count, mean_score]: &[u8; 4]| {
        Some(PhoneSummary { phone: *Phone::ALL.get(usize::from(index))?, count, flagged_count, mean_score })
    };
    bytes.as_chunks().0.iter().filter_map(unpack).collect()
}
