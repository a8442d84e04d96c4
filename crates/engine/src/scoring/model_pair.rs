//! Values that exist once for the native and once for the learner-adapted acoustic model.

use std::ops::Index;

/// Selects a field of a [`ModelPair`].
#[derive(Clone, Copy, Debug)]
pub enum AcousticModelKind {
    Native,
    Adapted,
}

impl AcousticModelKind {
    /// In the order of their feature columns.
    pub const ALL: [Self; 2] = [Self::Native, Self::Adapted];
}

/// One value for each acoustic model.
#[derive(Clone, Copy, Debug)]
pub struct ModelPair<T> {
    pub native: T,
    pub adapted: T,
}

impl<T> ModelPair<T> {
    pub fn map<U>(self, mut transform: impl FnMut(T) -> U) -> ModelPair<U> {
        ModelPair { native: transform(self.native), adapted: transform(self.adapted) }
    }

    pub fn as_ref(&self) -> ModelPair<&T> {
        ModelPair { native: &self.native, adapted: &self.adapted }
    }
}

impl<T> Index<AcousticModelKind> for ModelPair<T> {
    type Output = T;

    fn index(&self, kind: AcousticModelKind) -> &T {
        match kind {
            AcousticModelKind::Native => &self.native,
            AcousticModelKind::Adapted => &self.adapted,
        }
    }
}
