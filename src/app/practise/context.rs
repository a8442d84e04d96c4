//! The state that the Practise screen borrows.

use accentor_engine::text::UserDictionary;

use crate::{
    app::{learner::ActiveLearner, notices::Notices, player::Player, services::Services},
    store::Preferences,
};

pub struct PractiseContext<'a> {
    pub services: &'a Services,
    pub notices: &'a mut Notices,
    pub player: &'a mut Player,
    pub preferences: &'a Preferences,
    pub dictionary: &'a mut UserDictionary,
    pub user: &'a mut ActiveLearner,
}
