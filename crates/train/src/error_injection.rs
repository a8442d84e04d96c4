//! Error injection: creates labelled mispronunciations as differences between the canonical and the spoken
//! phone sequences.

use accentor_engine::text::{Phone, Pronunciation, Stress, StressedPhone, Transcript, Word};
use rand::prelude::*;

/// A phone-level error. Each `position` is an index into the canonical pronunciation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InjectedError {
    Substitution {
        position: usize,
        spoken: Phone,
    },
    Deletion {
        position: usize,
    },
    /// A phone is inserted before `position`, which may equal the word's length.
    Insertion {
        position: usize,
    },
    /// The primary stress moves to `position`.
    StressShift {
        position: usize,
    },
}

/// A word's canonical and spoken pronunciations, and the error that separates them.
#[derive(Clone, Debug)]
pub struct Mispronunciation {
    pub canonical: Pronunciation,
    pub spoken: Pronunciation,
    pub error: InjectedError,
}

/// Which side of a [`Mispronunciation`] keeps the original word.
#[derive(Clone, Copy, PartialEq)]
pub enum FixedSide {
    /// The recording is fixed, and the transcript is altered.
    Spoken,
    /// The transcript is fixed, and the audio is synthesized or spliced with the error.
    Canonical,
}

impl Mispronunciation {
    pub fn substitute_phone(
        word: &[StressedPhone],
        fixed_side: FixedSide,
        position: usize,
        substitute: Phone,
    ) -> Self {
        let mut altered = word.to_vec();
        altered[position].phone = substitute;
        let (canonical, spoken) =
            if fixed_side == FixedSide::Spoken { (altered, word.to_vec()) } else { (word.to_vec(), altered) };
        Mispronunciation {
            error: InjectedError::Substitution { position, spoken: spoken[position].phone },
            canonical,
            spoken,
        }
    }

    /// The TTS voices reduce every unstressed vowel, so such a substitution is absent from their audio.
    pub fn is_unstressed_vowel_substitution(&self) -> bool {
        matches!(self.error, InjectedError::Substitution { position, .. } if self.canonical[position].stress == Some(Stress::Unstressed))
    }

    /// Samples an error, or `None` if the sampled error type does not apply to `word`.
    pub fn sample(word: &[StressedPhone], fixed_side: FixedSide, rng: &mut SmallRng) -> Option<Self> {
        match rng.random_range(0..100) {
            0..72 => Self::sample_substitution(word, fixed_side, rng),
            72..86 => Self::sample_deletion(word, fixed_side, rng),
            _ => Self::sample_insertion(word, fixed_side, rng),
        }
    }

    fn sample_substitution(
        word: &[StressedPhone],
        fixed_side: FixedSide,
        rng: &mut SmallRng,
    ) -> Option<Self> {
        // Oversample the rarer phones, which would otherwise get few examples.
        let is_common = |phone| matches!(phone, Phone::AH | Phone::T | Phone::N | Phone::D | Phone::IH);
        let positions: Vec<usize> = (0..word.len()).collect();
        let position = *positions
            .choose_weighted(rng, |&index| if is_common(word[index].phone) { 1 } else { 2 })
            .ok()?;
        let original = word[position].phone;
        let allows_distant = rng.random_bool(0.12);
        let is_candidate = |&substitute: &Phone| {
            if allows_distant {
                substitute != original && substitute.is_vowel() == original.is_vowel()
            } else {
                original.is_confusable_with(substitute)
            }
        };
        let substitute = Phone::ALL.into_iter().filter(is_candidate).choose(rng)?;
        is_audible(word, position, substitute)
            .then(|| Self::substitute_phone(word, fixed_side, position, substitute))
    }

    pub fn sample_deletion(
        word: &[StressedPhone],
        fixed_side: FixedSide,
        rng: &mut SmallRng,
    ) -> Option<Self> {
        use Phone::*;
        let is_final = rng.random_bool(0.7);
        if fixed_side == FixedSide::Spoken {
            let position = if is_final { word.len() } else { rng.random_range(0..word.len()) };
            let phone =
                *[S, Z, T, D, S, Z, T, D, K, P, V, F, TH, L, R, N, M, NG, HH, G, B, W, Y].choose(rng)?;
            let canonical = insert_phone(word, position, phone.into())?;
            Some(Mispronunciation {
                canonical,
                spoken: word.to_vec(),
                error: InjectedError::Deletion { position },
            })
        } else {
            let position = if is_final { word.len() - 1 } else { rng.random_range(0..word.len()) };
            let spoken = delete_phone(word, position).filter(|_| !word[position].phone.is_vowel())?;
            Some(Mispronunciation {
                canonical: word.to_vec(),
                spoken,
                error: InjectedError::Deletion { position },
            })
        }
    }

