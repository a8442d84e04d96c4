//! Error overview of a class on one assignment, or of one student on all: phones, words and substitutions.

use accentor_engine::text::Notation;
use egui::Ui;
use itertools::Itertools;

use super::{action::ClassAction, page_context::PageContext};
use crate::{
    app::{
        clip::Clip,
        job::{BoxError, Job},
        labels::format_count,
        player::PlaybackSource,
        theme::{Palette, TypeStyle},
        widgets::{self, Button, ColourScale, Heatmap, Icon},
    },
    review::{ClassOverview, ScoredRecording, WordOccurrence},
    store::{
        Store,
        class::{AssignmentId, Class, StudentId, Submission, SubmissionId, get_name_sort_key},
    },
};

const MAX_EXAMPLES: usize = 3;
const MIN_LIST_WIDTH: f32 = 380.0;

#[derive(Clone, Copy)]
pub enum OverviewScope {
    Assignment(AssignmentId),
    Student(StudentId),
}

/// Submissions, each with its row label.
type OverviewRows = Vec<(Submission, String)>;

impl OverviewScope {
    fn get_row_noun(self) -> &'static str {
        match self {
            OverviewScope::Assignment(_) => "student",
            OverviewScope::Student(_) => "assignment",
        }
    }

    fn collect_rows(self, class: &Class) -> OverviewRows {
        let counted = class.submissions.iter().filter(|s| s.is_in_class_totals() && s.is_scored());
        match self {
            OverviewScope::Assignment(id) => {
                let rows = counted.filter(|s| s.assignment == id).map(|s| (s.clone(), s.title().to_owned()));
                rows.sorted_by_cached_key(|(_, name)| get_name_sort_key(name)).collect()
            }
            OverviewScope::Student(id) => {
                let student_submissions =
                    counted.filter(|s| s.student == Some(id)).sorted_by_key(|s| s.assignment).rev();
                student_submissions
                    .filter_map(|s| Some((s.clone(), class.find_assignment(s.assignment)?.title.clone())))
                    .collect()
            }
        }
    }
}

/// The cache does not detect changed marks, so create a new panel after marking.
#[derive(Default)]
pub struct ClassOverviewPanel {
    /// The rows of the latest request. The overview is recomputed when they change.
    requested_rows: OverviewRows,
    overview_job: Job<(OverviewRows, ClassOverview)>,
    computed: Option<(OverviewRows, ClassOverview)>,
    clip_job: Job<Clip>,
}

impl ClassOverviewPanel {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PageContext, scope: OverviewScope) {
        self.poll_jobs(context, scope);
        let Some((rows, overview)) = self.computed.as_ref().filter(|(rows, _)| !rows.is_empty()) else {
            if !self.overview_job.is_running() {
                let text =
                    "The hardest sounds and words appear here once a student's recording has been scored.";
                widgets::show_empty_state(ui, Icon::GRID, "Nothing is scored yet", text, |_| {});
            }
            return;
        };
        let (notation, noun) = (context.notation, scope.get_row_noun());
        let clicked = widgets::show_card(ui, |ui| show_heatmap(ui, overview, notation, noun));
        if let Some((submission, _)) = rows.iter().rfind(|(_, name)| Some(&name[..]) == clicked) {
            context
                .actions
                .push(ClassAction::MarkSubmission(submission.id, rows.iter().map(|(s, _)| s.id).collect()));
        }
        let mut clicked_example = None;
        widgets::show_grid(ui, 2, MIN_LIST_WIDTH, |ui, list| {
            clicked_example = clicked_example.or(widgets::show_card(ui, |ui| match list {
                0 => show_words(ui, overview, noun),
                _ => show_substitutions(ui, overview, notation, noun),
            }));
        });
        if let Some(example) = clicked_example {
            let (store, id, seconds) =
                (context.services.store.clone(), rows[example.recording_index].0.id, example.seconds.clone());
            self.clip_job.start(ui.ctx(), move |_| {
                Ok(Clip::new(&store.load_submission_audio(id)?.unwrap_or_default(), Some(seconds)))
            });
        }
    }

    fn poll_jobs(&mut self, context: &mut PageContext, scope: OverviewScope) {
        if let Some(computed) = context.notices.poll_job(&mut self.overview_job) {
            self.computed = Some(computed);
        }
        if let Some(clip) = context.notices.poll_job(&mut self.clip_job) {
            context.player.play_clip(clip, PlaybackSource::Other);
        }
        let rows = scope.collect_rows(context.class);
        if !self.overview_job.is_running() && rows != self.requested_rows {
            self.requested_rows.clone_from(&rows);
            let store = context.services.store.clone();
            self.overview_job.start(&context.services.ctx, move |_| {
                let recordings: Vec<_> = rows
                    .iter()
                    .map(|(submission, name)| load_with_title(&store, submission.id, name))
                    .try_collect()?;
                Ok((rows, ClassOverview::from_results(&recordings)))
            });
        }
    }
}

