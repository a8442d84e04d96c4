//! Acoustic model adaptation: fine-tunes the native MLP on learners' phones that the experts accepted, and
//! on non-words.

use accentor_engine::{
    acoustic::{DensePosteriors, OnnxModel, UtteranceFeatures},
    decoder::LexicalModel,
    text::Transcript,
    tts::Speaker,
};
use anyhow::Result;
use rand::prelude::*;

use super::{
    Workspace,
    augmentation::{AugmentedUtterance, LEARNER_VERSION_COUNT},
    corpora::{FOLD_COUNT, LearnerUtterance, SentenceRatings},
    datasets::TrainingDatasets,
    error_injection::apply_mispronunciations,
    map_with_progress, mlp,
    native::NativeModels,
    neural::Network,
    ratings::map_phone_ratings,
    splice::SegmentBank,
    synthetic::LazySynthesizer,
};

/// The minimum expert rating (0 to 2) for a learner's phone to be used as a training target.
const MIN_ACCEPTED_RATING: f32 = 1.8;
/// Every Nth native utterance is included, to prevent catastrophic forgetting of native speech.
const NATIVE_STRIDE: usize = 7;
/// Every Nth native utterance, if it is short enough, is also used with spliced non-words.
const SPLICE_STRIDE: usize = 2;
/// Silence examples are subsampled, as they are frequent and easy to classify.
const SILENCE_KEEP_PROBABILITY: f64 = 0.25;

struct LabelledUtterance {
    features: UtteranceFeatures,
    senones: Vec<Option<u16>>,
    /// The learner's fold. `None` for other speech, which is used in every fold.
    fold: Option<usize>,
}

/// Trains one adapted MLP per fold, with that fold's speakers held out.
pub fn train_adapted_mlps(
    workspace: &Workspace,
    datasets: &TrainingDatasets,
    segment_bank: &SegmentBank,
    native: &NativeModels,
) -> Result<Vec<Network>> {
    let label_with =
        |aligner: &Network| label_utterances(workspace, datasets, segment_bank, &native.kl_hmm, aligner);
    // The native MLP often misaligns a learner's phones, so the speech is realigned with a first
    // adapted MLP.
    let aligner = workspace
        .load_or_compute("aligner", || Ok(fine_tune(workspace, native, &label_with(&native.mlp)?, 0)))?;
    let mut utterances = Vec::new();
    let mut adapt_fold = |fold: usize| {
        if utterances.is_empty() {
            utterances = label_with(&aligner)?;
        }
        Ok(fine_tune(workspace, native, &utterances, fold))
    };
    (0..FOLD_COUNT)
        .map(|fold| workspace.load_or_compute(&format!("adapted-{fold}"), || adapt_fold(fold)))
        .collect()
}

/// Fine-tunes a copy of the native MLP on all `utterances` outside `fold`.
fn fine_tune(
    workspace: &Workspace,
    native: &NativeModels,
    utterances: &[LabelledUtterance],
    fold: usize,
) -> Network {
    let rng = &mut workspace.create_rng(("adapted MLP", fold));
    let silence = native.kl_hmm.get_senone(native.kl_hmm.tying.silence_state());
    let examples = (utterances.iter().filter(|labelled| labelled.fold != Some(fold)))
        .flat_map(|labelled| {
            mlp::collect_examples(&labelled.features, |frame| labelled.senones[frame].map(usize::from))
        })
        .filter(|example| !example.has_only_senone(silence) || rng.random_bool(SILENCE_KEEP_PROBABILITY))
        .collect();
    let mut network = native.mlp.clone();
    mlp::train_epoch(&mut network, examples, 7e-4..0.0, rng);
    network
}

