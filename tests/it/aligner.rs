//! Property tests of forced alignment, for arbitrary texts and local scores.

use accentor_engine::{
    decoder::{Alignment, AlignmentItem, LongJumpPolicy, MiscueCosts, StateTying},
    text::{Accent, Transcript},
};
use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};

const WORDS: [&str; 10] = ["a", "the", "either", "cat", "$8.50", "2019", "Q&A", "live", "oh{OW}", "St."];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_word_occurs_once_and_segments_are_ordered_within_bounds(
        words in prop::collection::vec(prop::sample::select(&WORDS[..]), 1..9),
        frames in 0..400usize,
        scores in prop::collection::vec(0.0..14.0f32, 97),
        run_length in 1..9usize,
        miscue in prop::option::of(1.0..40.0f32),
    ) {
        let (transcript, tying) = (Transcript::parse(&words.join(" "), Accent::British).unwrap(), StateTying::new_monophone());
        let costs = miscue.map(|cost| MiscueCosts { omission: cost, repetition: cost, insertion: cost, long_skip: cost, long_restart: cost, long_jumps: [LongJumpPolicy::Anywhere, LongJumpPolicy::AfterPauses, LongJumpPolicy::Nowhere][run_length % 3], intra_word_pause: cost / 8.0, garbage_frame: cost / 4.0 });
        let score = |frame: usize, state: usize| scores[(frame / run_length * 31 + state) % scores.len()];
        let alignment = Alignment::decode(&transcript, &tying, costs, frames, score);

        let (mut ids, mut edges) = (Vec::new(), Vec::new());
        for item in &alignment.items {
            match item {
                AlignmentItem::Omitted(id) => ids.push(*id),
                AlignmentItem::Inserted { frames, .. } => edges.extend([frames.start, frames.end]),
                AlignmentItem::Read(word) => {
                    ids.push(word.id);
                    prop_assert!(word.id.get_word(&transcript).pronunciations.contains(&word.iter_stressed_phones().collect()));
                    prop_assert!(word.phones.iter().all(|phone| phone.state_boundaries.is_sorted_by(|a, b| a < b)));
                    edges.extend(word.phones.iter().flat_map(|phone| phone.state_boundaries));
                }
            }
        }
        prop_assert!(edges.is_sorted() && edges.last().is_none_or(|&end| end <= frames));
        let tokens = ids.chunk_by(|a, b| a.token == b.token).collect_vec();
        prop_assert!(tokens.iter().map(|ids| ids[0].token).eq(0..transcript.tokens.len()));
        for ids in tokens {
            let reading = &transcript.tokens[ids[0].token].spoken_forms[ids[0].spoken_form];
            prop_assert!(ids.iter().map(|id| id.word).eq(0..reading.len()));
        }
    }
}
