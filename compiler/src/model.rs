//! A well-formed protocol with its references expanded: what is verified and compiled.

use std::sync::Arc;

pub use enact_core::schema::{Event as CommitmentEvent, Shape, Type};

use crate::source::Span;

/// Roles, parameters and messages refer to one another by their positions in these lists.
#[derive(Clone, Debug)]
pub struct Protocol {
    pub name: String,
    /// The lines of the comments that describe it, without their markers.
    pub docs: Vec<String>,
    pub span: Span,
    pub roles: Vec<Role>,
    pub parameters: Vec<Parameter>,
    /// In source order, with each reference expanded where it stands.
    pub messages: Vec<Message>,
    /// The records and enums that its parameters need, each after those that it holds. Their
    /// names are distinct.
    pub types: Vec<Arc<Declared>>,
    /// The protocols that it references directly.
    pub references: Vec<String>,
    /// Its own, in source order.
    pub requirements: Vec<Requirement>,
    /// Those of its references and then its own, each in source order.
    pub commitments: Vec<Commitment>,
}

#[derive(Clone, Debug)]
pub struct Role {
    pub name: String,
    /// Whether any number of agents play it in one system.
    pub many: bool,
    pub docs: Vec<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// Unique in the protocol: `price`, or `Pay.2/fee` for a reference's private parameter.
    pub name: String,
    pub docs: Vec<String>,
    pub span: Span,
    pub visibility: Visibility,
    /// `None` if it is untyped, and so holds any JSON value.
    pub shape: Option<Shape>,
    /// What its shape travels as.
    pub ty: Option<Type>,
    /// The JSON text of the value that an instance has if it lacks this parameter.
    pub default: Option<String>,
}

/// A record or an enum.
#[derive(Debug)]
pub struct Declared {
    pub name: String,
    pub docs: Vec<String>,
    pub span: Span,
    pub shape: Shape,
    /// For each field or variant.
    pub member_docs: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Public, and supplied from outside.
    In,
    /// Public, and needed for completion.
    Out,
    /// Public, and `nil`, `opt`, `any` or unadorned.
    Optional,
    Private,
}

#[derive(Clone, Debug, Default)]
pub struct Message {
    /// Unique in the protocol: `offer`, `offer.2`, `Pay/Transfer`, `Pay.2/Bank/Transfer`.
    pub name: String,
    pub docs: Vec<String>,
    pub span: Span,
    /// The protocol's own reference that brings it in, if it is written in another protocol.
    pub via: Option<Span>,
    pub sender: usize,
    /// Distinct, and never empty.
    pub recipients: Vec<usize>,
    /// If the sender is a `many` role, the carried parameter that names the member.
    pub from: Option<usize>,
    /// The carried parameters that name recipients: one or more for each `many` role among them.
    pub to: Vec<usize>,
    /// In source order, each parameter once.
    pub parameters: Vec<Mention>,
}

/// A parameter as one message has it.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub parameter: usize,
    pub adornment: Adornment,
    /// Whether it is a key of this message. A `nil` parameter never is.
    pub key: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adornment {
    In,
    Out,
    Nil,
}

#[derive(Clone, Debug)]
pub struct Commitment {
    pub table: enact_core::schema::Commitment,
    /// Of its name.
    pub span: Span,
    /// The protocol's own reference that brings it in, if it is written in another protocol.
    pub via: Option<Span>,
}

/// A claim about the runs that have no next step.
#[derive(Clone, Debug)]
pub struct Requirement {
    pub quantifier: Quantifier,
    pub query: Query,
    /// In the usual spelling, with the quantifier.
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    Always,
    Never,
    Sometimes,
}

/// What holds of some runs, and not of others.
#[derive(Clone, Debug)]
pub enum Query {
    /// One of these messages is sent or received, by this role if there is one.
    Seen {
        role: Option<usize>,
        messages: Arc<[usize]>,
    },
    /// It is nowhere inside a [`Operator::Before`].
    No(Box<Query>),
    /// Two or more, grouped from the left.
    Joined(Operator, Vec<Query>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Before,
    And,
    Or,
}

impl Quantifier {
    pub(crate) const ALL: [Self; 3] = [Self::Always, Self::Never, Self::Sometimes];

    pub(crate) fn keyword(self) -> &'static str {
        match self {
            Self::Always => "always",
            Self::Never => "never",
            Self::Sometimes => "sometimes",
        }
    }
}

impl Operator {
    /// The tightest first.
    pub(crate) const ALL: [Self; 3] = [Self::Before, Self::And, Self::Or];

    pub(crate) fn keyword(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::And => "and",
            Self::Or => "or",
        }
    }
}

impl Protocol {
    /// Whether it has a public `in` parameter, and so is enacted only through a reference.
    #[must_use]
    pub fn is_fragment(&self) -> bool {
        self.parameters
            .iter()
            .any(|parameter| parameter.visibility == Visibility::In)
    }

    #[must_use]
    pub fn has_many_role(&self) -> bool {
        self.roles.iter().any(|role| role.many)
    }

    /// Each recipient's role, with the parameter that names it if that is a `many` role.
    pub fn addressees<'a>(
        &'a self,
        message: &'a Message,
    ) -> impl Iterator<Item = (usize, Option<usize>)> + 'a {
        message.recipients.iter().flat_map(move |&role| {
            let members = (message.to.iter())
                .filter(move |&&it| self.parameters[it].member_of() == Some(role));
            let single = (!self.roles[role].many).then_some(None);
            (members.map(|&it| Some(it)).chain(single)).map(move |it| (role, it))
        })
    }

    /// What stands before a message's arrow: a role, or a parameter that names a member.
    #[must_use]
    pub fn sender_name(&self, message: &Message) -> &str {
        self.party_name((message.sender, message.from))
    }

    /// What stands after a message's arrow.
    #[must_use]
    pub fn recipient_names(&self, message: &Message) -> Vec<&str> {
        let each = self.addressees(message);
        each.map(|it| self.party_name(it)).collect()
    }

    /// What stands before and after the `to` of a commitment.
    #[must_use]
    pub fn debtor_and_creditor(&self, commitment: &Commitment) -> [&str; 2] {
        let parties = [commitment.table.debtor, commitment.table.creditor];
        parties.map(|it| self.party_name((it.role, it.member)))
    }

    fn party_name(&self, (role, parameter): (usize, Option<usize>)) -> &str {
        parameter.map_or(&self.roles[role].name, |it| &self.parameters[it].name)
    }
}

impl Parameter {
    /// The `many` role whose members are its values.
    #[must_use]
    pub fn member_of(&self) -> Option<usize> {
        match self.shape {
            Some(Shape::Member(role)) => Some(role),
            _ => None,
        }
    }
}

impl Message {
    pub fn adorned(&self, adornment: Adornment) -> impl Iterator<Item = &Mention> {
        self.parameters
            .iter()
            .filter(move |mention| mention.adornment == adornment)
    }

    /// Its `in` and `out` parameters.
    pub fn carried(&self) -> impl Iterator<Item = &Mention> {
        self.parameters
            .iter()
            .filter(|mention| mention.adornment != Adornment::Nil)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Mention> {
        self.parameters.iter().filter(|mention| mention.key)
    }

    /// Whether `role` sends or receives it.
    #[must_use]
    pub fn involves(&self, role: usize) -> bool {
        self.sender == role || self.recipients.contains(&role)
    }
}