fn label_utterances(
    workspace: &Workspace,
    datasets: &TrainingDatasets,
    segment_bank: &SegmentBank,
    kl_hmm: &LexicalModel,
    aligner: &Network,
) -> Result<Vec<LabelledUtterance>> {
    let onnx = mlp::load_as_onnx(aligner, kl_hmm.senone_count())?;
    let label_utterance = |features, transcript: &Transcript, learner: Option<&LearnerUtterance>| {
        let senones = compute_frame_targets(
            &features,
            transcript,
            &onnx,
            kl_hmm,
            learner.map(|learner| &learner.ratings),
        )?;
        Ok(LabelledUtterance { features, senones, fold: learner.map(|learner| learner.fold) })
    };
    let learner_versions: Vec<_> =
        itertools::iproduct!(&datasets.learners, 0..LEARNER_VERSION_COUNT).collect();
    let mut utterances = map_with_progress("Learners' labels", &learner_versions, |&(learner, version)| {
        let features = AugmentedUtterance::for_learner(&learner.utterance, version, workspace)
            .extract_features(workspace)?;
        label_utterance(features, &learner.utterance.parse_transcript()?, Some(learner))
    })?;
    let natives: Vec<_> = datasets.natives_for_mlps.iter().step_by(NATIVE_STRIDE).collect();
    utterances.extend(map_with_progress("Natives' labels", &natives, |utterance| {
        label_utterance(
            AugmentedUtterance::for_native(utterance, workspace).extract_features(workspace)?,
            &utterance.parse_transcript()?,
            None,
        )
    })?);
    let spliced_utterances = segment_bank.splice_utterances(
        datasets.natives_for_mlps.iter().step_by(SPLICE_STRIDE),
        1,
        workspace,
    )?;
    utterances.extend(map_with_progress("Spliced utterances' labels", &spliced_utterances, |spliced| {
        label_utterance(
            spliced.extract_features(workspace)?,
            &apply_mispronunciations(&spliced.canonical, &spliced.mispronunciations),
            None,
        )
    })?);
    let synthesizer = LazySynthesizer::new(Speaker::Ljspeech);
    utterances.extend(map_with_progress("Synthetic labels", &datasets.synthetic_for_mlps, |synthetic| {
        label_utterance(
            synthetic.extract_features(&synthesizer, workspace)?,
            &synthetic.to_spoken_transcript(),
            None,
        )
    })?);
    Ok(utterances)
}

/// The target senone of each frame by forced alignment, or `None` where the label is unreliable.
fn compute_frame_targets(
    features: &UtteranceFeatures,
    transcript: &Transcript,
    mlp: &OnnxModel,
    kl_hmm: &LexicalModel,
    ratings: Option<&SentenceRatings>,
) -> Result<Vec<Option<u16>>> {
    // Below this sentence accuracy (0 to 10), inter-word gaps contain false starts as well as silence.
    const MIN_ACCURACY_FOR_SILENCE: f32 = 7.0;
    let posteriors = DensePosteriors::infer(mlp, kl_hmm.senone_count(), features)?.to_sparse();
    let alignment = kl_hmm.align(transcript, &posteriors, None);
    if alignment.has_miscues()
        || ratings.is_some_and(|ratings| ratings.words.len() != transcript.tokens.len())
    {
        return Ok(vec![None; posteriors.len()]);
    }
    let silence = kl_hmm.state_to_senone[kl_hmm.tying.silence_state()];
    let gap_target =
        ratings.is_none_or(|ratings| ratings.accuracy >= MIN_ACCURACY_FOR_SILENCE).then_some(silence);
    let mut senones = vec![gap_target; posteriors.len()];
    for word in alignment.read_words() {
        let phone_ratings = ratings.map(|ratings| map_phone_ratings(word, &ratings.words[word.id.token]));
        for (index, phone) in word.phones.iter().enumerate() {
            let is_accepted = phone_ratings.as_ref().is_none_or(|phone_ratings| {
                phone_ratings[index]
                    .is_some_and(|rating| rating.is_same_phone && rating.value >= MIN_ACCEPTED_RATING)
            });
            for (frame, hmm_position) in phone.iter_frame_states() {
                senones[frame] = is_accepted
                    .then(|| kl_hmm.state_to_senone[kl_hmm.tying.get_state(phone.triphone, hmm_position)]);
            }
        }
    }
    Ok(senones)
}
