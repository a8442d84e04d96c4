//! The state that the Settings screen borrows.

use crate::{
    app::{learner::ActiveLearner, notices::Notices, player::Player, services::Services},
    store::Preferences,
};

pub struct SettingsContext<'a> {
    pub services: &'a Services,
    pub notices: &'a mut Notices,
    pub player: &'a mut Player,
    pub preferences: &'a mut Preferences,
    pub user: &'a mut ActiveLearner,
}
