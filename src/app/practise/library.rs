//! The lesson library dialog.

use std::collections::HashSet;

use egui::{Context, ScrollArea, Ui};

use super::{action::PractiseAction, context::PractiseContext};
use crate::{
    app::{
        course::{Course, CourseKind},
        labels,
        notices::Notices,
        theme::GAP_SMALL,
        widgets::{self, Button, Icon, Tile},
    },
    coach::{self, DifficultyLevel},
    store::{LessonId, ReceivedLesson, Store},
};

const SENTENCES_PER_LESSON: usize = 10;

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
enum LibraryTab {
    ForMe,
    Sentences,
    Sounds,
    Passages,
}

struct LibraryEntry {
    tab: LibraryTab,
    course: Course,
    subtitle: String,
    icon: Icon,
    /// The fraction of the course's texts that the learner has read.
    completion: f32,
}

pub struct LibraryDialog {
    tab: LibraryTab,
    entries: Vec<LibraryEntry>,
    received_lessons: Vec<ReceivedLesson>,
    pending_removal: Option<LessonId>,
}

impl LibraryDialog {
    pub fn new(context: &mut PractiseContext) -> Self {
        let material = coach::get_material();
        let ever_read: HashSet<&str> =
            context.user.history.attempts().iter().map(|attempt| attempt.text.as_str()).collect();
        let read_today: HashSet<&str> =
            context.user.history.filter_today().iter().map(|attempt| attempt.text.as_str()).collect();
        let mut entries = Vec::new();
        let mut add_entry = |tab, icon, course: Course, subtitle: String| {
            let read_texts =
                if matches!(course.kind, CourseKind::Daily(_)) { &read_today } else { &ever_read };
            let read_count =
                course.texts.iter().filter(|text| read_texts.contains(text.as_str())).count() as f32;
            entries.push(LibraryEntry {
                tab,
                icon,
                subtitle,
                completion: read_count / course.texts.len() as f32,
                course,
            });
        };
        add_entry(
            LibraryTab::ForMe,
            Icon::CALENDAR,
            Course::plan_daily(&context.user.history),
            "New every day, for your sounds".into(),
        );
        add_entry(
            LibraryTab::ForMe,
            Icon::FLAG,
            Course::for_placement(),
            "A short test of every sound".into(),
        );
        for level in DifficultyLevel::ALL {
            let texts: Vec<_> = material
                .sentences
                .iter()
                .filter(|sentence| sentence.level == level)
                .map(|sentence| sentence.text)
                .collect();
            for (lesson, number) in texts.chunks(SENTENCES_PER_LESSON).zip(1..) {
                let course = Course::new(
                    format!("{} {number}", level.name()),
                    lesson.iter().copied(),
                    CourseKind::Plain,
                );
                add_entry(LibraryTab::Sentences, Icon::BOOKS, course, lesson[0].to_owned());
            }
        }
        for drill in &material.drills {
            add_entry(
                LibraryTab::Sounds,
                Icon::TARGET,
                Course::from_drill(drill, context.preferences.notation),
                drill.pairs[0].join(", "),
            );
        }
        for passage in &material.passages {
            let subtitle = format!(
                "{}, {}",
                passage.level.name(),
                labels::format_count(passage.text.split_whitespace().count(), "word")
            );
            add_entry(
                LibraryTab::Passages,
                Icon::TEXT,
                Course::from_text(passage.title, passage.text),
                subtitle,
            );
        }
        let received_lessons = context
            .notices
            .report_error(context.services.store.list_received_lessons(context.user.learner.id))
            .unwrap_or_default();
        LibraryDialog { tab: LibraryTab::ForMe, entries, received_lessons, pending_removal: None }
    }

    /// Returns whether it stays open.
    pub fn show(
        &mut self,
        ctx: &Context,
        store: &Store,
        notices: &mut Notices,
        action: &mut Option<PractiseAction>,
    ) -> bool {
        let is_open = widgets::show_dialog(ctx, "Lessons", 720.0, |ui| {
            let tabs = [
                (LibraryTab::ForMe, "For me"),
                (LibraryTab::Sentences, "Sentences"),
                (LibraryTab::Sounds, "Sounds"),
                (LibraryTab::Passages, "Passages"),
            ];
            widgets::show_segmented(ui, &mut self.tab, &tabs);
            ui.add_space(GAP_SMALL);
            // Use one height for all tabs, so that switching does not move the tab bar.
            let height = (ctx.content_rect().height() - 196.0).min(440.0);
            let scroll = ScrollArea::vertical()
                .id_salt(self.tab)
                .auto_shrink(false)
                .max_height(height)
                .min_scrolled_height(height);
            scroll.content_margin(3).show(ui, |ui| self.show_tab(ui, action));
        });
        self.confirm_removal(ctx, store, notices);
        is_open && action.is_none()
    }

    fn confirm_removal(&mut self, ctx: &Context, store: &Store, notices: &mut Notices) {
        let Some(id) = self.pending_removal else { return };
        let text = "You will need its file to open it again. Your own readings stay in Progress.";
        let answer = widgets::show_confirmation(ctx, "Remove this lesson?", text, "Remove it");
        self.pending_removal.take_if(|_| answer.is_some());
        if answer == Some(true) && notices.report_error(store.delete_lesson(id)).is_some() {
            self.received_lessons.retain(|lesson| lesson.id != id);
        }
    }

    fn show_tab(&mut self, ui: &mut Ui, action: &mut Option<PractiseAction>) {
        let entries: Vec<_> = self.entries.iter().filter(|entry| entry.tab == self.tab).collect();
        widgets::show_grid(ui, entries.len(), 220.0, |ui, index| {
            let LibraryEntry { course, subtitle, icon, completion, .. } = entries[index];
            if ui.add(Tile { icon: *icon, title: &course.title, subtitle, completion: *completion }).clicked()
            {
                *action = Some(PractiseAction::Start(course.clone()));
            }
        });
        if self.tab == LibraryTab::ForMe {
            let subtitle = "Answer a question in your own words";
            if ui.add(Tile { icon: Icon::CHAT, title: "Speak freely", subtitle, completion: 0.0 }).clicked() {
                *action = Some(PractiseAction::StartFreeSpeech);
            }
            self.show_received_lessons(ui, action);
        }
    }

    fn show_received_lessons(&mut self, ui: &mut Ui, action: &mut Option<PractiseAction>) {
        ui.add_space(GAP_SMALL * 2.0);
        let show_open_button = |ui: &mut Ui| {
            if Button::secondary("Open a lesson…").icon(Icon::FOLDER).small().clicked(ui) {
                *action = Some(PractiseAction::OpenFile);
            }
        };
        widgets::show_left_right(ui, 30.0, show_open_button, |ui| {
            _ = widgets::show_heading(ui, "From your teacher")
        });
        if self.received_lessons.is_empty() {
            widgets::show_muted(ui, "Did your teacher send you a lesson file? Open it here.");
        }
        for lesson in &self.received_lessons {
            let show_remove_button = |ui: &mut Ui| {
                if Button::quiet(format!("Remove {}", lesson.title)).icon_only(Icon::TRASH).clicked(ui) {
                    self.pending_removal = Some(lesson.id);
                }
            };
            widgets::show_left_right(ui, Tile::HEIGHT, show_remove_button, |ui| {
                if ui
                    .add(Tile {
                        icon: Icon::TEACHER,
                        title: &lesson.title,
                        subtitle: &lesson.text,
                        completion: 0.0,
                    })
                    .clicked()
                {
                    *action = Some(PractiseAction::OpenLesson(lesson.id));
                }
            });
        }
    }
}
