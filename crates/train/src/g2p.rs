//! Trains the G2P model, a joint-sequence (graphone) n-gram model, on the lexicon. Training is
//! deterministic.

use std::{collections::HashMap, fmt, path::Path};

use accentor_engine::text::{
    Phone, Pronunciation, StressedPhone,
    g2p::{G2pModel, Graphone, LetterCosts, NGRAM_ORDER, NGramModel},
    iter_dictionary,
};
use itertools::Itertools;
use sha2::{Digest, Sha256};

/// Keeps the file under 3 MB.
const MAX_NGRAMS: usize = 640_000;
const ALIGNMENT_ITERATIONS: usize = 6;
/// Rarer graphones come from abbreviations and errors in the lexicon.
const MIN_GRAPHONE_COUNT: usize = 4;

type LexiconEntry = (&'static str, Vec<Pronunciation>);

/// Word accuracies and the phone error rate on held-out words, from 0 to 1.
pub struct G2pAccuracy {
    word_count: usize,
    word_accuracy: f32,
    word_accuracy_with_stress: f32,
    n_best_accuracy: f32,
    phone_error_rate: f32,
}

impl fmt::Display for G2pAccuracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "held-out words: {}", self.word_count)?;
        writeln!(f, "first guess right: {:.1}%", 100.0 * self.word_accuracy)?;
        writeln!(f, "first guess right, with every stress: {:.1}%", 100.0 * self.word_accuracy_with_stress)?;
        writeln!(f, "an accepted guess right: {:.1}%", 100.0 * self.n_best_accuracy)?;
        write!(f, "phone error rate: {:.1}%", 100.0 * self.phone_error_rate)
    }
}

/// Saves a model trained on all words, and returns the accuracy of a second model with 5% of them held out.
pub fn train_g2p(path: &Path) -> anyhow::Result<G2pAccuracy> {
    let entries = iter_dictionary()
        .filter(|(word, _)| word.bytes().all(|byte| byte.is_ascii_lowercase()))
        .collect_vec();
    let (held_out, training): (Vec<_>, Vec<_>) =
        entries.iter().cloned().partition(|(word, _)| Sha256::digest(word)[0] < 13);
    super::write_file(path, &postcard::to_vec(&fit_g2p_model(&entries))?)?;
    Ok(evaluate_model(&fit_g2p_model(&training), &held_out))
}

pub fn strip_stress(pronunciation: &[StressedPhone]) -> Vec<Phone> {
    pronunciation.iter().map(|stressed_phone| stressed_phone.phone).collect()
}

fn fit_g2p_model(entries: &[LexiconEntry]) -> G2pModel {
    let examples = entries.iter().flat_map(|(word, pronunciations)| {
        pronunciations
            .iter()
            .map(|pronunciation| (word.as_bytes(), pronunciation, strip_stress(pronunciation)))
    });
    let examples = examples.collect_vec();
    let letter_costs =
        fit_letter_costs(&examples.iter().map(|(word, _, phones)| (*word, &phones[..])).collect_vec());
    let aligned = examples.iter().filter_map(|(word, pronunciation, phones)| {
        let pairs = word.iter().zip(letter_costs.align(word, phones)?);
        Some(
            pairs
                .rev()
                .map(|(&letter, chunk)| Graphone { letter, phones: pronunciation[chunk].to_vec() })
                .collect_vec(),
        )
    });
    let aligned = aligned.collect_vec();

    // Frequent graphones get the small IDs, which serialise as one-byte varints.
    let counts = aligned.iter().flatten().counts();
    let frequent =
        aligned.iter().flatten().unique().filter(|graphone| counts[graphone] >= MIN_GRAPHONE_COUNT);
    let mut graphones = vec![Graphone { letter: 0, phones: Vec::new() }];
    graphones.extend(frequent.sorted_by_key(|graphone| std::cmp::Reverse(counts[graphone])).cloned());
    let symbols: HashMap<&Graphone, u16> = graphones.iter().zip(0..).collect();
    let sequences = aligned.iter().filter_map(|word| {
        let inner: Vec<u16> =
            word.iter().map(|graphone| symbols.get(graphone).copied()).collect::<Option<_>>()?;
        Some([&[G2pModel::BOUNDARY_SYMBOL], &inner[..], &[G2pModel::BOUNDARY_SYMBOL]].concat())
    });
    let mut trie = NGramTrie::from_sequences(sequences);
    trie.apply_kneser_ney();
    let ngrams = trie.prune(MAX_NGRAMS);
    G2pModel { letter_costs, graphones, ngrams }
}

