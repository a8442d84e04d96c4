//! `accentor demo`: visualises each pipeline stage on a visitor's own recording. See docs/demo.md.
//!
//! It never opens the store, so no audio is written to disk.

mod command;
mod components;
mod examples;
mod idle_screen;
mod keys;
mod map;
mod pipeline;
mod result;
mod scene;
mod step;
mod textures;
mod timeline;
mod tour;

use std::sync::Arc;

use accentor_engine::{
    audio::{EndpointRules, InputProblem},
    scoring::Strictness,
    text::Transcript,
};
use egui::{Align2, Context, Rect, Ui, Vec2, ViewportBuilder, ViewportCommand, vec2};

use self::{
    command::DemoCommand,
    examples::EXAMPLES,
    idle_screen::IdleScreenState,
    pipeline::{DemoModels, DemoResult, DemoText, LexicalModelKind},
    scene::Scene,
    step::TourStep,
    tour::Tour,
};
use super::{
    clock,
    engine::Engine,
    job::{BoxError, Job},
    launch::open_window,
    player::Player,
    recording::{LiveRecording, RecordingOutcome},
    theme::{self, DARK},
    widgets,
};
use crate::device::{Device, get_input_advice};

pub use self::examples::DEMO_SENTENCES;

/// The layout size in points. The UI is scaled to fill the screen.
const CANVAS_SIZE: Vec2 = vec2(960.0, 540.0);
const MARGIN: Vec2 = vec2(28.0, 12.0);
const HEADER_HEIGHT: f32 = 48.0;
const FOOTER_HEIGHT: f32 = 38.0;

pub struct DemoOptions {
    /// Not empty.
    pub transcripts: Vec<Transcript>,
    pub microphone: Option<Device>,
    /// A visitor's recording is discarded after this long without a key press.
    pub idle_timeout_seconds: f32,
}

/// Opens the demo, and returns when it is closed.
pub fn run_demo(options: DemoOptions, is_full_screen: bool) -> Result<(), String> {
    let viewport = ViewportBuilder::default().with_fullscreen(is_full_screen);
    open_window(viewport, |ctx| Demo::new(ctx, Engine::default(), options))
}

pub struct Demo {
    engine: Engine,
    microphone: Option<Device>,
    idle_timeout_seconds: f64,
    /// The first is the displayed one.
    texts: Vec<Arc<DemoText>>,
    load_job: Job<DemoModels>,
    models: Option<DemoModels>,
    template_job: Job<()>,
    scene: Scene,
    model: LexicalModelKind,
    player: Player,
    notice: Option<String>,
    last_activity_time: f64,
}

impl Demo {
    /// `engine` provides the synthesizer and the microphone.
    pub fn new(ctx: &Context, engine: Engine, options: DemoOptions) -> Self {
        theme::install_theme(ctx);
        ctx.set_theme(egui::Theme::Dark);
        ctx.options_mut(|options| options.zoom_with_keyboard = false);
        let mut demo = Demo {
            player: Player::new(ctx, engine.clone()),
            engine,
            microphone: options.microphone,
            idle_timeout_seconds: options.idle_timeout_seconds.into(),
            texts: options
                .transcripts
                .into_iter()
                .map(|transcript| Arc::new(DemoText::new(transcript)))
                .collect(),
            load_job: Job::default(),
            models: None,
            template_job: Job::default(),
            scene: Scene::Idle,
            model: LexicalModelKind::default(),

            notice: None,
            last_activity_time: 0.0,
        };
        demo.start_loading(ctx);
        demo
    }

    /// Whether a visitor's scored reading is in memory.
    pub(super) fn is_touring(&self) -> bool {
        matches!(self.scene, Scene::Tour(_))
    }

    fn start_loading(&mut self, ctx: &Context) {
        let engine = self.engine.clone();
        self.load_job.start(ctx, move |progress| DemoModels::load(engine, progress));
    }

    /// Precomputes the DTW template so that a visitor need not wait for it. An error recurs during scoring
    /// and is reported there.
    fn prepare_template(&mut self, ctx: &Context) {
        if let Some(models) = self.models.clone() {
            let text = self.texts[0].clone();
            self.template_job.start(ctx, move |_| models.get_template(&text).map(drop));
        }
    }

