//! Compiles a transcript to a decoding graph of cross-word triphone HMMs, with alternative spoken forms,
//! pronunciation variants, optional silence, a garbage model and miscue arcs.

use itertools::Itertools;

use super::{STATES_PER_PHONE, StateTying, Triphone, Unit, viterbi::DecodingGraph};
use crate::text::{StressedPhone, Transcript, Word};

/// Penalties for departing from the transcript, in the local score's unit (nats).
#[derive(Clone, Copy, Debug)]
pub struct MiscueCosts {
    /// Skipping one token.
    pub omission: f32,
    /// Going back one token.
    pub repetition: f32,
    /// Entering the garbage model, which absorbs speech that is not from the text.
    pub insertion: f32,
    /// A forward jump over more than three tokens.
    pub long_skip: f32,
    /// A backward jump over more than three tokens. Must be at least `long_skip`, as it sets the beam width.
    pub long_restart: f32,
    pub long_jumps: LongJumpPolicy,
    /// The garbage model's local score per frame.
    pub garbage_frame: f32,
    /// The penalty per silent frame inside a word, as in syllable-by-syllable reading.
    pub intra_word_pause: f32,
}

/// Where the decoder allows long jumps. They account for most of the decoding time.
#[derive(Clone, Copy, Debug)]
pub enum LongJumpPolicy {
    Anywhere,
    /// Only at a speech onset after a pause.
    AfterPauses,
    Nowhere,
}

/// The cost of joining two words with silence-context triphones but no silence between them.
const SKIPPED_SILENCE_COST: f32 = 4.0;
/// Jumps of up to this many tokens have direct arcs, at the omission or repetition cost.
pub const MAX_SHORT_JUMP_TOKENS: usize = 3;
/// Added for each token of a short jump after the first.
const SHORT_JUMP_TOKEN_COST: f32 = 10.0;
/// Per-token costs of a long jump. With the beam, they allow about 170 tokens forward and 60 back.
const LONG_SKIP_TOKEN_COST: f32 = 0.25;
const LONG_RESTART_TOKEN_COST: f32 = 0.7;
/// The minimum duration of inserted speech. A multiple of [`STATES_PER_PHONE`].
pub const MIN_INSERTION_FRAMES: usize = 12;

/// The indices of a word in a [`Transcript`]: its token, the token's spoken form, and the word within that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WordId {
    pub token: usize,
    pub spoken_form: usize,
    pub word: usize,
}

impl WordId {
    /// Returns the word. Panics if an index is out of range for `transcript`.
    pub fn get_word(self, transcript: &Transcript) -> &Word {
        &transcript.tokens[self.token].spoken_forms[self.spoken_form][self.word]
    }
}

/// One pronunciation of a word, between the word boundaries `from` and `to`.
pub struct PronunciationVariant<'a> {
    pub id: WordId,
    pub phones: &'a [StressedPhone],
    from: usize,
    to: usize,
}

/// What a graph node represents. Non-emitting nodes are labelled `Silence`.
#[derive(Clone, Copy)]
pub enum NodeLabel {
    Phone { variant: u32, position: u32, triphone: Triphone },
    Garbage,
    Silence,
}

/// The graph nodes at a boundary between words.
struct WordBoundary {
    /// Follows the preceding word's final phones that have silence as their right context.
    exit: usize,
    silence: usize,
    /// Follows the optional silence.
    after_silence: usize,
    /// Precedes the next word's initial phones that have silence as their left context.
    entry: usize,
    /// Word-final and word-initial nodes, each with the `(left, right)` phones across the boundary.
    ends: Vec<((Unit, Unit), usize)>,
    starts: Vec<((Unit, Unit), usize)>,
}

/// A [`DecodingGraph`] with the labels that map its nodes back to the transcript.
pub struct TranscriptGraph<'a> {
    pub decoding_graph: DecodingGraph,
    /// Indexed by node.
    pub labels: Vec<NodeLabel>,
    pub variants: Vec<PronunciationVariant<'a>>,
    tying: &'a StateTying,
    /// Boundaries between tokens come first, in order, followed by those within tokens.
    boundaries: Vec<WordBoundary>,
}

