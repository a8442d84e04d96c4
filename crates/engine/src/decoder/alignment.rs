//! Forced alignment: decodes the frames against a transcript's graph and converts the best path to words,
//! phones and miscues.

use std::ops::Range;

use itertools::Itertools;

use super::{
    LongJumpPolicy, MiscueCosts, STATES_PER_PHONE, StateTying, Triphone, WordId,
    graph::{MAX_SHORT_JUMP_TOKENS, MIN_INSERTION_FRAMES, NodeLabel, TranscriptGraph},
    viterbi::{BeamWidths, PathSegment},
};
use crate::text::{StressedPhone, Transcript};

/// The beams exceed the cost of a long jump by these margins, in nats.
const STATE_BEAM_MARGIN: f32 = 90.0;
const EPSILON_BEAM_MARGIN: f32 = 43.0;
const MIN_JUMP_ALLOWANCE: f32 = 55.0;
/// A pause is at least this many consecutive frames with a silence cost below [`MAX_SILENCE_COST`].
const MIN_PAUSE_FRAMES: usize = 10;
const MAX_SILENCE_COST: f32 = 3.0;
/// The maximum distance between the end of a pause and the start of a word.
const ONSET_TOLERANCE_FRAMES: usize = 3;
/// Inserted speech longer than this may be several words from elsewhere in the text.
const LONG_INSERTION_FRAMES: usize = 100;
/// The maximum distance along the path between two consecutive words that count as read.
const MAX_LOOKBACK_WORDS: usize = 500;

/// A phone with its context and state-level segmentation.
#[derive(Clone, Debug, PartialEq)]
pub struct AlignedPhone {
    pub stressed_phone: StressedPhone,
    pub triphone: Triphone,
    /// The start frame of each HMM state, followed by the exclusive end frame.
    pub state_boundaries: [usize; STATES_PER_PHONE + 1],
}

impl AlignedPhone {
    pub fn frames(&self) -> Range<usize> {
        self.state_boundaries[0]..self.state_boundaries[STATES_PER_PHONE]
    }

    /// Iterates over `(frame, substate)`, where `substate` is the HMM state's index within the phone.
    pub fn iter_frame_states(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        (0..STATES_PER_PHONE).flat_map(|substate| {
            (self.state_boundaries[substate]..self.state_boundaries[substate + 1])
                .map(move |frame| (frame, substate))
        })
    }
}

/// A word that was read, with the phones of the decoded pronunciation variant.
#[derive(Clone, Debug, PartialEq)]
pub struct AlignedWord {
    pub id: WordId,
    pub phones: Vec<AlignedPhone>,
}

impl AlignedWord {
    pub fn iter_stressed_phones(&self) -> impl Iterator<Item = StressedPhone> + '_ {
        self.phones.iter().map(|phone| phone.stressed_phone)
    }

    pub fn frames(&self) -> Range<usize> {
        self.phones[0].state_boundaries[0]
            ..self.phones[self.phones.len() - 1].state_boundaries[STATES_PER_PHONE]
    }
}

/// A read word, an omitted word, or inserted speech. `repeats` identifies a repeated word of the text.
#[derive(Clone, Debug, PartialEq)]
pub enum AlignmentItem {
    Read(AlignedWord),
    Omitted(WordId),
    Inserted { frames: Range<usize>, repeats: Option<WordId> },
}

/// Every word of the transcript once and in order, interleaved with any inserted speech.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    pub items: Vec<AlignmentItem>,
}

impl Alignment {
    /// Builds the decoding graph and runs the Viterbi beam search. `score(frame, state)` is the local score
    /// (acoustic cost) of a tied state, in nats. With `miscue_costs` of `None`, this is strict forced
    /// alignment.
    pub fn decode(
        transcript: &Transcript,
        tying: &StateTying,
        miscue_costs: Option<MiscueCosts>,
        frame_count: usize,
        score: impl Fn(usize, usize) -> f32,
    ) -> Self {
        let graph = TranscriptGraph::new(transcript, tying, miscue_costs);
        let [garbage_cost, intra_word_pause_cost] =
            miscue_costs.map_or([f32::INFINITY; 2], |costs| [costs.garbage_frame, costs.intra_word_pause]);
        let silence_costs: Vec<f32> =
            (0..frame_count).map(|frame| score(frame, tying.silence_state())).collect();
        let open_gates = match miscue_costs.map_or(LongJumpPolicy::Nowhere, |costs| costs.long_jumps) {
            LongJumpPolicy::Anywhere => vec![true; frame_count],
            LongJumpPolicy::AfterPauses => detect_onsets(&silence_costs),
            LongJumpPolicy::Nowhere => vec![false; frame_count],
        };
        // The beam must keep a path that took a long jump until the following words recover its cost.
        let jump_allowance = miscue_costs.map_or(0.0, |costs| costs.long_restart).max(MIN_JUMP_ALLOWANCE);
        let beam = BeamWidths {
            emitting: jump_allowance + STATE_BEAM_MARGIN,
            epsilon: jump_allowance + EPSILON_BEAM_MARGIN,
        };
        let (segments, end) =
            graph.decoding_graph.decode(&open_gates, beam, |frame, emission| {
                match emission < tying.state_count() {
                    true => score(frame, emission).min(silence_costs[frame] + intra_word_pause_cost),
                    false => silence_costs[frame].min(garbage_cost),
                }
            });
        let mut spoken_items = collect_spoken_items(&graph, &segments, end);
        spoken_items.retain_mut(|item| trim_insertion(item, |frame| silence_costs[frame] > garbage_cost));
        relabel_repetitions(&mut spoken_items);
        Alignment { items: insert_omissions(spoken_items, transcript) }
    }