fn load_with_title(store: &Store, id: SubmissionId, title: &str) -> Result<ScoredRecording, BoxError> {
    Ok(ScoredRecording {
        student: Some(title.to_owned()),
        identity: Default::default(),
        ..store.load_scored_recording(id)?
    })
}

/// Returns the name of the row that was clicked.
fn show_heatmap<'a>(
    ui: &mut Ui,
    overview: &'a ClassOverview,
    notation: Notation,
    noun: &str,
) -> Option<&'a str> {
    widgets::show_heading(ui, &format!("Sounds by {noun}"));
    let (rows, phones) = (&overview.rows, &overview.phones);
    let get_counts = |row: usize, column: usize| rows[row].phone_counts[phones[column].index()];
    let describe_cell = |row: usize, column: usize| {
        let (title, phone_label, counts) =
            (&rows[row].title, notation.format_with_example(phones[column]), get_counts(row, column));
        match counts.total {
            0 => format!("{title}: {phone_label} was not said."),
            phone_count => format!(
                "{title}: {phone_label} was flagged {} out of {}.",
                counts.flagged,
                format_count(phone_count, "time")
            ),
        }
    };
    let heatmap = Heatmap {
        name: &format!("Flagged sounds by {noun}"),
        rows: &rows.iter().map(|row| &row.title[..]).collect_vec(),
        columns: &phones.iter().map(|&phone| notation.get_symbol(phone)).collect_vec(),
        row_font: egui::FontId::proportional,
        row_groups: if rows.len() > 1 { &[1] } else { &[] },
        column_groups: &(1..phones.len())
            .filter(|&index| phones[index].class() != phones[index - 1].class())
            .collect_vec(),
        scale: ColourScale {
            gradient: if ui.visuals().dark_mode { colorous::INFERNO } else { colorous::ORANGE_RED },
            end_labels: ["Never flagged", "Always flagged"],
            missing_label: "Not said",
        },
        value: &|row, column| get_counts(row, column).compute_flagged_rate(),
        describe_cell: &describe_cell,
    };
    heatmap.show(ui).map(|(row, _)| &rows[row].title[..])
}

fn show_words<'a>(ui: &mut Ui, overview: &'a ClassOverview, noun: &str) -> Option<&'a WordOccurrence> {
    let items = overview.hardest_words.iter().map(|word_stats| {
        let note = format!(
            "Mean score {:.0} · flagged for {}",
            word_stats.mean_score,
            format_count(word_stats.examples.len(), noun)
        );
        (word_stats.word.clone(), note, &word_stats.examples[..])
    });
    show_list(ui, "Hardest words", items)
}

fn show_substitutions<'a>(
    ui: &mut Ui,
    overview: &'a ClassOverview,
    notation: Notation,
    noun: &str,
) -> Option<&'a WordOccurrence> {
    let items = overview.substitutions.iter().map(|substitution| {
        let title = format!(
            "{} → {}",
            notation.format_with_example(substitution.expected),
            notation.format_with_example(substitution.heard)
        );
        let note = format!(
            "{} · {}",
            format_count(substitution.examples.len(), noun),
            format_count(substitution.occurrence_count, "time")
        );
        (title, note, &substitution.examples[..])
    });
    show_list(ui, "Commonest substitutions", items)
}

/// Returns the example whose button was pressed.
fn show_list<'a>(
    ui: &mut Ui,
    heading: &str,
    items: impl ExactSizeIterator<Item = (String, String, &'a [WordOccurrence])>,
) -> Option<&'a WordOccurrence> {
    widgets::show_heading(ui, heading);
    if items.len() == 0 {
        widgets::show_muted(ui, "None were found.");
    }
    let mut clicked_example = None;
    ui.spacing_mut().item_spacing = egui::vec2(2.0, 2.0);
    for (title, note, examples) in items {
        ui.separator();
        let buttons = |ui: &mut Ui| {
            for example in examples.iter().take(MAX_EXAMPLES).rev() {
                let label = format!("Hear “{}”: {}", example.word, example.title);
                if Button::secondary(label).icon_only(Icon::PLAY).small().clicked(ui) {
                    clicked_example = Some(example);
                }
            }
        };
        widgets::show_left_right(ui, 42.0, buttons, |ui| {
            ui.vertical(|ui| {
                ui.add(egui::Label::new(TypeStyle::Strong.text(title)).truncate());
                ui.add(
                    egui::Label::new(
                        TypeStyle::Small.text(note).color(Palette::from_context(ui.ctx()).muted),
                    )
                    .truncate(),
                );
            });
        });
    }
    clicked_example
}
