//! The tables that describe a protocol to the adapter. The compiler lowers a protocol to them.

pub use crate::commitment_tables::{
    Bound, Commitment, CommitmentState, Condition, Connective, Event, Moment, Party, TIME_UNITS,
};
pub use crate::types::{Enum, Record, RecordField, Shape, Type};

/// Roles, parameters and messages refer to one another by their positions in these lists.
#[derive(Debug)]
pub struct Protocol {
    pub name: String,
    pub roles: Vec<String>,
    /// The roles that many agents play.
    pub many: Vec<usize>,
    pub parameters: Vec<Parameter>,
    pub messages: Vec<Message>,
    pub comments: crate::comments::Comments,
    /// Each refers only to those before it.
    pub commitments: Vec<Commitment>,
}

/// Says why a value does not fit a type of the user's.
#[cfg(feature = "adapter")]
pub type Fits = fn(&crate::value::Value) -> Result<(), String>;

#[derive(Debug)]
#[non_exhaustive]
pub struct Parameter {
    pub name: String,
    pub shape: Shape,
    /// What its shape travels as.
    pub ty: Type,
    /// The JSON text of the value that an instance has if it lacks this parameter.
    pub default: Option<String>,
    /// Whether it is a public `out`, which completion needs.
    pub required: bool,
    #[cfg(feature = "adapter")]
    pub fits: Option<Fits>,
    #[cfg(feature = "adapter")]
    pub(crate) read_default: std::sync::OnceLock<Option<crate::value::Value>>,
}

/// An instance holds the values of `ins` and then those of `outs`. A position there is a *slot*.
#[derive(Debug, Default)]
pub struct Message {
    pub name: String,
    pub sender: usize,
    /// Each role once, even if several parameters name members of it.
    pub recipients: Vec<usize>,
    /// If the sender is a `many` role, the carried parameter that names the member.
    pub from: Option<usize>,
    /// The carried parameters that name recipients: one or more for each `many` role among them.
    pub to: Vec<usize>,
    pub ins: Vec<usize>,
    pub outs: Vec<usize>,
    pub nils: Vec<usize>,
    pub keys: Vec<usize>,
}

impl Protocol {
    pub fn role(&self, name: &str) -> Option<usize> {
        self.roles.iter().position(|role| role == name)
    }

    pub fn is_many(&self, role: usize) -> bool {
        self.many.contains(&role)
    }

    pub fn message(&self, name: &str) -> Option<usize> {
        self.messages
            .iter()
            .position(|message| message.name == name)
    }

    pub fn binders(&self, parameter: usize) -> impl Iterator<Item = (usize, &Message)> {
        let messages = self.messages.iter().enumerate();
        messages.filter(move |(_, message)| message.outs.contains(&parameter))
    }
}

impl Parameter {
    pub fn new(name: &str, shape: impl Into<Shape>, required: bool) -> Self {
        let shape = shape.into();
        Self {
            name: name.to_owned(),
            ty: shape.travels_as(),
            shape,
            default: None,
            required,
            #[cfg(feature = "adapter")]
            fits: None,
            #[cfg(feature = "adapter")]
            read_default: std::sync::OnceLock::new(),
        }
    }

    /// The `many` role whose members are its values.
    pub fn member_of(&self) -> Option<usize> {
        match self.shape {
            Shape::Member(role) => Some(role),
            _ => None,
        }
    }
}

impl Message {
    /// The parameter in each slot.
    #[inline]
    pub fn carried(&self) -> impl Iterator<Item = usize> + Clone {
        self.ins.iter().chain(&self.outs).copied()
    }

    #[inline]
    pub fn parameter(&self, slot: usize) -> Option<usize> {
        let found = self.ins.get(slot);
        found
            .or_else(|| self.outs.get(slot - self.ins.len()))
            .copied()
    }

    #[inline]
    pub fn slot(&self, parameter: usize) -> Option<usize> {
        let among = |list: &[usize]| list.iter().position(|it| *it == parameter);
        among(&self.ins).or_else(|| Some(self.ins.len() + among(&self.outs)?))
    }

    pub fn carries(&self, parameter: usize) -> bool {
        self.ins.contains(&parameter) || self.outs.contains(&parameter)
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.ins.len() + self.outs.len()
    }

    /// The parameters that must be unbound for it to be sent.
    pub fn unbound(&self) -> impl Iterator<Item = usize> {
        self.outs.iter().chain(&self.nils).copied()
    }

    #[inline]
    pub fn involves(&self, role: usize) -> bool {
        self.sender == role || self.recipients.contains(&role)
    }
}
