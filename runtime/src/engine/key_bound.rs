//! Tells that an enactment is new without asking the store.
//!
//! Fresh keys rise with time. So one that is above every key that has left memory names an
//! enactment that is in memory or has not begun. Only the first key of an enactment counts, and
//! only if it is a UUID.

use uuid::Uuid;

use crate::value::Value;

#[derive(Debug)]
pub(super) struct KeyBound {
    /// No enactment that only the store has is above this.
    away: Uuid,
}

impl KeyBound {
    /// For a store whose keys are no higher than this.
    pub(super) fn new(stored: Uuid) -> Self {
        Self { away: stored }
    }

    /// Notes that the enactment with this first key has left memory.
    pub(super) fn raise(&mut self, key: Option<&Value>) {
        if let Some(key) = key.and_then(Value::as_uuid) {
            self.away = self.away.max(*key);
        }
    }

    #[inline]
    pub(super) fn is_below(&self, key: Option<&Value>) -> bool {
        (key.and_then(Value::as_uuid)).is_some_and(|key| *key > self.away)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_rises_to_the_highest_key_that_has_left() {
        let key = |number| Value::Uuid(Uuid::from_u128(number));
        let above = |it: &KeyBound| [5, 6, 8, 9].map(|number| it.is_below(Some(&key(number))));
        let mut bound = KeyBound::new(Uuid::from_u128(5));
        assert_eq!(above(&bound), [false, true, true, true]);
        bound.raise(Some(&key(8)));
        bound.raise(Some(&key(7)));
        assert_eq!(above(&bound), [false, false, false, true]);
        assert!(!bound.is_below(Some(&Value::Int(99))) && !bound.is_below(None));
    }
}
