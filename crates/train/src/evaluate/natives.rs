//! Native speech: false alarms with the true transcript, and detection of errors injected into it.

use accentor_engine::scoring::{Assessment, Grade, Strictness, WordStatus};
use anyhow::Result;

use super::{
    harness::{EvaluationHarness, get_accent_score, score_features},
    injected_errors::{DetectionResult, InjectedErrorKind, inject_error, print_detection_results},
    statistics::{Proportion, auc, median},
};
use crate::{
    augmentation::AugmentedUtterance,
    corpora::ArchiveSpeaker,
    error_injection::{FixedSide, set_pronunciation},
    map_with_progress,
};

pub fn report_natives(harness: &EvaluationHarness) -> Result<()> {
    let scorer = harness.load_production_scorer()?;
    let results = map_with_progress("Natives", &harness.load_natives()?, |utterance| {
        let rng = &mut harness.workspace.create_rng(("injected errors", &utterance.id));
        let (features, transcript) = (
            AugmentedUtterance::clean(utterance).extract_features(&harness.workspace)?,
            utterance.parse_transcript()?,
        );
        let posteriors = scorer.acoustic_models.compute_posteriors(&features)?;
        let words: Vec<_> = (posteriors.align(&transcript).read_words())
            .filter(|word| transcript.tokens[word.id.token].spoken_forms[word.id.spoken_form].len() == 1)
            .map(|word| (word.id.token, word.iter_stressed_phones().collect()))
            .collect();
        let mut detections = Vec::new();
        for kind in [
            InjectedErrorKind::Confusion,
            InjectedErrorKind::Confusion,
            InjectedErrorKind::Confusion,
            InjectedErrorKind::DroppedSound,
            InjectedErrorKind::AddedSound,
        ] {
            if let Some((token, mispronunciation)) =
                inject_error(kind, &words, FixedSide::Spoken, |_| true, rng)
            {
                let mut altered = transcript.clone();
                set_pronunciation(&mut altered, token, &mispronunciation.canonical);
                let assessment = scorer.score_utterance(&posteriors, &altered, Strictness::Normal)?;
                detections.push(DetectionResult::new(
                    kind,
                    mispronunciation,
                    &transcript.tokens[token].span,
                    &assessment,
                ));
            }
        }
        Ok((scorer.score_utterance(&posteriors, &transcript, Strictness::Normal)?, detections))
    })?;
    let (assessments, detections): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    print_false_alarms("The right text", &assessments.iter().collect::<Vec<_>>());
    print_detection_results(&detections.into_iter().flatten().collect::<Vec<_>>());
    Ok(())
}

pub fn report_archive(harness: &EvaluationHarness) -> Result<()> {
    let (scorer, speakers) = (harness.load_production_scorer()?, harness.load_archive_speakers()?);
    let assessments =
        map_with_progress("Speech Accent Archive", &speakers, |ArchiveSpeaker { utterance, .. }| {
            score_features(
                &scorer,
                &AugmentedUtterance::clean(utterance).extract_features(&harness.workspace)?,
                &utterance.parse_transcript()?,
            )
        })?;
    let [natives, learners] = [true, false].map(|is_native| {
        let group =
            speakers.iter().zip(&assessments).filter(|(speaker, _)| speaker.is_us_native() == is_native);
        group.map(|(_, assessment)| assessment).collect::<Vec<_>>()
    });
    print_false_alarms("US natives", &natives);
    print_false_alarms("Other first languages", &learners);
    let compute_auc = |get_metric: fn(&Assessment) -> f32| {
        let [natives, learners] = [&natives, &learners]
            .map(|group| group.iter().map(|assessment| get_metric(assessment)).collect::<Vec<_>>());
        auc(&natives, &learners)
    };
    let negated_distance = |assessment: &Assessment| {
        assessment.native_distance.map_or(f32::MIN, |distance| -distance.phone_level)
    };
    println!(
        "AUC of accent: {:.3}; of native_distance: {:.3}",
        compute_auc(get_accent_score),
        compute_auc(negated_distance)
    );
    Ok(())
}

fn print_false_alarms(name: &str, assessments: &[&Assessment]) {
    let words = || assessments.iter().flat_map(|assessment| &assessment.words);
    let flagged: Proportion =
        words().flat_map(|word| &word.phones).map(|phone| phone.grade != Grade::Good).collect();
    let added: Proportion = words().map(|word| !word.added_sounds.is_empty()).collect();
    let polysyllabic_words =
        words().filter(|word| word.phones.iter().filter(|phone| phone.phone.is_vowel()).count() > 1);
    let stress: Proportion = polysyllabic_words.map(|word| word.misplaced_stress.is_some()).collect();
    let miscues: Proportion = words().map(|word| word.status != WordStatus::Read).collect();
    let rejected: Proportion = assessments.iter().map(|assessment| assessment.scores.is_none()).collect();
    println!(
        "{name}: median accent {:.1}; {flagged} phones flagged; an added sound in {added} words; misplaced stress in {stress} longer words; \
         {miscues} words omitted or inserted; {rejected} recordings refused",
        median(assessments.iter().map(|assessment| get_accent_score(assessment))),
    );
}
