//! Tokenizes normalized text and verbalizes each token.

use std::ops::Range;

use super::{
    Pronunciation, TextError,
    abbreviations::{self, WordContext, is_month},
    is_in_dictionary,
    numbers::{SpokenForms, spell_number, to_forms, verbalize_ordinal},
    parse_pronunciation, quantities,
};

const SOFT_HYPHEN: char = '\u{ad}';
/// The longest English words have 45 letters.
const MAX_WORD_BYTES: usize = 100;

pub(super) struct RawToken {
    /// The byte range in the normalized text.
    pub span: Range<usize>,
    pub spoken_forms: SpokenForms,
    /// The pronunciation given in braces, if any.
    pub inline_pronunciation: Option<Pronunciation>,
}

pub(super) fn tokenize(text: &str, max_tokens: usize) -> Result<Vec<RawToken>, TextError> {
    let mut tokens: Vec<RawToken> = Vec::new();
    let mut position = 0;
    while let Some(first) = text[position..].chars().next() {
        let (before, remaining) = text.split_at(position);
        if first == '{' || first == '}' {
            position += parse_inline_pronunciation(text, remaining, &mut tokens)?;
            continue;
        }
        let matched = if first.is_ascii_alphabetic() {
            Some(scan_word(before, remaining))
        } else {
            scan_number(before, remaining).or_else(|| scan_symbol(first, before, remaining))
        };
        let Some((length, spoken_forms)) = matched else {
            position += first.len_utf8();
            continue;
        };
        if length > MAX_WORD_BYTES {
            return Err(TextError::LongWord(remaining.chars().take(20).collect()));
        }
        tokens.push(RawToken { span: position..position + length, spoken_forms, inline_pronunciation: None });
        if tokens.len() > max_tokens {
            return Err(TextError::TooLong);
        }
        position += length;
    }
    Ok(tokens)
}

