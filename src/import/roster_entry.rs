//! One student of a class list.

use itertools::{Itertools, chain};
use unicode_normalization::UnicodeNormalization;

use super::roster::tokenise_name;

/// Shorter IDs would match the numbers of takes and weeks in file names.
const MIN_PATH_ID_LENGTH: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RosterEntry {
    pub name: String,
    pub id: Option<String>,
    pub email: Option<String>,
    /// From the list's other ID columns, such as a login.
    pub other_ids: Vec<String>,
    /// The participant numbers of Moodle's grading worksheets.
    pub submission_ids: Vec<String>,
}

impl From<&str> for RosterEntry {
    fn from(name: &str) -> Self {
        RosterEntry { name: name.split_whitespace().join(" ").nfc().collect(), ..RosterEntry::default() }
    }
}

impl RosterEntry {
    /// Ignores letter case and spacing.
    pub fn has_name(&self, name: &str) -> bool {
        let fold = |name: &str| name.split_whitespace().join(" ").nfc().collect::<String>().to_lowercase();
        fold(&self.name) == fold(name)
    }

    pub fn shares_name_word(&self, name: &str) -> bool {
        let other_words = tokenise_name(name);
        tokenise_name(&self.name).iter().any(|word| other_words.contains(word))
    }

    pub fn has_id(&self, id: &str) -> bool {
        chain(&self.id, &self.other_ids).any(|own| own.eq_ignore_ascii_case(id))
    }

    pub fn has_email(&self, email: &str) -> bool {
        self.email.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(email))
    }

    pub fn has_any_id(&self) -> bool {
        self.id.is_some() || self.email.is_some() || !self.submission_ids.is_empty()
    }

    /// Whether the name is just a participant number, as in "Participant 123".
    pub fn is_anonymous(&self) -> bool {
        self.submission_ids.iter().any(|id| self.name.ends_with(id))
    }

    /// Whether the IDs, or else the email addresses, show that `other` is another person.
    pub fn contradicts(&self, other: &RosterEntry) -> bool {
        match (&self.id, &other.id, &self.email) {
            (Some(own), Some(id), _) => !self.has_id(id) && !other.has_id(own),
            (_, _, Some(email)) => other.email.is_some() && !other.has_email(email),
            _ => false,
        }
    }

    /// Whether `path` contains one of the IDs or the email address as whole words.
    pub fn is_id_in_path(&self, path: &str) -> bool {
        let mut ids =
            chain!(&self.id, &self.other_ids, &self.email).filter(|id| id.len() >= MIN_PATH_ID_LENGTH);
        let lower_case_path = path.to_lowercase();
        ids.any(|id| {
            let id = id.to_lowercase();
            lower_case_path.match_indices(&id).any(|(offset, _)| {
                !lower_case_path[..offset].ends_with(char::is_alphanumeric)
                    && !lower_case_path[offset + id.len()..].starts_with(char::is_alphanumeric)
            })
        })
    }
}