/// Viterbi training, initialised from words with as many phones as letters, where any letter may be silent.
fn fit_letter_costs(examples: &[(&[u8], &[Phone])]) -> LetterCosts {
    let equal_length = examples.iter().filter(|(word, phones)| word.len() == phones.len());
    let one_to_one = equal_length.flat_map(|(word, phones)| word.iter().copied().zip(phones.chunks(1)));
    let silent = one_to_one.clone().step_by(7).map(|(letter, _)| (letter, &[][..]));
    (0..ALIGNMENT_ITERATIONS).fold(LetterCosts::from_examples(one_to_one.chain(silent)), |costs, _| {
        LetterCosts::from_examples(examples.iter().flat_map(|&(word, phones)| {
            let chunks = costs.align(word, phones).unwrap_or_default();
            word.iter().copied().zip(chunks.into_iter().map(move |chunk| &phones[chunk]))
        }))
    })
}

#[derive(Clone, Default)]
struct NGramNode {
    symbol: u16,
    order: usize,
    /// The n-gram without its last symbol.
    parent: usize,
    /// The n-gram without its first symbol.
    suffix: usize,
    count: u32,
    /// The number of distinct symbols that precede it.
    continuation_count: u32,
    probability: f32,
    /// The weight that this history gives to the lower-order distribution.
    back_off: f32,
}

/// Every observed n-gram. A node's index is greater than its parent's and its suffix's.
struct NGramTrie(Vec<NGramNode>);

impl NGramTrie {
    fn from_sequences(sequences: impl Iterator<Item = Vec<u16>>) -> Self {
        let mut nodes = vec![NGramNode::default()];
        let mut children = HashMap::new();
        for sequence in sequences {
            let mut histories = vec![0];
            for symbol in sequence {
                let mut next = vec![0];
                for (order, &parent) in histories.iter().enumerate().take(NGRAM_ORDER) {
                    let suffix = next[order];
                    let node = *children.entry((parent as u32, symbol)).or_insert_with(|| {
                        nodes[suffix].continuation_count += 1;
                        nodes.push(NGramNode {
                            symbol,
                            order: order + 1,
                            parent,
                            suffix,
                            ..NGramNode::default()
                        });
                        nodes.len() - 1
                    });
                    nodes[node].count += 1;
                    next.push(node);
                }
                histories = next;
            }
        }
        NGramTrie(nodes)
    }

    /// Interpolated modified Kneser-Ney smoothing, with three discounts per order (Chen and Goodman).
    fn apply_kneser_ney(&mut self) {
        let nodes = &mut self.0;
        let adjusted_count =
            |node: &NGramNode| if node.continuation_count > 0 { node.continuation_count } else { node.count };
        let counts_of_counts = nodes[1..].iter().counts_by(|node| (node.order, adjusted_count(node)));
        let discount = |node: &NGramNode| {
            let class = adjusted_count(node).min(3);
            let count_of_count =
                |count| counts_of_counts.get(&(node.order, count)).map_or(1.0, |&n| n as f32);
            let y = count_of_count(1) / (count_of_count(1) + 2.0 * count_of_count(2));
            let class_f = class as f32;
            (class_f - (class_f + 1.0) * y * count_of_count(class + 1) / count_of_count(class))
                .clamp(0.1, class_f - 0.01)
        };
        let discounts =
            nodes.iter().map(|node| if node.order == 0 { 0.0 } else { discount(node) }).collect_vec();
        let (mut totals, mut discounted) = (vec![0.0; nodes.len()], vec![0.0; nodes.len()]);
        for (node, discount) in nodes.iter().zip(&discounts).skip(1) {
            totals[node.parent] += adjusted_count(node) as f32;
            discounted[node.parent] += discount;
        }
        nodes[0].probability = 1.0 / nodes.iter().filter(|node| node.order == 1).count() as f32;
        for index in 1..nodes.len() {
            let NGramNode { parent, suffix, .. } = nodes[index];
            nodes[parent].back_off = discounted[parent] / totals[parent];
            let discounted_probability =
                (adjusted_count(&nodes[index]) as f32 - discounts[index]) / totals[parent];
            nodes[index].probability =
                discounted_probability + nodes[parent].back_off * nodes[suffix].probability;
        }
    }