    pub fn read_words(&self) -> impl Iterator<Item = &AlignedWord> {
        self.items
            .iter()
            .filter_map(|item| if let AlignmentItem::Read(word) = item { Some(word) } else { None })
    }

    /// Iterates over the phones of the read words.
    pub fn phones(&self) -> impl Iterator<Item = &AlignedPhone> {
        self.read_words().flat_map(|word| &word.phones)
    }

    pub fn has_miscues(&self) -> bool {
        self.read_words().count() < self.items.len()
    }

    /// Whether there is a long insertion or, ignoring trailing omissions, a denser cluster of miscues than
    /// one short jump produces.
    pub fn may_have_long_jump(&self) -> bool {
        let spoken_count = self
            .items
            .iter()
            .rposition(|item| !matches!(item, AlignmentItem::Omitted(_)))
            .map_or(0, |last| last + 1);
        let miscue_indices = self.items[..spoken_count]
            .iter()
            .positions(|item| !matches!(item, AlignmentItem::Read(_)))
            .collect_vec();
        let is_cluster =
            |indices: &[usize]| indices[MAX_SHORT_JUMP_TOKENS] - indices[0] <= 3 * MAX_SHORT_JUMP_TOKENS;
        let is_long_insertion = |item: &AlignmentItem| matches!(item, AlignmentItem::Inserted { frames, .. } if frames.len() > LONG_INSERTION_FRAMES);
        miscue_indices.windows(MAX_SHORT_JUMP_TOKENS + 1).any(is_cluster)
            || self.items.iter().any(is_long_insertion)
    }
}

/// Flags the frames near a speech onset: the first speech, or speech after a pause.
fn detect_onsets(silence_costs: &[f32]) -> Vec<bool> {
    let mut is_near_onset = vec![false; silence_costs.len()];
    let mut pause_frames = MIN_PAUSE_FRAMES;
    for (frame, &silence_cost) in silence_costs.iter().enumerate() {
        if silence_cost < MAX_SILENCE_COST {
            pause_frames += 1;
        } else if std::mem::take(&mut pause_frames) >= MIN_PAUSE_FRAMES {
            is_near_onset[frame.saturating_sub(ONSET_TOLERANCE_FRAMES)
                ..silence_costs.len().min(frame + ONSET_TOLERANCE_FRAMES + 1)]
                .fill(true);
        }
    }
    is_near_onset
}

/// Collects the complete words and the inserted speech on a path that ends at frame `end`.
fn collect_spoken_items(graph: &TranscriptGraph, segments: &[PathSegment], end: usize) -> Vec<AlignmentItem> {
    let mut items = Vec::new();
    let mut phones: Vec<AlignedPhone> = Vec::new();
    let ends = segments.iter().skip(1).map(|segment| segment.start_frames[0]).chain([end]);
    for (segment, end) in segments.iter().zip(ends) {
        match graph.labels[segment.node] {
            NodeLabel::Silence => {}
            NodeLabel::Garbage => match items.last_mut() {
                Some(AlignmentItem::Inserted { frames, .. }) => frames.end = end,
                _ => items
                    .push(AlignmentItem::Inserted { frames: segment.start_frames[0]..end, repeats: None }),
            },
            NodeLabel::Phone { variant, position, triphone } => {
                let variant = &graph.variants[variant as usize];
                let state_boundaries = std::array::from_fn(|substate| {
                    segment.start_frames.get(substate).copied().unwrap_or(end)
                });
                phones.push(AlignedPhone {
                    stressed_phone: variant.phones[position as usize],
                    triphone,
                    state_boundaries,
                });
                if phones.len() == variant.phones.len() {
                    items.push(AlignmentItem::Read(AlignedWord {
                        id: variant.id,
                        phones: std::mem::take(&mut phones),
                    }));
                }
            }
        }
    }
    items
}

