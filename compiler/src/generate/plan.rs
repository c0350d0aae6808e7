//! What the skeletons of a protocol send, in any language, so that together they enact it once.

use std::collections::BTreeSet;

use super::{adorned, out_keys};
use crate::model::{Adornment, Message, Protocol, Shape, Type};

pub(super) struct Plan<'a> {
    protocol: &'a Protocol,
    /// For each message, an earlier one that begins the same enactment and is sent instead.
    rivals: Vec<Option<&'a Message>>,
    repeats: bool,
}

impl<'a> Plan<'a> {
    pub(super) fn of(protocol: &'a Protocol) -> Self {
        let (mut sent, mut rivals) = (Vec::<&Message>::new(), Vec::new());
        for message in &protocol.messages {
            let rival = sent.iter().copied().find(|it| are_rivals(it, message));
            sent.extend(rival.is_none().then_some(message));
            rivals.push(rival);
        }
        Self {
            protocol,
            rivals,
            repeats: may_repeat(&sent),
        }
    }

    /// The name of the message that begins the enactment in this one's place.
    pub(super) fn rival(&self, message: usize) -> Option<&'a str> {
        self.rivals[message].map(|it| it.name.as_str())
    }

    /// Whether the handler must see to it that it sends this message only once.
    pub(super) fn is_counted(&self, message: usize) -> bool {
        self.repeats && !is_opener(&self.protocol.messages[message])
    }

    /// The type of a key for which a new value can be made up.
    pub(super) fn fresh_key(&self, parameter: usize) -> Option<Type> {
        let mut keys = self.protocol.messages.iter().flat_map(Message::keys);
        match self.protocol.parameters[parameter].shape {
            _ if !keys.any(|key| key.parameter == parameter) => None,
            None => Some(Type::Json),
            Some(Shape::Plain(ty)) if !matches!(ty, Type::Bool | Type::Float | Type::Timestamp) => {
                Some(ty)
            }
            Some(_) => None,
        }
    }
}

fn is_opener(message: &Message) -> bool {
    message.adorned(Adornment::In).next().is_none()
}

/// Whether they are two ways to begin the same enactment.
fn are_rivals(a: &Message, b: &Message) -> bool {
    is_opener(a) && is_opener(b) && out_keys(a).any(|key| out_keys(b).any(|other| other == key))
}

/// Whether some parameter can get two values, and so some message two forms, perhaps without end.
fn may_repeat(messages: &[&Message]) -> bool {
    let keys =
        |message: &Message| -> BTreeSet<_> { message.keys().map(|it| it.parameter).collect() };
    messages.iter().enumerate().any(|(position, a)| {
        messages[..position].iter().any(|b| {
            let mut shared = a
                .adorned(Adornment::Out)
                .filter(|out| adorned(b, Adornment::Out).contains(&out.parameter));
            shared.any(|out| out.key || keys(a) != keys(b))
        })
    })
}
