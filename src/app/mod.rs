//! The desktop GUI. Each screen renders its own state, which changes only on the UI thread, on user input or
//! when a [`job::Job`] completes.

mod appearance;
mod channel_picker;
mod class;
mod clip;
mod clock;
mod context;
mod course;
mod demo;
pub mod engine;
pub mod files;
mod first_run;
mod history;
pub mod job;
pub mod labels;
mod launch;
mod learner;
mod my_sounds;
mod navigation;
mod notices;
mod phone_totals;
pub mod player;
mod practise;
mod progress;
mod pronunciation_editor;
mod recording;
mod services;
mod session;
mod settings;
mod sidebar;
mod startup;
mod system;
#[cfg(test)]
pub(crate) mod tests;
pub mod theme;
mod welcome;
pub mod widgets;
mod workers;

use std::{path::PathBuf, sync::Arc};

use egui::{CentralPanel, Context, Frame, Id, Panel, Ui, UiBuilder, ViewportBuilder};

use self::{
    context::AppContext,
    engine::Engine,
    files::{FileDialogs, SystemDialogs},
    first_run::FirstRun,
    launch::open_window,
    services::Services,
    session::Session,
    startup::StartupScreen,
    theme::{GAP, Palette},
    welcome::WelcomeScreen,
    widgets::Severity,
};
use crate::store::{DEFAULT_LEARNER_NAME, Learner, Store};

pub use demo::{DEMO_SENTENCES, Demo, DemoOptions, run_demo};

/// Opens the window, and returns when it is closed.
pub fn run() -> Result<(), String> {
    let environment = Environment {
        directory: accentor_engine::setup::get_data_directory(),
        engine: Engine::default(),
        file_dialogs: Arc::new(SystemDialogs),
    };
    open_window(ViewportBuilder::default(), |ctx| App::new(ctx, environment))
}

/// The app's injected dependencies.
#[derive(Clone)]
pub struct Environment {
    /// The directory that contains the store.
    pub directory: PathBuf,
    pub engine: Engine,
    pub file_dialogs: Arc<dyn FileDialogs>,
}

pub struct App {
    environment: Environment,
    /// `Err` while the store cannot be used.
    running: Result<RunningApp, StartupScreen>,
}

struct RunningApp {
    app: AppContext,
    first_run: FirstRun,
    view: RootView,
}

enum RootView {
    Welcome(WelcomeScreen),
    Session(Box<Session>),
}

impl App {
    pub fn new(ctx: &Context, environment: Environment) -> Self {
        theme::install_theme(ctx);
        // For the startup screen, which shows before the saved preferences can be read.
        appearance::apply_preferences(ctx, &Default::default());
        let opened = startup::open_store(ctx, &environment.directory);
        App {
            running: opened.and_then(|store| RunningApp::start(ctx, store, environment.clone())),
            environment,
        }
    }
}

impl eframe::App for App {
    /// eframe calls this before each frame, and in place of frames while the window is hidden.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        clock::update_time(ctx);
        if let Ok(running) = &mut self.running {
            running.poll();
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        if self.running.as_ref().is_ok_and(|running| running.app.services.store.is_damaged()) {
            self.running = Err(StartupScreen::offer_rescue());
        }
        let screen = match &mut self.running {
            Ok(running) => return running.show(ui),
            Err(screen) => screen,
        };
        let directory = &self.environment.directory;
        let result =
            show_central_panel(ui, |ui| widgets::show_page(ui, "startup", |ui| screen.show(ui, directory)));
        if let Some(opened) = result {
            self.running =
                opened.and_then(|store| RunningApp::start(ui.ctx(), store, self.environment.clone()));
            ui.ctx().request_repaint();
        }
    }
}

impl RunningApp {
    fn start(ctx: &Context, store: Store, environment: Environment) -> Result<Self, StartupScreen> {
        let mut learners = store.list_learners()?;
        if learners.is_empty() {
            learners.push(store.add_learner(DEFAULT_LEARNER_NAME)?);
        }
        let Environment { engine, file_dialogs, .. } = environment;
        let mut app = AppContext::new(Services { ctx: ctx.clone(), store, engine, file_dialogs });
        if app.services.store.was_interrupted() {
            let text = "Accentor was stopped while it was saving, so its last change was not kept. \
                        Everything before that is safe.";
            app.notices.notify(Severity::Warning, text);
        }
        let view = match &learners[..] {
            [only_learner] if !only_learner.has_pin() => {
                RootView::new_session(only_learner.clone(), &mut app)
            }
            _ => RootView::Welcome(WelcomeScreen::new(&app.services.store, &mut app.notices)),
        };
        Ok(RunningApp { first_run: FirstRun::start(&app.services), app, view })
    }

    fn poll(&mut self) {
        let RunningApp { app, first_run, view } = self;
        app.notices.report_error(app.player.poll());
        first_run.poll(&app.services.ctx);
        if let RootView::Session(session) = view {
            session.poll(app);
        }
    }

    fn show(&mut self, ui: &mut Ui) {
        let RunningApp { app, first_run, view } = self;
        let previous_preferences = app.preferences.clone();
        let mut dropped_files: Vec<PathBuf> =
            ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect());
        // Dropped files and zoom keys bypass a modal dialog, and would block on the store.
        if matches!(view, RootView::Session(session) if session.is_store_busy()) {
            dropped_files.clear();
        } else {
            appearance::handle_zoom_keys(ui.ctx(), &mut app.preferences.text_size);
        }
        if let RootView::Session(session) = view {
            session.show_navigation(ui, app, &mut dropped_files);
        }
        if !app.notices.is_empty() || first_run.is_visible() {
            let frame = Frame::new().fill(Palette::from_context(ui.ctx()).page);
            // Notices go below the page, so that showing or hiding one causes no layout shift under the
            // pointer.
            Panel::bottom("notices").frame(frame).show_separator_line(false).show(ui, |ui| {
                widgets::show_column(ui, GAP, |ui| {
                    first_run.show(ui, &app.services);
                    app.notices.show(ui);
                });
            });
        }
        let next_view = show_central_panel(ui, |ui| match view {
            RootView::Welcome(welcome) => welcome
                .show(ui, &app.services, &mut app.notices, dropped_files.pop())
                .map(|learner| RootView::new_session(learner, app)),
            RootView::Session(session) => {
                session.show(ui, app, dropped_files);
                session
                    .has_ended()
                    .then(|| RootView::Welcome(WelcomeScreen::new(&app.services.store, &mut app.notices)))
            }
        });
        widgets::paint_drop_overlay(ui.ctx());
        app.commit_preferences(&previous_preferences);
        if let Some(next_view) = next_view {
            *view = next_view;
            app.player.stop();
            ui.ctx().request_repaint();
        }
    }
}

impl RootView {
    fn new_session(learner: Learner, app: &mut AppContext) -> Self {
        RootView::Session(Box::new(Session::new(learner, app)))
    }
}

fn show_central_panel<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    // With an automatic id, a new notice would close open menus and reset the keyboard focus.
    let screen = UiBuilder::new().scope_id(Id::unique("screen"));
    let panel = CentralPanel::no_frame().frame(Frame::new().fill(Palette::from_context(ui.ctx()).page));
    panel.show(ui, |ui| ui.scope_builder(screen, contents).inner).inner
}