/// Trims leading and trailing silence from inserted speech. Returns `false` if too little speech remains.
fn trim_insertion(item: &mut AlignmentItem, is_speech: impl Fn(usize) -> bool) -> bool {
    let AlignmentItem::Inserted { frames, .. } = item else { return true };
    let speech_frames: Vec<usize> = frames.clone().filter(|&frame| is_speech(frame)).collect();
    if let [first, .., last] = speech_frames[..] {
        *frames = first..last + 1;
    }
    speech_frames.len() >= MIN_INSERTION_FRAMES
}

/// Relabels the words that are out of transcript order as inserted speech.
fn relabel_repetitions(items: &mut [AlignmentItem]) {
    let words: Vec<(usize, WordId)> = (items.iter().enumerate())
        .filter_map(
            |(index, item)| if let AlignmentItem::Read(word) = item { Some((index, word.id)) } else { None },
        )
        .collect();
    let is_selected = select_ordered_words(&words.iter().map(|&(_, id)| id).collect::<Vec<_>>());
    for (position, &(index, id)) in words.iter().enumerate() {
        if let AlignmentItem::Read(word) = &items[index]
            && !is_selected[position]
        {
            // A real restart continues from where it went back to. A jump back and forward again is other
            // speech.
            let continues_in_order =
                words.get(position + 1).is_none_or(|(_, next)| next.token <= id.token + 1);
            items[index] =
                AlignmentItem::Inserted { frames: word.frames(), repeats: continues_in_order.then_some(id) };
        }
    }
}

/// Flags the longest subsequence of `words` in transcript order. Of two readings of a word, the later is
/// selected, as a self-correction.
fn select_ordered_words(words: &[WordId]) -> Vec<bool> {
    let precedes = |a: WordId, b: WordId| {
        a.token < b.token || (a.token, a.spoken_form) == (b.token, b.spoken_form) && a.word < b.word
    };
    // For each word: the length of the longest subsequence that ends with it, and its backpointer.
    let mut subsequences: Vec<(usize, Option<usize>)> = Vec::new();
    for (position, &word) in words.iter().enumerate() {
        let predecessors = (position.saturating_sub(MAX_LOOKBACK_WORDS)..position)
            .filter(|&other| precedes(words[other], word));
        let previous = predecessors.max_by_key(|&other| subsequences[other].0);
        subsequences.push((previous.map_or(1, |other| subsequences[other].0 + 1), previous));
    }
    let mut is_selected = vec![false; words.len()];
    let last = (0..words.len()).max_by_key(|&position| subsequences[position].0);
    std::iter::successors(last, |&position| subsequences[position].1)
        .for_each(|position| is_selected[position] = true);
    is_selected
}

fn insert_omissions(spoken_items: Vec<AlignmentItem>, transcript: &Transcript) -> Vec<AlignmentItem> {
    let mut spoken_forms = vec![0; transcript.tokens.len()];
    for item in &spoken_items {
        if let AlignmentItem::Read(word) = item {
            spoken_forms[word.id.token] = word.id.spoken_form;
        }
    }
    let mut expected = spoken_forms.into_iter().enumerate().flat_map(|(token, spoken_form)| {
        (0..transcript.tokens[token].spoken_forms[spoken_form].len()).map(move |word| WordId {
            token,
            spoken_form,
            word,
        })
    });
    let mut items = Vec::new();
    for item in spoken_items {
        if let AlignmentItem::Read(word) = &item {
            items.extend(expected.by_ref().take_while(|&id| id != word.id).map(AlignmentItem::Omitted));
        }
        items.push(item);
    }
    items.extend(expected.map(AlignmentItem::Omitted));
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selects_later_repetition_and_ignores_stray_match() {
        let select = |tokens: &[usize]| -> Vec<u8> {
            let words: Vec<_> =
                tokens.iter().map(|&token| WordId { token, spoken_form: 0, word: 0 }).collect();
            select_ordered_words(&words).into_iter().map(u8::from).collect()
        };
        assert_eq!(select(&[0, 1, 0, 1, 2]), [0, 0, 1, 1, 1]);
        assert_eq!(select(&[0, 9, 1, 2, 3, 1, 4]), [1, 0, 1, 1, 1, 0, 1]);
    }
}