    /// Keeps the n-grams that add most to the training words' likelihood.
    fn prune(&self, max_ngrams: usize) -> NGramModel {
        let nodes = &self.0;
        let gain = |node: &NGramNode| match node.order {
            0 | 1 => f32::INFINITY,
            _ => {
                node.count as f32
                    * (node.probability / (nodes[node.parent].back_off * nodes[node.suffix].probability)).ln()
            }
        };
        let mut gains = nodes.iter().map(gain).collect_vec();
        for (index, node) in nodes.iter().enumerate().rev() {
            for needed in [node.parent, node.suffix] {
                gains[needed] = gains[needed].max(gains[index]);
            }
        }
        let threshold =
            gains.iter().copied().sorted_by(|a, b| b.total_cmp(a)).nth(max_ngrams).unwrap_or(f32::MIN);
        let children = (1..nodes.len())
            .filter(|&index| gains[index] > threshold)
            .into_group_map_by(|&index| nodes[index].parent);

        let (mut ngrams, mut queue) = (NGramModel::default(), std::collections::VecDeque::from([0]));
        while let Some(index) = queue.pop_front() {
            let retained = children.get(&index).map_or(&[][..], Vec::as_slice);
            let leftover_mass = |select_node: &dyn Fn(usize) -> usize| {
                (1.0 - retained.iter().map(|&child| nodes[select_node(child)].probability).sum::<f32>())
                    .max(1e-6)
            };
            let back_off = leftover_mass(&|child| child) / leftover_mass(&|child| nodes[child].suffix);
            ngrams.push(nodes[index].symbol, retained.len() as u16, nodes[index].probability, back_off);
            queue.extend(retained.iter().sorted_by_key(|&&child| nodes[child].symbol));
        }
        ngrams
    }
}

pub fn compute_edit_distance<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    let last_row = a.iter().zip(1..).fold((0..=b.len()).collect_vec(), |above, (x, first)| {
        b.iter().enumerate().fold(vec![first], |mut row, (column, y)| {
            row.push((above[column] + usize::from(x != y)).min(above[column + 1] + 1).min(row[column] + 1));
            row
        })
    });
    last_row[b.len()]
}

fn evaluate_model(model: &G2pModel, held_out: &[LexiconEntry]) -> G2pAccuracy {
    let (mut correct, mut with_stress, mut n_best_correct, mut errors, mut phone_count) = (0, 0, 0, 0, 0);
    for (word, references) in held_out {
        let hypotheses = model.predict(word);
        let best = hypotheses.first().cloned().unwrap_or_default();
        let distances = references.iter().map(|reference| {
            (compute_edit_distance(&strip_stress(&best), &strip_stress(reference)), reference.len())
        });
        let (distance, reference_length) = distances.min().unwrap_or_default();
        correct += usize::from(distance == 0);
        with_stress += usize::from(references.contains(&best));
        n_best_correct += usize::from(
            hypotheses.iter().cartesian_product(references).any(|(a, b)| strip_stress(a) == strip_stress(b)),
        );
        errors += distance;
        phone_count += reference_length;
    }
    let to_fraction = |count: usize| count as f32 / held_out.len() as f32;
    G2pAccuracy {
        word_count: held_out.len(),
        word_accuracy: to_fraction(correct),
        word_accuracy_with_stress: to_fraction(with_stress),
        n_best_accuracy: to_fraction(n_best_correct),
        phone_error_rate: errors as f32 / phone_count as f32,
    }
}
