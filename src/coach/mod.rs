//! Corrective feedback, articulation instructions and practice planning.

mod advice;
mod articulation;
mod change;
mod daily;
mod material;
mod technique;

pub use advice::{Advice, AdviceTopic, select_advice};
pub use articulation::{Articulation, ArticulatorPose, LipShape};
pub use change::{AssessmentChange, PhoneLocation, compare_assessments};
pub use daily::{DailyItem, DailySet, PracticePlanner};
pub use material::{
    DifficultyLevel, MinimalPairDrill, PracticeMaterial, PracticePassage, PracticeSentence, find_drill,
    get_material,
};
pub use technique::get_articulation_instruction;
