//! The HTML class report.

use itertools::{Itertools, chain};
use maud::{Markup, html};

use super::{
    RATE_LABEL, format_phone_with_example, isolate_text, join_markup, render_note, render_page, render_table,
};
use crate::{
    report::formatting::{format_rounded, format_score},
    review::{AbsentStudent, ClassOverview, PhoneCounts, ScoreKind, ScoredRecording},
};

/// `absent` names the students who handed nothing in.
pub fn render_class_page(
    title: &str,
    subtitle: &str,
    results: &[ScoredRecording],
    absent: &[AbsentStudent],
) -> String {
    let metric_headers = chain!(ScoreKind::ALL.map(ScoreKind::label), [RATE_LABEL, "Miscues"]).collect_vec();
    let absent_names = absent.iter().map(|student| isolate_text(student.get_label()));
    let overview = ClassOverview::from_results(
        &results.iter().filter(|scored| !scored.identity.is_unmatched).cloned().collect_vec(),
    );
    let body = html! {
        (render_table("results", &["Student"], &metric_headers, results.iter().map(render_result_cells)))
        @if !absent.is_empty() { (render_note("Not handed in", join_markup(absent_names, ", "))) }
        @if !overview.rows.is_empty() { (render_heatmap(&overview)) }
        @if !overview.hardest_words.is_empty() { (render_common_errors(&overview)) }
    };
    render_page(title, subtitle, body, results)
}

fn render_result_cells(scored: &ScoredRecording) -> Markup {
    let summary = scored.summarise();
    let notes = [
        if scored.identity.is_unmatched { "Matched to no student, so not in the totals." } else { "" },
        summary.problem.as_deref().unwrap_or_default(),
        &summary.warnings.join(" "),
        &scored.marks.comment,
    ]
    .map(isolate_text);
    html! {
        td { (isolate_text(scored.title())) small { (join_markup(notes, " ")) } }
        @for kind in ScoreKind::ALL { td.number { (format_score(&summary, kind)) } }
        td.number { (format_rounded(summary.words_correct_per_minute)) }
        td.number { (format_rounded(summary.count_miscues().map(|count| count as f32))) }
    }
}

fn render_common_errors(overview: &ClassOverview) -> Markup {
    let words = overview.hardest_words.iter().map(|word| {
        html! {
            td { (word.word) }
            td.number { (format_rounded(Some(word.mean_score))) }
            td.number { (word.examples.len()) }
        }
    });
    let substitutions = overview.substitutions.iter().map(|substitution| {
        html! {
            td { (format_phone_with_example(substitution.expected)) }
            td { (format_phone_with_example(substitution.heard)) }
            td.number { (substitution.examples.len()) }
        }
    });
    html! {
        div.pair {
            section {
                h2 { "Hardest words" }
                (render_table("", &["Word"], &["Mean score", "Students"], words))
            }
            section {
                h2 { "Commonest substitutions" }
                (render_table("", &["Sound", "Sounded like"], &["Students"], substitutions))
            }
        }
    }
}

fn render_heatmap(overview: &ClassOverview) -> Markup {
    html! {
        h2 { "Sounds by student" }
        p.muted {
            "Each number counts the times a sound was flagged. "
            "The darker the cell, the larger the share of that sound that was flagged. A dot: not said."
        }
        table.heat {
            thead {
                tr {
                    th {}
                    @for &phone in &overview.phones {
                        th title=(format_phone_with_example(phone)) { (phone.ipa()) }
                    }
                }
            }
            tbody {
                @for row in &overview.rows {
                    tr {
                        th { (isolate_text(&row.title)) }
                        @for phone in &overview.phones { (render_heatmap_cell(row.phone_counts[phone.index()])) }
                    }
                }
            }
        }
    }
}

fn render_heatmap_cell(counts: PhoneCounts) -> Markup {
    let Some(flagged_rate) = counts.compute_flagged_rate() else { return html! { td { "·" } } };
    let background = colorous::ORANGE_RED.eval_continuous(flagged_rate.into());
    let text_colour = if flagged_rate > 0.6 { "#fff" } else { "#000" };
    let style = format!("background:#{background:x};color:{text_colour}");
    html! {
        td style=(style) title={ (counts.flagged) " of " (counts.total) } {
            @if counts.flagged > 0 { (counts.flagged) }
        }
    }
}
