//! The learner whose session is open.

use super::history::History;
use crate::store::{Learner, Store, StoreError};

pub struct ActiveLearner {
    pub learner: Learner,
    pub history: History,
}

impl ActiveLearner {
    pub fn reload_learner(&mut self, store: &Store) -> Result<(), StoreError> {
        self.learner = store.load_learner(self.learner.id)?;
        Ok(())
    }
}