impl<'a> TranscriptGraph<'a> {
    /// With `miscue_costs` of `None`, every word must be read once and in order. The garbage model's emission
    /// ID is `tying.state_count()`.
    pub fn new(transcript: &'a Transcript, tying: &'a StateTying, miscue_costs: Option<MiscueCosts>) -> Self {
        let (variants, boundary_count) = collect_variants(transcript);
        let mut graph = TranscriptGraph {
            decoding_graph: DecodingGraph::default(),
            labels: Vec::new(),
            variants,
            tying,
            boundaries: Vec::new(),
        };
        (0..boundary_count).for_each(|_| graph.add_boundary());
        graph.add_words();
        let last_boundary = transcript.tokens.len();
        graph.decoding_graph.set_final_cost(graph.boundaries[last_boundary].entry, 0.0);
        if let Some(costs) = miscue_costs {
            (0..=last_boundary).for_each(|boundary| graph.add_garbage_model(boundary, costs.insertion));
            let forward: Vec<usize> = (0..=last_boundary).collect();
            let backward: Vec<usize> = (0..=last_boundary).rev().collect();
            graph.add_jumps(&forward, costs.omission, costs.long_skip, LONG_SKIP_TOKEN_COST);
            graph.add_jumps(&backward, costs.repetition, costs.long_restart, LONG_RESTART_TOKEN_COST);
        }
        graph
    }

    fn add_epsilon_node(&mut self) -> usize {
        self.labels.push(NodeLabel::Silence);
        self.decoding_graph.add_epsilon_node()
    }

    fn add_gated_node(&mut self) -> usize {
        self.labels.push(NodeLabel::Silence);
        self.decoding_graph.add_gated_node()
    }

    fn add_hmm(&mut self, emissions: &[usize], label: NodeLabel) -> usize {
        self.labels.push(label);
        self.decoding_graph.add_hmm(emissions)
    }

    fn add_boundary(&mut self) {
        let [exit, after_silence, entry] = [(); 3].map(|()| self.add_epsilon_node());
        let silence = self.add_hmm(&[self.tying.silence_state()], NodeLabel::Silence);
        for (from, to, cost) in [
            (exit, silence, 0.),
            (silence, after_silence, 0.),
            (exit, after_silence, SKIPPED_SILENCE_COST),
            (after_silence, entry, 0.),
        ] {
            self.decoding_graph.add_arc(from, to, cost);
        }
        self.boundaries.push(WordBoundary {
            exit,
            silence,
            after_silence,
            entry,
            ends: Vec::new(),
            starts: Vec::new(),
        });
    }

    fn add_words(&mut self) {
        let mut left_contexts: Vec<Vec<Unit>> = vec![vec![None]; self.boundaries.len()];
        let mut right_contexts = left_contexts.clone();
        for variant in &self.variants {
            left_contexts[variant.to].push(variant.phones.last().map(|stressed_phone| stressed_phone.phone));
            right_contexts[variant.from]
                .push(variant.phones.first().map(|stressed_phone| stressed_phone.phone));
        }
        for units in left_contexts.iter_mut().chain(&mut right_contexts) {
            units.sort();
            units.dedup();
        }
        for index in 0..self.variants.len() {
            let PronunciationVariant { from, to, .. } = self.variants[index];
            self.add_variant(index, &left_contexts[from], &right_contexts[to]);
        }
        for boundary in &self.boundaries {
            for &((_, right), end) in &boundary.ends {
                if right.is_none() {
                    self.decoding_graph.add_arc(end, boundary.exit, 0.0);
                }
            }
            for &(context, start) in &boundary.starts {
                if context.0.is_none() {
                    self.decoding_graph.add_arc(boundary.entry, start, 0.0);
                }
                for &(_, end) in boundary.ends.iter().filter(|(end_context, _)| *end_context == context) {
                    self.decoding_graph.add_arc(end, start, 0.0);
                }
            }
        }
    }

    /// Expands cross-word context: the first and last phones get one HMM per possible neighbour.
    fn add_variant(&mut self, index: usize, left_contexts: &[Unit], right_contexts: &[Unit]) {
        let PronunciationVariant { phones, from, to, .. } = self.variants[index];
        let mut previous_ends = Vec::new();
        for (position, stressed_phone) in phones.iter().enumerate() {
            let (is_first, is_last) = (position == 0, position + 1 == phones.len());
            let lefts = if is_first { left_contexts } else { &[Some(phones[position - 1].phone)] };
            let rights = if is_last { right_contexts } else { &[Some(phones[position + 1].phone)] };
            let mut ends = Vec::new();
            for (&left, &right) in lefts.iter().cartesian_product(rights) {
                let triphone = Triphone { left, phone: stressed_phone.phone, right };
                let states: [usize; STATES_PER_PHONE] =
                    std::array::from_fn(|substate| self.tying.get_state(triphone, substate));
                let label = NodeLabel::Phone { variant: index as u32, position: position as u32, triphone };
                let node = self.add_hmm(&states, label);
                previous_ends.iter().for_each(|&end| self.decoding_graph.add_arc(end, node, 0.0));
                if is_first {
                    self.boundaries[from].starts.push(((left, Some(stressed_phone.phone)), node));
                }
                if is_last {
                    self.boundaries[to].ends.push(((Some(stressed_phone.phone), right), node));
                }
                ends.push(node);
            }
            previous_ends = ends;
        }
    }

