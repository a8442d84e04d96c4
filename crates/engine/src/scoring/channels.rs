//! Selects the channel of a decoded file that holds the reading.

use std::sync::Arc;

use itertools::Itertools;

use super::{
    AssessError, Assessment, Status, Warning, WarningKind, damage::assess_with_damage,
    same_reading::remove_repeated_readings,
};
use crate::{
    acoustic::ModelError,
    audio::{Audio, Decoded, format_channel},
};

/// `assess` scores mono audio. It is called once for an intact file with one speaker.
pub(super) fn assess_channels(
    decoded: &Decoded,
    requested_channel: Option<usize>,
    mut assess: impl FnMut(Arc<Audio>) -> Result<Assessment, ModelError>,
) -> Result<Assessment, AssessError> {
    if let Some(number) = requested_channel {
        let channel = decoded.channels.iter().find(|channel| channel.number == number);
        let audio = &channel.ok_or(AssessError::MissingChannel(number))?.audio;
        return Ok(Assessment {
            channel: Some(number),
            ..assess_with_damage(audio, &decoded.damage, assess)?
        });
    }
    let mut results = Vec::new();
    for channel in &decoded.channels {
        let assessment = assess_with_damage(&channel.audio, &decoded.damage, &mut assess)?;
        results.push(Assessment {
            channel: (decoded.channels.len() > 1).then_some(channel.number),
            ..assessment
        });
    }
    let mut scored = results.extract_if(.., |result| result.status == Status::Scored).collect_vec();
    remove_repeated_readings(&mut scored);
    if scored.len() > 1 {
        scored.sort_by_key(|result| result.channel);
        return Err(AssessError::AmbiguousChannels(scored));
    }
    let Some(mut assessment) = scored.pop() else { return Ok(results.swap_remove(0)) };
    let has_other_speech = results.iter().any(|result| result.status == Status::DifferentText);
    if let Some(number) = assessment.channel.filter(|_| has_other_speech) {
        let message = format!(
            "The channels hold different speech. Only {} reads the text, so it was scored.",
            format_channel(number)
        );
        assessment.warnings.push(Warning { kind: WarningKind::SeveralSpeakers, message });
    }
    Ok(assessment)
}
