//! The tables that describe commitments. They are local to an agent, and no part of a version.

use crate::schema::Protocol;

/// Who owes what to whom. It has one instance for each binding of `keys` that `create` matches.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "adapter", derive(serde::Serialize, serde::Deserialize))]
pub struct Commitment {
    /// Unique among the protocol's commitments: `Delivery`, or `Pay/Refund` from a reference.
    pub name: String,
    /// The lines of its comment.
    pub docs: Vec<String>,
    pub debtor: Party,
    pub creditor: Party,
    /// The keys that every match of `create` binds, ascending. There is at least one.
    pub keys: Vec<usize>,
    pub create: Condition,
    /// `None` stands for `create`.
    pub detach: Option<Condition>,
    pub discharge: Condition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "adapter", derive(serde::Serialize, serde::Deserialize))]
pub struct Party {
    pub role: usize,
    /// For a `many` role, the parameter that names the member. Every match of `create` binds it.
    pub member: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "adapter", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "adapter", serde(rename_all = "lowercase"))]
pub enum Condition {
    /// `event[from, until]`
    Event {
        event: Event,
        from: Option<Bound>,
        until: Option<Bound>,
    },
    /// Two or more, grouped from the left.
    Joined(Connective, Vec<Condition>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "adapter", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "adapter", serde(rename_all = "lowercase"))]
pub enum Connective {
    And,
    Or,
    Except,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "adapter", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "adapter", serde(rename_all = "lowercase"))]
pub enum Event {
    /// Any of these. There are several where messages share the name that was written.
    Message(Vec<usize>),
    /// A state of an earlier commitment.
    State(CommitmentState, usize),
}

/// A state of an instance of a commitment. One that has been reached stays reached.
///
/// It displays and parses as a protocol spells it, as in `violated`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "adapter", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "adapter", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum CommitmentState {
    /// Its `create` has happened.
    Created,
    /// Its `detach` has happened too, so the debtor now owes the `discharge`.
    Detached,
    /// Its `discharge` has happened.
    Discharged,
    /// Its `detach` can no longer happen.
    Expired,
    /// It is detached, and its `discharge` can no longer happen.
    Violated,
}

/// One end of an interval.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "adapter", derive(serde::Serialize, serde::Deserialize))]
pub struct Bound {
    pub moment: Moment,
    /// What is added to the moment: at most a hundred years either way.
    pub seconds: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "adapter", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "adapter", serde(rename_all = "lowercase"))]
pub enum Moment {
    Event(Event),
    /// The value of this `timestamp` parameter.
    Parameter(usize),
}

/// The units of an offset with their seconds, the longest first.
pub const TIME_UNITS: [(&str, i64); 4] = [
    ("day", 86_400),
    ("hour", 3_600),
    ("minute", 60),
    ("second", 1),
];

impl Commitment {
    /// The clauses that it has, each with its keyword.
    pub fn clauses(&self) -> impl Iterator<Item = (&'static str, &Condition)> {
        let detach = self.detach.as_ref().map(|it| ("detach", it));
        let discharge = ("discharge", &self.discharge);
        std::iter::once(("create", &self.create))
            .chain(detach)
            .chain([discharge])
    }
}

impl Connective {
    /// The tightest first.
    pub const ALL: [Self; 3] = [Self::And, Self::Or, Self::Except];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::And => "and",
            Self::Or => "or",
            Self::Except => "except",
        }
    }
}

impl CommitmentState {
    /// All five, in this order.
    #[doc(hidden)]
    pub const ALL: [Self; 5] = [
        Self::Created,
        Self::Detached,
        Self::Discharged,
        Self::Expired,
        Self::Violated,
    ];

    /// Its name in a protocol, as in `violated`.
    #[doc(hidden)]
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Detached => "detached",
            Self::Discharged => "discharged",
            Self::Expired => "expired",
            Self::Violated => "violated",
        }
    }

    /// The state of that name.
    #[doc(hidden)]
    pub fn from_keyword(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.keyword() == word)
    }
}

impl std::fmt::Display for CommitmentState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.keyword())
    }
}

impl std::str::FromStr for CommitmentState {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let states = Self::ALL.map(Self::keyword).join(", ");
        Self::from_keyword(word).ok_or_else(|| format!("a commitment's state is one of {states}"))
    }
}

impl Condition {
    /// Each event with the ends of its interval, from the left.
    pub fn leaves(&self) -> Vec<(&Event, [Option<&Bound>; 2])> {
        match self {
            Self::Event { event, from, until } => vec![(event, [from.as_ref(), until.as_ref()])],
            Self::Joined(_, parts) => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// As in `Ship[, Buy + 5 days] or Refund`.
    pub fn spell(&self, protocol: &Protocol) -> String {
        match self {
            Self::Event { event, from, until } => {
                let event = event.spell(protocol);
                match [from, until].map(|it| it.as_ref().map(|it| it.spell(protocol))) {
                    [None, None] => event,
                    [Some(from), None] => format!("{event}[{from},]"),
                    [from, Some(until)] => {
                        format!("{event}[{}, {until}]", from.unwrap_or_default())
                    }
                }
            }
            Self::Joined(outer, parts) => {
                let parts = parts.iter().map(|part| match part {
                    Self::Joined(inner, _) if *inner as u8 >= *outer as u8 => {
                        format!("({})", part.spell(protocol))
                    }
                    _ => part.spell(protocol),
                });
                let parts: Vec<_> = parts.collect();
                parts.join(&format!(" {} ", outer.keyword()))
            }
        }
    }
}

impl Event {
    /// As in `Quote` or `violated Delivery`.
    pub fn spell(&self, protocol: &Protocol) -> String {
        match self {
            Self::Message(messages) => {
                let first = messages.first().map(|&it| &protocol.messages[it].name);
                let name = first.cloned().unwrap_or_default();
                let is_one_of_several =
                    messages.len() == 1 && protocol.message(&format!("{name}.2")).is_some();
                if is_one_of_several { name + ".1" } else { name }
            }
            Self::State(state, commitment) => {
                let name = &protocol.commitments[*commitment].name;
                format!("{} {name}", state.keyword())
            }
        }
    }
}

impl Bound {
    /// As in `Buy + 5 days`, with the longest unit that is exact.
    pub fn spell(&self, protocol: &Protocol) -> String {
        let moment = match &self.moment {
            Moment::Event(event) => event.spell(protocol),
            Moment::Parameter(parameter) => protocol.parameters[*parameter].name.clone(),
        };
        let is_exact = |it: &(&str, i64)| self.seconds != 0 && self.seconds % it.1 == 0;
        let Some((unit, length)) = TIME_UNITS.into_iter().find(is_exact) else {
            return moment;
        };
        let count = (self.seconds / length).unsigned_abs();
        let sign = if self.seconds < 0 { '-' } else { '+' };
        let plural = if count == 1 { "" } else { "s" };
        format!("{moment} {sign} {count} {unit}{plural}")
    }
}