    fn poll(&mut self, ctx: &Context) {
        let now = clock::get_time(ctx);
        match self.load_job.poll() {
            Some(Ok(models)) => {
                self.models = Some(models);
                self.prepare_template(ctx);
            }
            Some(Err(error)) => self.notice = Some(error),
            None => {}
        }
        // Ignore playback errors: the demo machine may have no output device.
        _ = self.player.poll();
        match &mut self.scene {
            Scene::Idle => {}
            Scene::Recording(recording, _) => {
                if let Some(outcome) = recording.poll(ctx) {
                    self.end_recording(ctx, outcome);
                }
            }
            Scene::Scoring(job) => match job.poll() {
                Some(Ok(result)) => {
                    let is_example = result.example_name.is_some();
                    self.change_scene(ctx, Scene::Tour(Box::new(Tour::new(result, now))));
                    if is_example {
                        self.handle_command(ctx, DemoCommand::Play);
                    }
                }
                Some(Err(error)) => self.show_error(ctx, error),
                None => {}
            },
            Scene::Tour(tour) => {
                if tour.advance_if_due(now) {
                    self.last_activity_time = now;
                }
            }
        }
        let can_reset = self.is_touring() || self.notice.is_some() && self.models.is_some();
        match self.last_activity_time + self.idle_timeout_seconds - now {
            _ if !can_reset => {}
            ..=0.0 => self.handle_command(ctx, DemoCommand::Reset),
            // A hidden window draws no tour, so nothing else would wake it for the next step.
            remaining_seconds => {
                ctx.request_repaint_after_secs(remaining_seconds.min(tour::STEP_SECONDS) as f32)
            }
        }
    }

    fn handle_command(&mut self, ctx: &Context, command: DemoCommand) {
        let now = clock::get_time(ctx);
        self.last_activity_time = now;
        ctx.request_repaint();
        match (command, &mut self.scene, &self.models) {
            (DemoCommand::ToggleRecording, Scene::Recording(recording, _), _) => {
                let outcome = recording.stop();
                self.end_recording(ctx, outcome);
            }
            (DemoCommand::ToggleRecording, Scene::Idle | Scene::Tour(_), Some(models)) => {
                let recording = LiveRecording::start(
                    &models.engine,
                    self.microphone.clone(),
                    EndpointRules::NOISY_SENTENCE,
                )
                .with_transcript(self.texts[0].transcript.clone(), Strictness::Normal);
                self.change_scene(ctx, Scene::Recording(Box::new(recording), None));
            }
            (DemoCommand::ToggleRecording, _, None) if !self.load_job.is_running() => {
                self.notice = None;
                self.start_loading(ctx);
            }
            (DemoCommand::RunExample(index), Scene::Idle | Scene::Recording(..) | Scene::Tour(_), _) => self
                .start_scoring(ctx, move |models, ctx, text| {
                    models.score_example(ctx, text, &EXAMPLES[index])
                }),
            (DemoCommand::NextSentence, Scene::Idle | Scene::Tour(_), _) => {
                self.texts.rotate_left(1);
                self.prepare_template(ctx);
                self.change_scene(ctx, Scene::Idle);
            }
            (DemoCommand::MoveStep(offset), Scene::Tour(tour), _) => {
                tour.go_to_step(tour.step.offset_by(offset).unwrap_or(tour.step), now)
            }
            (DemoCommand::ShowStep(step), Scene::Tour(tour), _) => tour.go_to_step(step, now),
            (DemoCommand::NextModel, ..) => {
                self.handle_command(ctx, DemoCommand::SelectModel(self.model.next()))
            }
            (DemoCommand::SelectModel(model), Scene::Tour(tour), _) => {
                self.model = model;
                tour.go_to_step(
                    if tour.step == TourStep::Colours { TourStep::Colours } else { TourStep::Path },
                    now,
                );
            }
            (DemoCommand::Play, Scene::Tour(tour), _) => {
                self.player.play_recording(&tour.result.audio, None);
            }
            (DemoCommand::LocateOnMap, Scene::Tour(tour), Some(models)) => {
                tour.map_step.request_position(ctx, models, &tour.result.audio, &self.texts[0].transcript);
                tour.go_to_step(TourStep::Map, now);
            }
            (DemoCommand::Reset, ..) => {
                self.model = LexicalModelKind::default();
                self.change_scene(ctx, Scene::Idle);
            }
            (DemoCommand::ToggleFullScreen, ..) => {
                let is_full = ctx.input(|input| input.viewport().fullscreen == Some(true));
                ctx.send_viewport_cmd(ViewportCommand::Fullscreen(!is_full));
            }
            _ => {}
        }
    }

