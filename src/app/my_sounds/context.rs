//! The state that the My sounds screen borrows.

use accentor_engine::text::{Notation, UserDictionary};

use crate::app::{learner::ActiveLearner, notices::Notices, player::Player, services::Services};

pub struct MySoundsContext<'a> {
    pub services: &'a Services,
    pub notices: &'a mut Notices,
    pub player: &'a mut Player,
    pub notation: Notation,
    pub dictionary: &'a UserDictionary,
    pub user: &'a ActiveLearner,
}
