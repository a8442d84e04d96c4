//! The state that outlives a session, and the part of it that each screen borrows.

use accentor_engine::text::UserDictionary;

use super::{
    appearance, class::ClassContext, learner::ActiveLearner, my_sounds::MySoundsContext, notices::Notices,
    player::Player, practise::PractiseContext, services::Services, settings::SettingsContext,
};
use crate::store::Preferences;

pub struct AppContext {
    pub services: Services,
    pub notices: Notices,
    pub player: Player,
    pub preferences: Preferences,
    pub dictionary: UserDictionary,
}

impl AppContext {
    pub fn new(services: Services) -> Self {
        let mut notices = Notices::new(&services.ctx);
        let preferences = notices.report_error(services.store.load_preferences()).unwrap_or_default();
        let dictionary =
            notices.report_error(UserDictionary::load(services.store.directory())).unwrap_or_default();
        let player = Player::new(&services.ctx, services.engine.clone());
        let mut app = AppContext { services, notices, player, preferences, dictionary };
        app.apply_preferences();
        app
    }

    /// Applies and saves `preferences` if they differ from `previous`.
    pub fn commit_preferences(&mut self, previous: &Preferences) {
        if self.preferences != *previous {
            self.apply_preferences();
            self.notices.report_error(self.services.store.save_preferences(&self.preferences));
        }
    }

    fn apply_preferences(&mut self) {
        appearance::apply_preferences(&self.services.ctx, &self.preferences);
        self.player.output_device.clone_from(&self.preferences.speaker);
    }

    pub fn for_practise<'a>(&'a mut self, user: &'a mut ActiveLearner) -> PractiseContext<'a> {
        let AppContext { services, notices, player, preferences, dictionary } = self;
        PractiseContext { services, notices, player, preferences, dictionary, user }
    }

    pub fn for_my_sounds<'a>(&'a mut self, user: &'a ActiveLearner) -> MySoundsContext<'a> {
        let AppContext { services, notices, player, preferences, dictionary } = self;
        MySoundsContext { services, notices, player, notation: preferences.notation, dictionary, user }
    }

    pub fn for_class(&mut self) -> ClassContext<'_> {
        let AppContext { services, notices, player, preferences, dictionary } = self;
        ClassContext { services, notices, player, preferences, dictionary }
    }

    pub fn for_settings<'a>(&'a mut self, user: &'a mut ActiveLearner) -> SettingsContext<'a> {
        let AppContext { services, notices, player, preferences, .. } = self;
        SettingsContext { services, notices, player, preferences, user }
    }
}
