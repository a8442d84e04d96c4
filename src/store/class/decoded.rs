//! A submission's audio as the decoder gave it, with its damage and any further channels, so that rescoring
//! sees both.

use accentor_engine::audio::{Audio, Channel, Damage, Decoded, SAMPLE_RATE};
use itertools::Itertools;
use rusqlite::{Connection, Row, params};

use super::{
    SubmissionId, query_rows,
    submission::{parse_marks, query_submission_audio},
};
use crate::store::{Json, Store, StoreError, Wav};

/// The resampler's output differs this close to where its input ends.
const EDGE_SAMPLES: usize = SAMPLE_RATE as usize / 10;

/// Replaces the audio of submission `id`. `decoded` is None for a file that could not be read.
pub(super) fn save_decoded(
    db: &Connection,
    id: SubmissionId,
    decoded: Option<&Decoded>,
) -> Result<(), StoreError> {
    let damage = decoded.map(|decoded| decoded.damage.clone()).unwrap_or_default();
    db.execute("REPLACE INTO submission_damage VALUES (?, ?)", params![id, Json(damage)])?;
    let Some(decoded) = decoded else { return Ok(()) };
    db.execute("REPLACE INTO submission_sounds VALUES (?, ?)", params![id, Wav(decoded.loudest())])?;
    for Channel { number, audio } in decoded.channels.iter().filter(|_| decoded.channels.len() > 1) {
        let sql = "INSERT INTO submission_channels (submission, channel, wav) VALUES (?, ?, ?)";
        db.execute(sql, params![id, *number as u32, Wav(&**audio)])?;
    }
    Ok(())
}

/// Whether submission `id`, which store version 1 copied, came from the file that now gives `decoded`.
///
/// Its digest can differ, because that version stopped early in concatenated files, ignored edit lists and
/// kept one channel. One of the two recordings then contains the other, as far as the first gap. A marked
/// submission keeps its audio, so a file that has more audio is not its copy, and becomes another attempt.
pub(super) fn is_version_1_copy(
    db: &Connection,
    id: SubmissionId,
    decoded: Option<&Decoded>,
) -> Result<bool, StoreError> {
    let stored = query_submission_audio(db, id)?;
    let (Some(stored), Some(decoded)) = (&stored, decoded) else {
        return Ok(stored.is_none() && decoded.is_none());
    };
    let has_more_audio = decoded.channels.len() > 1 || is_longer(decoded.loudest(), stored);
    if has_more_audio && is_marked(db, id)? {
        return Ok(false);
    }
    let first_gap = decoded.damage.gaps.iter().find(|gap| gap.start > 0.0);
    let first_gap = first_gap.map_or(usize::MAX, |gap| (gap.start * SAMPLE_RATE as f32) as usize);
    Ok(decoded.channels.iter().any(|Channel { audio, .. }| {
        let intact = &audio.samples[..first_gap.min(audio.samples.len())];
        contains_samples(intact, &stored.samples) || contains_samples(&stored.samples, intact)
    }))
}

fn is_longer(audio: &Audio, other: &Audio) -> bool {
    audio.samples.len() > other.samples.len() + EDGE_SAMPLES
}

fn is_marked(db: &Connection, id: SubmissionId) -> Result<bool, StoreError> {
    Ok(!db.query_row("SELECT marks FROM submissions WHERE id = ?", [id], parse_marks)?.is_empty())
}

/// Compares differences between successive samples, which a DC offset does not change.
fn contains_samples(whole: &[f32], part: &[f32]) -> bool {
    const TOLERANCE: f32 = 3.0 / 32_768.0;
    let part = &part[..part.len().saturating_sub(EDGE_SAMPLES)];
    let Some(peak) = part.iter().position_max_by(|a, b| a.total_cmp(b)) else { return false };
    // Starting at the peak rejects a wrong offset at once, even in a long silence.
    whole.windows(part.len()).any(|window| {
        let is_equal = |index: usize| {
            ((window[index] - window[index - 1]) - (part[index] - part[index - 1])).abs() < TOLERANCE
        };
        (peak.max(1)..part.len()).chain(1..peak).all(is_equal)
    })
}

/// Gives the version 1 submission `id` the audio that its file has now, unless the teacher has marked it or
/// the file has since been truncated.
pub(super) fn upgrade_unmarked(
    db: &Connection,
    id: SubmissionId,
    digest: [u8; 32],
    decoded: &Decoded,
) -> Result<(), StoreError> {
    let is_truncated = decoded.damage.is_truncated
        && query_submission_audio(db, id)?.is_some_and(|stored| is_longer(&stored, decoded.loudest()));
    if !is_truncated && !is_marked(db, id)? {
        db.execute("UPDATE submissions SET digest = ?, is_waiting = 1 WHERE id = ?", params![digest, id])?;
        save_decoded(db, id, Some(decoded))?;
    }
    Ok(())
}

/// Makes the channel that was scored the one that is played and exported.
pub(super) fn save_scored_channel(
    db: &Connection,
    id: SubmissionId,
    channel: Option<usize>,
) -> Result<(), StoreError> {
    let sql = "REPLACE INTO submission_sounds \
               SELECT submission, wav FROM submission_channels WHERE submission = ? AND channel = ?";
    Ok(db.execute(sql, params![id, channel.map(|number| number as u32)]).map(drop)?)
}

/// A submission's audio, ready to be scored.
pub(super) struct StoredRecording {
    pub decoded: Decoded,
    pub chosen_channel: Option<usize>,
}

impl Store {
    /// Empty unless the file's channels hold different audio. The loudest is first.
    pub fn load_submission_channels(&self, id: SubmissionId) -> Result<Vec<Channel>, StoreError> {
        let sql = "SELECT channel, wav FROM submission_channels WHERE submission = ? ORDER BY rowid";
        let read_row = |row: &Row| {
            Ok(Channel { number: row.get::<_, u32>(0)? as usize, audio: row.get::<_, Wav>(1)?.0.into() })
        };
        self.with_connection(|db| query_rows(db, sql, [id], read_row))
    }

    /// Queues the submission to be scored on channel `number`, now and at every later rescoring.
    pub fn choose_submission_channel(&self, id: SubmissionId, number: usize) -> Result<(), StoreError> {
        self.with_transaction(|tx| {
            let sql = "UPDATE submission_channels SET is_chosen = (channel = ?) WHERE submission = ?";
            tx.execute(sql, params![number as u32, id])?;
            Ok(tx.execute("UPDATE submissions SET is_waiting = 1 WHERE id = ?", [id]).map(drop)?)
        })
    }

    /// None for a file that could not be read.
    pub(super) fn load_recording(&self, id: SubmissionId) -> Result<Option<StoredRecording>, StoreError> {
        let sql = "SELECT (SELECT damage FROM submission_damage WHERE submission = ?1), \
                   (SELECT channel FROM submission_channels WHERE submission = ?1 AND is_chosen)";
        let (damage, chosen): (Option<Json<Damage>>, Option<u32>) =
            self.with_connection(|db| Ok(db.query_row(sql, [id], |row| Ok((row.get(0)?, row.get(1)?)))?))?;
        let (damage, chosen_channel) =
            (damage.map(|json| json.0).unwrap_or_default(), chosen.map(|number| number as usize));
        let mut channels = self.load_submission_channels(id)?;
        if channels.is_empty() {
            channels.extend(
                self.load_submission_audio(id)?.map(|audio| Channel { number: 1, audio: audio.into() }),
            );
        }
        Ok((!channels.is_empty())
            .then_some(StoredRecording { decoded: Decoded { channels, damage }, chosen_channel }))
    }
}