/// Attaches the braces that start `remaining` to the last token, and returns their byte length.
fn parse_inline_pronunciation(
    text: &str,
    remaining: &str,
    tokens: &mut Vec<RawToken>,
) -> Result<usize, TextError> {
    let inside = remaining.strip_prefix('{').and_then(|remaining| Some(remaining.split_once('}')?.0));
    let inside = inside.filter(|inside| !inside.contains('{')).ok_or(TextError::UnpairedBrace)?;
    let mut token = tokens
        .pop()
        .filter(|token| token.inline_pronunciation.is_none())
        .ok_or(TextError::BracesWithoutWord)?;
    let is_joined = |previous: &RawToken, token: &RawToken| {
        previous.inline_pronunciation.is_none()
            && matches!(&text[previous.span.end..token.span.start], "-" | "")
    };
    while let Some(previous) = tokens.pop_if(|previous| is_joined(previous, &token)) {
        token.span.start = previous.span.start;
    }
    let word = text[token.span.clone()].to_owned();
    match parse_pronunciation(inside) {
        Ok(phones) if phones.is_empty() => return Err(TextError::EmptyBraces(word)),
        Ok(phones) => token.inline_pronunciation = Some(phones),
        Err(phone) => return Err(TextError::UnknownPhone { word, phone }),
    }
    tokens.push(token);
    Ok(inside.len() + 2)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn starts_with_letter(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
}

/// Returns the byte length of the leading letters of `text`, including any `joiners` between letters.
fn scan_letters(text: &str, joiners: &[char]) -> usize {
    let is_word_char = |&(index, c): &(usize, char)| {
        c.is_ascii_alphabetic() || (joiners.contains(&c) && starts_with_letter(&text[index + c.len_utf8()..]))
    };
    let inside = text.char_indices().take(MAX_WORD_BYTES + 1).take_while(is_word_char);
    inside.last().map_or(0, |(index, c)| index + c.len_utf8())
}

/// Rejoins a word hyphenated at a line break, as in text pasted from a PDF. Returns its byte length in
/// `remaining` and its spelling.
fn dehyphenate_word(remaining: &str, head_length: usize) -> Option<(usize, String)> {
    let after_hyphen = remaining[head_length..].strip_prefix(['-', SOFT_HYPHEN])?;
    let continuation = after_hyphen.trim_start();
    let tail = &continuation[..scan_letters(continuation, &['\''])];
    let (head, gap) = (&remaining[..head_length], &after_hyphen[..after_hyphen.len() - continuation.len()]);
    let joined = format!("{head}{tail}");
    let is_compound = is_in_dictionary(head) && is_in_dictionary(tail);
    let is_split = match gap {
        "" => !is_compound && is_in_dictionary(&joined),
        " " if is_compound || !is_in_dictionary(&joined) => false,
        _ => is_in_dictionary(&joined) || !is_compound,
    };
    (is_split && !tail.is_empty()).then(|| (remaining.len() - continuation.len() + tail.len(), joined))
}

fn scan_word(before: &str, remaining: &str) -> (usize, SpokenForms) {
    let simple_length = scan_letters(remaining, &['\'', SOFT_HYPHEN]);
    let hyphenated_length = scan_letters(remaining, &['\'', '-']);
    let dotted_length = scan_letters(remaining, &['.']);
    // "U.S.A" and "Ph.D", but not a missing space after a sentence.
    let is_initials =
        |text: &str| text.split('.').all(|part| part.len() == 1) || text.eq_ignore_ascii_case("ph.d");
    let (length, spelling) =
        if hyphenated_length > simple_length && is_in_dictionary(&remaining[..hyphenated_length]) {
            (hyphenated_length, remaining[..hyphenated_length].to_owned())
        } else if dotted_length > simple_length && is_initials(&remaining[..dotted_length]) {
            (dotted_length, remaining[..dotted_length].to_owned())
        } else {
            dehyphenate_word(remaining, simple_length)
                .unwrap_or_else(|| (simple_length, remaining[..simple_length].to_owned()))
        };
    let spelling = spelling.replace(SOFT_HYPHEN, "");
    let context = WordContext { before, after: &remaining[length..] };
    // In "'em" and "singin'" the apostrophe is part of the word; elsewhere it is a quotation mark.
    let elided = [
        (before.ends_with('\'') && spelling.len() <= 3).then(|| format!("'{spelling}")),
        (context.after.starts_with('\'') && spelling.ends_with("in")).then(|| format!("{spelling}'")),
    ];
    let elided = elided.into_iter().flatten().filter(|word| is_in_dictionary(word));
    (length, elided.chain(abbreviations::verbalize_word(&spelling, &context)).collect())
}

fn scan_number(before: &str, remaining: &str) -> Option<(usize, SpokenForms)> {
    let after_currency =
        remaining.strip_prefix(['$', '£', '€', '¥']).map(|amount| amount.trim_start_matches([' ', '.']));
    let after_point =
        remaining.strip_prefix('.').filter(|_| before.is_empty() || before.ends_with([' ', '(']));
    if !starts_with_digit(after_currency.or(after_point).unwrap_or(remaining)) {
        return None;
    }
    let (length, mut forms) = quantities::verbalize_numeric_token(remaining)?;
    if let Ok(day @ 1..=31) = remaining[..length].trim_end_matches(|c| "stndrh".contains(c)).parse() {
        let context = WordContext { before, after: &remaining[length..] };
        let ordinal_form = verbalize_ordinal(day).remove(0);
        let date_forms = if is_month(context.get_previous_word()) {
            vec![ordinal_form.clone(), format!("the {ordinal_form}")]
        } else if is_month(context.get_next_word()) && context.get_previous_word().eq_ignore_ascii_case("the")
        {
            vec![format!("{ordinal_form} of"), ordinal_form]
        } else if is_month(context.get_next_word()) {
            vec![format!("the {ordinal_form} of"), format!("{ordinal_form} of"), ordinal_form]
        } else {
            Vec::new()
        };
        forms = [date_forms, forms].concat();
    } else if remaining.starts_with('0')
        && length == 2
        && let Ok(value) = remaining[..2].parse()
    {
        forms.push(spell_number(value));
    }
    Some((length, forms))
}

fn scan_symbol(sign: char, before: &str, remaining: &str) -> Option<(usize, SpokenForms)> {
    let after = &remaining[sign.len_utf8()..];
    let follows_digit = before.ends_with(|c: char| c.is_ascii_digit());
    let follows_letter = before.ends_with(|c: char| c.is_ascii_alphabetic());
    let starts_word = before.is_empty() || before.ends_with([' ', '(']);
    let is_domain = || ["com", "org", "net", "edu", "gov"].contains(&&after[..scan_letters(after, &[])]);
    let forms: &[&str] = match sign {
        '&' => &["and"],
        '+' => &["plus", "and"],
        '=' if !before.ends_with('=') && !after.starts_with('=') => &["equals", "is", "is equal to"],
        '@' => &["at"],
        '%' => &["percent"],
        '°' => &["degrees"],
        '×' => &["times", "by"],
        '÷' => &["divided by"],
        '§' => &["section"],
        '$' => &["dollars", "dollar"],
        '£' => &["pounds", "pound"],
        '€' => &["euros", "euro"],
        '#' if starts_with_digit(after) => &["number"],
        '-' | '–' if follows_digit && starts_with_digit(after) => &["to", "through", "minus"],
        '-' if starts_word && starts_with_digit(after) => &["minus", "negative"],
        '.' if follows_letter && is_domain() => &["dot"],
        _ => return None,
    };
    Some((sign.len_utf8(), to_forms(forms)))
}
