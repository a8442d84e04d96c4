//! The state that the Class screen borrows.

use accentor_engine::text::UserDictionary;

use crate::{
    app::{notices::Notices, player::Player, services::Services},
    store::Preferences,
};

pub struct ClassContext<'a> {
    pub services: &'a Services,
    pub notices: &'a mut Notices,
    pub player: &'a mut Player,
    pub preferences: &'a Preferences,
    pub dictionary: &'a mut UserDictionary,
}