    fn change_scene(&mut self, ctx: &Context, scene: Scene) {
        (self.scene, self.notice, self.last_activity_time) = (scene, None, clock::get_time(ctx));
        self.player.stop();
    }

    fn show_error(&mut self, ctx: &Context, error: String) {
        self.change_scene(ctx, Scene::Idle);
        self.notice = Some(error);
    }

    fn end_recording(&mut self, ctx: &Context, outcome: RecordingOutcome) {
        match outcome {
            RecordingOutcome::Finished(utterance) if utterance.problem == Some(InputProblem::NoSignal) => {
                self.show_error(ctx, get_input_advice(InputProblem::NoSignal))
            }
            RecordingOutcome::Finished(utterance) => self.start_scoring(ctx, move |models, ctx, text| {
                models.score_recording(ctx, text, utterance.stream)
            }),
            RecordingOutcome::Failed(error, _) => {
                self.show_error(ctx, format!("{error} Or press 1 to {} for an example.", EXAMPLES.len()))
            }
        }
    }

    fn start_scoring(
        &mut self,
        ctx: &Context,
        task: impl FnOnce(&DemoModels, &Context, &DemoText) -> Result<DemoResult, BoxError> + Send + 'static,
    ) {
        if let Some(models) = self.models.clone() {
            let (mut job, text, worker_ctx) = (Job::default(), self.texts[0].clone(), ctx.clone());
            job.start(ctx, move |_| task(&models, &worker_ctx, &text));
            self.change_scene(ctx, Scene::Scoring(job));
        }
    }

    fn show(&mut self, ui: &mut Ui, canvas: Rect) -> Option<DemoCommand> {
        let (header, below_header) = canvas.split_top_bottom_at_y(canvas.top() + HEADER_HEIGHT);
        let (body, footer) = below_header.split_top_bottom_at_y(below_header.bottom() - FOOTER_HEIGHT);
        components::show_in_rect(ui, header, |ui| widgets::show_logo(ui, true));
        let key = components::show_in_rect(ui, footer.with_min_y(footer.top() + 8.0), |ui| {
            keys::show(ui, &self.scene)
        });
        let load_job = self.load_job.progress().map(|progress| progress.get_state().label);
        let regions = self.models.as_ref().map(DemoModels::regions).unwrap_or_default();
        let state = match &mut self.scene {
            Scene::Tour(tour) => {
                let step = tour
                    .show_steps(ui, header.with_min_x(header.left() + 190.0).with_max_y(header.top() + 34.0));
                return components::show_in_rect(ui, body, |ui| {
                    tour.show(ui, self.model, regions, self.player.get_playhead())
                })
                .or(step)
                .or(key);
            }
            Scene::Idle => load_job.as_deref().map_or(IdleScreenState::Idle, IdleScreenState::Loading),
            Scene::Recording(recording, texture) => IdleScreenState::Recording(recording, texture),
            Scene::Scoring(_) => IdleScreenState::Scoring,
        };
        let privacy_note = "Your voice stays on this computer, and is not kept.";
        components::paint_text(
            ui,
            header.right_top() + vec2(0.0, 17.0),
            Align2::RIGHT_CENTER,
            privacy_note,
            components::small_font(),
            DARK.muted,
        );
        components::show_in_rect(ui, body, |ui| {
            idle_screen::show(ui, &self.texts[0].transcript, state, self.notice.as_deref())
        })
        .or(key)
    }
}

impl eframe::App for Demo {
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        clock::update_time(ctx);
        self.poll(ctx);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let (ctx, screen) = (ui.ctx().clone(), ui.max_rect());
        let scale = (screen.size() / CANVAS_SIZE).min_elem();
        if scale > 0.0 && (scale - 1.0).abs() > 0.01 {
            ctx.set_zoom_factor((ctx.zoom_factor() * scale).max(0.25));
        }
        let key = keys::consume_command(&ctx);
        ui.painter().rect_filled(screen, 0.0, DARK.page);
        let clicked = self.show(ui, Rect::from_center_size(screen.center(), CANVAS_SIZE).shrink2(MARGIN));
        if let Some(command) = key.or(clicked) {
            self.handle_command(&ctx, command);
        }
    }
}
