//! The HTML student report, for one recording.

use std::slice;

use accentor_engine::{
    audio::{Audio, encode_wav},
    scoring::{Assessment, WordStatus},
    text::{Notation, restore_punctuation, strip_inline_pronunciations},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use maud::{Markup, PreEscaped, html};

use super::{
    RATE_LABEL, format_phone_with_example, isolate_text, join_markup, render_note, render_page, render_table,
};
use crate::{
    coach::select_advice,
    report::formatting::{describe_errors, format_rounded, format_score, get_grade_key},
    review::{ClassOverview, ReadingSummary, ScoreKind, ScoredRecording, is_word_correct},
};

/// `assignment` is the title of what was read.
pub fn render_student_page(assignment: &str, scored: &ScoredRecording, audio: Option<&Audio>) -> String {
    let (summary, marked) = (scored.summarise(), scored.apply_marks());
    let notes = [
        ("Not scored", summary.problem.as_deref().unwrap_or_default()),
        ("About the recording", &summary.warnings.join(" ")),
        ("From your teacher", scored.marks.comment.trim()),
    ];
    let body = html! {
        (render_metrics(scored, &summary))
        @for (label, text) in notes {
            @if !text.is_empty() { (render_note(label, isolate_text(text))) }
        }
        h2 { "The reading" }
        @if let Some(audio) = audio {
            audio controls src={ "data:audio/wav;base64," (BASE64_STANDARD.encode(encode_wav(audio))) } {}
        }
        @if marked.words.is_empty() {
            p { (strip_inline_pronunciations(&marked.text)) }
        } @else {
            (render_passage(scored, &marked, audio.is_some()))
            (render_legend(&summary, audio.is_some()))
            (render_advice(&marked))
            (render_substitutions(&ClassOverview::from_results(slice::from_ref(scored))))
        }
    };
    render_page(scored.title(), assignment, body, slice::from_ref(scored))
}

fn render_metrics(scored: &ScoredRecording, summary: &ReadingSummary) -> Markup {
    html! {
        dl.figures {
            @for kind in ScoreKind::ALL {
                div {
                    dt { (kind.label()) @if scored.marks.scores.contains_key(&kind) { " (teacher)" } }
                    dd { (format_score(summary, kind)) }
                }
            }
            div {
                dt { (RATE_LABEL) }
                dd { (format_rounded(summary.words_correct_per_minute)) }
            }
        }
    }
}

fn render_passage(scored: &ScoredRecording, marked: &Assessment, can_play: bool) -> Markup {
    let spoken = marked.words.iter().map(|word| (word.span.clone(), &word.text[..]));
    let words = (restore_punctuation(&marked.text, spoken).into_iter().enumerate())
        .map(|(index, written)| render_word(scored, marked, index, &written.text, can_play));
    html! { div.passage { (join_markup(words, "\n")) } }
}

fn render_word(
    scored: &ScoredRecording,
    marked: &Assessment,
    index: usize,
    written: &str,
    can_play: bool,
) -> Markup {
    let word = &marked.words[index];
    let (class, note) = match word.status {
        WordStatus::Omitted if word.audio_missing => ("inserted", "no sound".to_owned()),
        WordStatus::Omitted => ("omitted", "skipped".to_owned()),
        WordStatus::Inserted if word.text.is_empty() => ("inserted", "extra".to_owned()),
        WordStatus::Inserted => ("inserted", "repeated".to_owned()),
        WordStatus::Read if !is_word_correct(marked, &scored.marks, index) => ("read", "misread".to_owned()),
        WordStatus::Read => ("read", describe_errors(word).join(", ")),
    };
    let times = word.start.zip(word.end).filter(|_| can_play);
    let (start, end) = times.map(|(start, end)| (format!("{start:.2}"), format!("{end:.2}"))).unzip();
    html! {
        span class={ "word " (class) } data-start=[start] data-end=[end] {
            b { @if written.is_empty() { "…" } @else { (written) } }
            @if word.status == WordStatus::Read {
                @for phone in &word.phones {
                    span class=(get_grade_key(phone.grade)) title=(format!("{:.0} out of 100", phone.score)) {
                        (phone.to_stressed_phone().ipa())
                    }
                }
            }
            small { (note) }
        }
    }
}

fn render_legend(summary: &ReadingSummary, can_play: bool) -> Markup {
    html! {
        p.muted {
            span.good { "Good" } " " span.accented { "Almost" } " " span.wrong { "Not yet" }
            (PreEscaped(" &nbsp; ")) "Words: " (summary.correct) " correct, " (summary.misread) " misread, "
            (summary.skipped) " skipped, " (summary.extra) " extra. "
            @if can_play { span.on-screen { "Click a word to hear it." } }
        }
    }
}

fn render_advice(marked: &Assessment) -> Markup {
    let items = select_advice(marked, Notation::Ipa);
    html! {
        @if !items.is_empty() {
            h2 { "Work on this" }
            ol { @for advice in &items { li { b { (advice.diagnosis) } " " (advice.remedy) } } }
        }
    }
}

fn render_substitutions(overview: &ClassOverview) -> Markup {
    let rows = overview.substitutions.iter().map(|substitution| {
        html! {
            td { (format_phone_with_example(substitution.expected)) }
            td { (format_phone_with_example(substitution.heard)) }
            td { (substitution.examples[0].word) }
            td.number { (substitution.occurrence_count) }
        }
    });
    html! {
        @if !overview.substitutions.is_empty() {
            h2 { "Sounds that were changed" }
            (render_table("", &["Sound", "Sounded like", "For example in"], &["Times"], rows))
        }
    }
}
