//! Agreement of a speaker's accent map position with their true and their predicted first language.

use accentor_engine::profile::{AccentMap, LanguageRegion};
use anyhow::Result;
use itertools::Itertools;

use super::{
    speaker_set::SpeakerSet,
    trials::{SpeakerTrial, TrialSet},
};
use crate::{
    evaluate::{EvaluationHarness, statistics::Proportion},
    speakers::{map, task::ClassificationTask},
};

/// `archive` trials use a map trained on the development speakers, and `others` one trained on all speakers.
pub fn print_map_agreement(
    harness: &EvaluationHarness,
    speaker_set: &SpeakerSet,
    task: &ClassificationTask,
    archive: &[TrialSet],
    others: &[TrialSet],
) -> Result<()> {
    println!("\n| The nearest region is | True | Guessed | Guessed, when sure |\n|---|---|---|---|");
    let all_rows = (0..task.members.len()).collect_vec();
    for (rows, trials) in
        [(speaker_set.select_development(task, all_rows.clone()), archive), (all_rows, others)]
    {
        let map = AccentMap::open(
            "the map",
            map::train_accent_map(task, &rows, &mut harness.workspace.create_rng("map")),
        )?;
        for TrialSet { name, cases } in trials {
            let points: Vec<_> = cases.iter().map(|case| map.embed_logits(&case.scores)).try_collect()?;
            let is_nearest = |point, class: usize| {
                LanguageRegion::find_nearest(&map.regions, point)
                    .is_some_and(|region| region.language == task.labels[class])
            };
            let agreement =
                |is_counted: fn(&SpeakerTrial) -> bool, class: fn(&SpeakerTrial) -> usize| -> Proportion {
                    let counted = cases.iter().zip(&points).filter(|(case, _)| is_counted(case));
                    counted.map(|(case, &point)| is_nearest(point, class(case))).collect()
                };
            println!(
                "| {name} | {} | {} | {} |",
                agreement(|_| true, |case| case.class),
                agreement(|_| true, SpeakerTrial::predict_class),
                agreement(SpeakerTrial::is_confident, SpeakerTrial::predict_class)
            );
        }
    }
    Ok(())
}
