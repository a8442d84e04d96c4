//! The demo's scoring pipeline and its result for one visitor. The result is held only in memory.

use std::{
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

use accentor_engine::{
    audio::Audio,
    profile::{LanguageRegion, OriginModel, PhoneStatistics, Profile, SpeakerFeatureStats},
    scoring::{
        Assessment, AssessmentRequest, AssessmentStream, Assessor, PhoneResult, PipelineTrace, Status,
        Strictness, Template, Trellis, assess,
    },
    setup::Progress,
    text::{Notation, Transcript},
    tts::{LengthScale, Synthesizer},
};
use egui::{Context, TextureHandle};

use super::{examples::DemoExample, textures};
use crate::{
    app::{engine::Engine, job::BoxError, widgets::TranscriptView},
    coach::{self, Advice},
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LexicalModelKind {
    Deterministic,
    #[default]
    KlHmm,
    Instance,
}

impl LexicalModelKind {
    pub const ALL: [(LexicalModelKind, &str); 3] = [
        (LexicalModelKind::Deterministic, "Deterministic"),
        (LexicalModelKind::KlHmm, "KL-HMM"),
        (LexicalModelKind::Instance, "Instance-based"),
    ];

    pub fn next(self) -> Self {
        LexicalModelKind::ALL[(self as usize + 1) % LexicalModelKind::ALL.len()].0
    }

    pub fn get_trellis(self, trace: &PipelineTrace) -> &Trellis {
        match self {
            LexicalModelKind::Deterministic => &trace.deterministic,
            LexicalModelKind::KlHmm => &trace.kl_hmm,
            LexicalModelKind::Instance => &trace.template,
        }
    }
}

/// A sentence to read, with its lazily synthesized DTW template.
pub struct DemoText {
    pub transcript: Arc<Transcript>,
    template: Mutex<Option<Arc<Template>>>,
}

impl DemoText {
    pub fn new(transcript: Transcript) -> Self {
        DemoText { transcript: Arc::new(transcript), template: Mutex::default() }
    }
}

/// The loaded models.
#[derive(Clone)]
pub struct DemoModels {
    pub engine: Engine,
    assessor: Arc<Assessor>,
    synthesizer: Arc<Synthesizer>,
    origin: Option<Arc<OriginModel>>,
}

pub struct DemoResult {
    /// The built-in example's name, if it is one.
    pub example_name: Option<&'static str>,
    pub audio: Audio,
    pub assessment: Assessment,
    pub transcript_view: TranscriptView,
    pub advice: Option<Advice>,
    pub trace: PipelineTrace,
    pub profile: Profile,
    pub spectrogram: TextureHandle,
    pub posteriorgram: TextureHandle,
    /// In the order of [`LexicalModelKind::ALL`].
    pub trellises: [TextureHandle; 3],
}

impl DemoModels {
    pub fn load(engine: Engine, progress: &Progress) -> Result<Self, BoxError> {
        let (synthesizer, assessor) =
            (engine.get_synthesizer(progress)?, Arc::new(Assessor::load(progress, 1)?));
        let origin = OriginModel::load()?.map(Arc::new);
        Ok(DemoModels { engine: engine.with_scorer(assessor.clone()), assessor, synthesizer, origin })
    }

    /// Empty in a build without the accent map.
    pub fn regions(&self) -> &[LanguageRegion] {
        self.origin.as_deref().map(OriginModel::regions).unwrap_or_default()
    }

    pub fn compute_map_position(&self, audio: &Audio, transcript: &Transcript) -> Result<[f32; 2], BoxError> {
        let origin = self.origin.as_ref().ok_or("There is no map.")?;
        Ok(origin.predict(&SpeakerFeatureStats::extract(&self.assessor, audio, transcript)?)?.embedding)
    }

    pub fn get_template(&self, text: &DemoText) -> Result<Arc<Template>, BoxError> {
        let mut slot = text.template.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(template) = &*slot {
            return Ok(template.clone());
        }
        let audio = self.synthesizer.synthesize_transcript(&text.transcript, LengthScale::NORMAL)?;
        Ok(slot.insert(Arc::new(self.assessor.build_template(&audio, &text.transcript)?)).clone())
    }

    pub fn score_example(
        &self,
        ctx: &Context,
        text: &DemoText,
        example: &DemoExample,
    ) -> Result<DemoResult, BoxError> {
        let audio = self
            .synthesizer
            .synthesize_transcript(&example.apply_substitutions(&text.transcript), example.pace)?;
        Ok(DemoResult { example_name: Some(example.name), ..self.score_recording(ctx, text, audio.into())? })
    }

    pub fn score_recording(
        &self,
        ctx: &Context,
        text: &DemoText,
        mut stream: AssessmentStream,
    ) -> Result<DemoResult, BoxError> {
        let request = AssessmentRequest::for_transcript(text.transcript.clone(), Strictness::Normal);
        let assessment = assess(&*self.assessor, &mut stream, &request)?.assessment;
        match assessment.status {
            Status::Scored => {}
            Status::DifferentText => return Err("That sounded like other words. Have another go!".into()),
            _ => return Err("No speech was heard. Come closer, and have another go!".into()),
        }
        let posteriors = self.assessor.compute_posteriors(&mut stream)?;
        let trace = PipelineTrace::new(&posteriors, &text.transcript, &*self.get_template(text)?);
        let audio = stream.into_audio();
        Ok(DemoResult {
            example_name: None,
            transcript_view: TranscriptView::from_assessment(&assessment),
            advice: coach::select_advice(&assessment, Notation::Ipa).into_iter().next(),
            profile: Profile::new(&PhoneStatistics::extract(&audio, &assessment)),
            spectrogram: textures::render_spectrogram(ctx, &audio.samples, &trace.source_frames),
            posteriorgram: textures::render_posteriorgram(ctx, &trace),
            trellises: LexicalModelKind::ALL
                .map(|(model, _)| textures::render_trellis(ctx, model.get_trellis(&trace))),
            audio,
            assessment,
            trace,
        })
    }
}

impl DemoResult {
    /// Yields each phone that was read, with its frame range in the textures.
    pub fn iter_phone_frames(&self) -> impl Iterator<Item = (&PhoneResult, Range<usize>)> {
        self.assessment.iter_read_phones().filter_map(|phone| Some((phone, self.get_frame_range(phone)?)))
    }

    pub fn get_frame_range(&self, phone: &PhoneResult) -> Option<Range<usize>> {
        Some(self.trace.find_frame(phone.start?)..self.trace.find_frame(phone.end?))
    }
}