    /// Adds the garbage model, which leads only to the next word. If it could also lead to a skip, a
    /// mispronounced word would be decoded as an insertion plus an omission, and get no feedback.
    fn add_garbage_model(&mut self, boundary: usize, cost: f32) {
        let WordBoundary { after_silence, entry, .. } = self.boundaries[boundary];
        let (mut from, mut cost) = (after_silence, cost);
        for _ in 0..MIN_INSERTION_FRAMES / STATES_PER_PHONE {
            let node = self.add_hmm(&[self.tying.state_count(); STATES_PER_PHONE], NodeLabel::Garbage);
            self.decoding_graph.add_arc(from, node, std::mem::take(&mut cost));
            from = node;
        }
        self.decoding_graph.add_arc(from, entry, 0.0);
    }

    /// Adds jump arcs from each boundary to those after it in `order`. Long jumps share one chain of gated
    /// nodes, which keeps the arc count linear.
    fn add_jumps(
        &mut self,
        order: &[usize],
        first_token_cost: f32,
        long_jump_cost: f32,
        long_token_cost: f32,
    ) {
        let compute_short_jump_cost =
            |token_count: usize| first_token_cost + SHORT_JUMP_TOKEN_COST * (token_count - 1) as f32;
        let jump_chain: Vec<usize> = order.iter().map(|_| self.add_gated_node()).collect();
        for (index, &boundary) in order.iter().enumerate() {
            let WordBoundary { exit, silence, after_silence, entry, .. } = self.boundaries[boundary];
            for (token_count, &target) in
                order[index..].iter().enumerate().skip(1).take(MAX_SHORT_JUMP_TOKENS)
            {
                for from in [exit, after_silence] {
                    self.decoding_graph.add_arc(
                        from,
                        self.boundaries[target].entry,
                        compute_short_jump_cost(token_count),
                    );
                }
            }
            self.decoding_graph.add_arc(jump_chain[index], entry, 0.0);
            if let Some(&next) = jump_chain.get(index + 1) {
                self.decoding_graph.add_arc(jump_chain[index], next, long_token_cost);
            }
            if let Some(&chain_entry) = jump_chain.get(index + MAX_SHORT_JUMP_TOKENS + 1) {
                self.decoding_graph.add_arc(silence, chain_entry, long_jump_cost);
            }
            // Stopping early costs at most one jump, regardless of how many tokens remain.
            if order[0] == 0 && index + 1 < order.len() {
                self.decoding_graph.set_final_cost(
                    after_silence,
                    compute_short_jump_cost((order.len() - 1 - index).min(MAX_SHORT_JUMP_TOKENS + 1)),
                );
            }
        }
    }
}

/// Returns every pronunciation variant of every word, and the number of word boundaries.
fn collect_variants(transcript: &Transcript) -> (Vec<PronunciationVariant<'_>>, usize) {
    let mut variants = Vec::new();
    let mut boundary_count = transcript.tokens.len() + 1;
    for (token, spoken_forms) in transcript.tokens.iter().map(|token| &token.spoken_forms).enumerate() {
        for (spoken_form, words) in spoken_forms.iter().enumerate() {
            let mut from = token;
            for (word, pronunciations) in words.iter().map(|word| &word.pronunciations).enumerate() {
                let is_last = word + 1 == words.len();
                let to = if is_last { token + 1 } else { boundary_count };
                boundary_count += usize::from(!is_last);
                let id = WordId { token, spoken_form, word };
                variants.extend(pronunciations.iter().map(|phones| PronunciationVariant {
                    id,
                    phones,
                    from,
                    to,
                }));
                from = to;
            }
        }
    }
    (variants, boundary_count)
}