    pub fn sample_insertion(
        word: &[StressedPhone],
        fixed_side: FixedSide,
        rng: &mut SmallRng,
    ) -> Option<Self> {
        use Phone::*;
        let is_vowel = rng.random_bool(0.7);
        if fixed_side == FixedSide::Spoken {
            let position =
                (0..word.len()).filter(|&index| word[index].phone.is_vowel() == is_vowel).choose(rng)?;
            let canonical =
                delete_phone(word, position).filter(|_| word[position].stress != Some(Stress::Primary))?;
            Some(Mispronunciation {
                canonical,
                spoken: word.to_vec(),
                error: InjectedError::Insertion { position },
            })
        } else {
            let is_valid_position = |&position: &usize| {
                let neighbours = &word[position.saturating_sub(1)..(position + 1).min(word.len())];
                !is_vowel || neighbours.iter().all(|stressed_phone| !stressed_phone.phone.is_vowel())
            };
            let position = (0..=word.len()).filter(is_valid_position).choose(rng)?;
            let phone = *if is_vowel { &[AH, AH, EH, IH, IY, UH][..] } else { &[S, T, D, G, K, HH, R, N] }
                .choose(rng)?;
            let spoken = insert_phone(
                word,
                position,
                StressedPhone { phone, stress: is_vowel.then_some(Stress::Unstressed) },
            )?;
            Some(Mispronunciation {
                canonical: word.to_vec(),
                spoken,
                error: InjectedError::Insertion { position },
            })
        }
    }

    /// Samples a stress shift, which only TTS can realise.
    pub fn sample_stress_shift(word: &[StressedPhone], rng: &mut SmallRng) -> Option<Self> {
        let is_primary = |stressed_phone: &StressedPhone| stressed_phone.stress == Some(Stress::Primary);
        let position = (0..word.len())
            .filter(|&index| word[index].phone.is_vowel() && !is_primary(&word[index]))
            .choose(rng)?;
        let mut spoken = word.to_vec();
        spoken[word.iter().position(is_primary)?].stress = Some(Stress::Unstressed);
        spoken[position].stress = Some(Stress::Primary);
        Some(Mispronunciation {
            canonical: word.to_vec(),
            spoken,
            error: InjectedError::StressShift { position },
        })
    }
}

/// False for variation that is normal in native speech, and for a `substitute` equal to a
/// neighbouring phone.
fn is_audible(word: &[StressedPhone], position: usize, substitute: Phone) -> bool {
    use Phone::*;
    let StressedPhone { phone, stress } = word[position];
    let is_pair = |a, b| [phone, substitute] == [a, b] || [phone, substitute] == [b, a];
    let is_unstressed = stress == Some(Stress::Unstressed);
    let [before, after] =
        [position.checked_sub(1), Some(position + 1)].map(|index| Some(word.get(index?)?.phone));
    let may_be_flapped =
        before.is_some_and(|phone| phone.is_vowel() || phone == R) && after.is_none_or(Phone::is_vowel);
    let is_variant = is_pair(AA, AO)
        || is_unstressed && (is_pair(AH, IH) || is_pair(AH, UH) || is_pair(AH, EH) || is_pair(IH, EH))
        || is_pair(T, D) && may_be_flapped
        || after == Some(R)
            && (is_pair(IH, IY) || is_pair(AE, EH) || is_pair(EH, EY) || is_pair(AO, OW) || is_pair(UH, UW));
    !is_variant && ![before, after].contains(&Some(substitute))
}

fn insert_phone(
    word: &[StressedPhone],
    position: usize,
    stressed_phone: StressedPhone,
) -> Option<Pronunciation> {
    let (before, after) = word.split_at(position);
    let has_similar_neighbour = [before.last(), after.first()].into_iter().flatten().any(|neighbour| {
        neighbour.phone.is_confusable_with(stressed_phone.phone) || neighbour.phone == stressed_phone.phone
    });
    (!has_similar_neighbour).then(|| [before, &[stressed_phone], after].concat())
}

fn delete_phone(word: &[StressedPhone], position: usize) -> Option<Pronunciation> {
    let remaining = [&word[..position], &word[position + 1..]].concat();
    (remaining.len() >= 2 && remaining.iter().any(|stressed_phone| stressed_phone.phone.is_vowel()))
        .then_some(remaining)
}

/// The transcript as spoken. `mispronunciations` has one entry per token.
pub fn apply_mispronunciations(
    canonical: &Transcript,
    mispronunciations: &[Option<Mispronunciation>],
) -> Transcript {
    let mut spoken = canonical.clone();
    for (token_index, mispronunciation) in mispronunciations.iter().enumerate() {
        mispronunciation.iter().for_each(|mispronunciation| {
            set_pronunciation(&mut spoken, token_index, &mispronunciation.spoken)
        });
    }
    spoken
}

/// Restricts a token to one pronunciation, as the brace syntax does.
pub fn set_pronunciation(transcript: &mut Transcript, token_index: usize, pronunciation: &[StressedPhone]) {
    let spoken_forms = &mut transcript.tokens[token_index].spoken_forms;
    *spoken_forms =
        vec![vec![Word { pronunciations: vec![pronunciation.to_vec()], ..spoken_forms[0][0].clone() }]];
}
