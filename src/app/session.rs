//! Per-learner app state. Switching learners drops it, so no data leaks between learners.

use std::path::PathBuf;

use accentor_engine::text::UserDictionary;
use egui::Ui;

use super::{
    class::ClassScreen,
    context::AppContext,
    course::Course,
    history::History,
    learner::ActiveLearner,
    my_sounds::MySoundsScreen,
    navigation::{NavigationRequest, Screen},
    practise::PractiseScreen,
    progress::ProgressScreen,
    settings::{SettingsEvent, SettingsScreen},
    sidebar,
    widgets::Severity,
};
use crate::store::Learner;

pub struct Session {
    user: ActiveLearner,
    screen: Screen,
    has_ended: bool,
    practise: PractiseScreen,
    my_sounds: MySoundsScreen,
    progress: ProgressScreen,
    class: ClassScreen,
    settings: SettingsScreen,
}

impl Session {
    pub fn new(learner: Learner, app: &mut AppContext) -> Self {
        let mut history = History::default();
        history.replace_attempts(
            app.notices.report_error(app.services.store.load_history(learner.id)).unwrap_or_default(),
        );
        let mut user = ActiveLearner { learner, history };
        let mut practise = PractiseScreen::default();
        practise.start_course(Course::select_initial(&user.history), &mut app.for_practise(&mut user));
        Session {
            user,
            screen: Screen::Practise,
            has_ended: false,
            practise,
            my_sounds: MySoundsScreen::default(),
            progress: ProgressScreen::default(),
            class: ClassScreen::default(),
            settings: SettingsScreen::default(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn is_store_busy(&self) -> bool {
        self.settings.is_store_busy()
    }

    pub fn show_navigation(&mut self, ui: &mut Ui, app: &mut AppContext, dropped_files: &mut Vec<PathBuf>) {
        let mut screen = self.screen;
        self.has_ended |= sidebar::show(ui, &mut screen, &self.user.learner);
        if self.settings.take_dropped_backup(dropped_files, &mut app.for_settings(&mut self.user)) {
            dropped_files.clear();
            screen = Screen::Settings;
        }
        // The Class screen handles dropped files itself; on any other screen they go to Practise.
        if !dropped_files.is_empty() && screen != Screen::Class {
            screen = Screen::Practise;
        }
        self.switch_screen(screen, app);
    }

    /// Advances recordings and jobs on every screen. It also runs while the window is hidden.
    pub fn poll(&mut self, app: &mut AppContext) {
        let user = &mut self.user;
        self.practise.poll(&mut app.for_practise(user));
        self.progress.poll(&mut app.notices, &mut user.history);
        self.class.poll(&mut app.for_class());
        match self.settings.poll(&mut app.for_settings(user)) {
            Some(SettingsEvent::BackupRestored) => {
                if let Some(dictionary) =
                    app.notices.report_error(UserDictionary::load(app.services.store.directory()))
                {
                    app.dictionary = dictionary;
                }
                self.class = ClassScreen::default();
            }
            Some(SettingsEvent::ProfileDeleted) => self.has_ended = true,
            None => {}
        }
    }

    pub fn show(&mut self, ui: &mut Ui, app: &mut AppContext, dropped_files: Vec<PathBuf>) {
        let user = &mut self.user;
        let mut request = None;
        match self.screen {
            Screen::Practise => self.practise.show(ui, &mut app.for_practise(user), dropped_files),
            Screen::MySounds => request = self.my_sounds.show(ui, &mut app.for_my_sounds(user)),
            Screen::Progress => {
                request = self.progress.show(ui, &app.services.store, app.preferences.notation, user)
            }
            Screen::Class => self.class.show(ui, &mut app.for_class(), dropped_files),
            Screen::Settings => self.settings.show(ui, &mut app.for_settings(user)),
        }
        if let Some(request) = request {
            self.handle_request(request, app);
        }
        if self.has_ended {
            self.on_end(app);
        }
    }

    fn on_end(&mut self, app: &mut AppContext) {
        self.class.close_marking_page(&app.services.store, &mut app.notices);
        if self.settings.is_exporting() {
            app.notices.notify(Severity::Warning, "The export was stopped, and no file was saved.");
        }
    }

    fn handle_request(&mut self, request: NavigationRequest, app: &mut AppContext) {
        let screen = match request {
            NavigationRequest::ShowScreen(screen) => screen,
            NavigationRequest::StartCourse(course) => {
                self.practise.start_course(course, &mut app.for_practise(&mut self.user));
                Screen::Practise
            }
            NavigationRequest::ReopenAttempt(id) => {
                self.practise.reopen_attempt(id, &app.for_practise(&mut self.user));
                Screen::Practise
            }
        };
        self.switch_screen(screen, app);
    }

    fn switch_screen(&mut self, screen: Screen, app: &mut AppContext) {
        if std::mem::replace(&mut self.screen, screen) == screen {
            return;
        }
        app.player.stop();
        app.notices.clear();
        app.services.ctx.request_repaint();
        self.practise.on_leave();
        self.class.on_leave(&mut app.notices);
        self.settings.on_leave();
        match screen {
            Screen::Practise => self.practise.on_enter(&mut app.for_practise(&mut self.user)),
            Screen::Settings => self.settings.on_enter(&app.services.ctx, &self.user),
            _ => {}
        }
    }
}
