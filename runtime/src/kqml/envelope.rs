//! What the reserved parameters mean.

use std::borrow::Cow;

use super::pattern::is_variant;
use super::verb::Verb;
use super::{Expr, Message, Refusal};

/// The name under which a facilitator speaks and is spoken to.
pub(crate) const FACILITATOR: &str = "facilitator";

/// In a facilitator's `error`, the parameter that names a receiver who is not there.
pub(super) const ABSENT: &str = "absent";

/// In `register`, what the processes that may share the name have in common.
pub(super) const REPLICA_OF: &str = "replica-of";
/// In a replica's `register`, how its labels end, so that their answers find it.
pub(super) const LABEL_ENDING: &str = "label-ending";

/// These belong to one delivery, and say nothing of what is asked or offered.
pub(super) const OF_DELIVERY: [&str; 6] = [
    "sender",
    "receiver",
    "from",
    "to",
    "reply-with",
    "in-reply-to",
];

/// How many parameters a `monitor` or `generator` passes on to its query.
const MAX_SHARED_PARAMETERS: usize = 64;

impl Expr {
    pub(super) fn to_text(&self) -> String {
        self.as_text()
            .map_or_else(|| self.to_string(), Cow::into_owned)
    }

    /// The form in which names and labels are compared, since Lisp peers change their case.
    pub(super) fn key(&self) -> String {
        let mut key = self.to_text();
        key.make_ascii_lowercase();
        key
    }

    /// Roughly the bytes of memory that it takes, for limits on what peers can make us keep.
    pub(super) fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Word(word) => word.as_str().len(),
                Self::String(text) => text.len(),
                Self::List(items) => items.iter().map(Self::weight).sum(),
                Self::Quoted(_, quoted) => quoted.weight(),
            }
    }
}

impl Message {
    /// The value of `:content`.
    #[must_use]
    pub fn content(&self) -> Option<&Expr> {
        self.get("content")
    }

    pub(super) fn reply(content: impl Into<Expr>) -> Self {
        Self::new("reply").with("content", content)
    }

    /// The answer to a message that needs none but has a label. pykqml insists on a `:content`.
    pub(super) fn acknowledgement() -> Self {
        Self::reply(Expr::word("ok"))
    }

    /// The value of a parameter, unless it is `nil`.
    pub(super) fn given(&self, name: &str) -> Option<&Expr> {
        self.get(name).filter(|value| !value.is("nil"))
    }

    pub(super) fn needed(&self, name: &str) -> Result<&Expr, Refusal> {
        let missing = || Refusal::error(format!("`{}` needs `:{name}`", self.performative()));
        self.get(name).ok_or_else(missing)
    }

    pub(super) fn label(&self) -> Option<&Expr> {
        self.given("reply-with")
    }

    /// Sets a parameter if there is a value for it.
    pub(super) fn with_some(self, name: &str, value: Option<&Expr>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    /// Sets a parameter that is not given yet.
    pub(super) fn or(self, name: &str, value: Option<&Expr>) -> Self {
        let value = value.filter(|_| self.given(name).is_none());
        self.with_some(name, value)
    }

    pub(super) fn answering(self, asked: &Self) -> Self {
        self.or("receiver", asked.given("sender"))
            .or("in-reply-to", asked.label())
    }

    /// The message in `:content`. It takes on a language other than KQML, and its ontology.
    pub(super) fn embedded(&self) -> Result<Self, Refusal> {
        let content = self.needed("content")?;
        let embedded = match content.as_string() {
            Some(text) => text.parse().ok(),
            None => Self::from_expr(content),
        };
        let embedded = embedded.ok_or_else(|| {
            let verb = self.performative();
            Refusal::error(format!("the `:content` of `{verb}` must be a message"))
        })?;
        Ok(match self.given("language") {
            Some(language) if language.key() == "kqml" => embedded,
            language => embedded
                .or("language", language)
                .or("ontology", self.given("ontology")),
        })
    }

    /// The query that a `standby`, `generator`, `subscribe` or `monitor` is wrapped round.
    pub(super) fn query(&self) -> Result<Self, Refusal> {
        if matches!(self.verb(), Verb::Standby | Verb::Subscribe) {
            return self.embedded();
        }
        let query = Self::new("stream-all").with("content", self.needed("content")?);
        let is_shared = |name: &str| !OF_DELIVERY.iter().any(|it| it.eq_ignore_ascii_case(name));
        // A bound keeps a message with very many parameters from taking quadratic time.
        let shared = self.parameters().filter(|(name, _)| is_shared(name));
        let shared = shared.take(MAX_SHARED_PARAMETERS);
        Ok(shared.fold(query, |query, (name, value)| query.or(&name, Some(value))))
    }

    /// Whether this `cancel`, or the like, names `earlier`: by its label, its content, or itself.
    pub(super) fn cites(&self, earlier: &Self) -> bool {
        let inner = earlier.embedded().ok();
        let labels = [earlier.label(), inner.as_ref().and_then(Self::label)];
        let is_label = |it: &Expr| labels.iter().flatten().any(|label| label.key() == it.key());
        let is_itself = |it: Self| it.has_verb_of(earlier) && it.repeats_content_of(earlier);
        match (self.given("in-reply-to"), self.content()) {
            (Some(label), _) => is_label(label),
            (None, Some(it)) => {
                is_label(it)
                    || self.repeats_content_of(earlier)
                    || self.embedded().is_ok_and(is_itself)
            }
            (None, None) => false,
        }
    }

    fn repeats_content_of(&self, earlier: &Self) -> bool {
        // Only for advertisements: a subscription can select by `:sender` and the like.
        if earlier.verb() == Verb::Advertise
            && let (Ok(one), Ok(other)) = (self.embedded(), earlier.embedded())
        {
            let offer = |it: Self| Expr::from(OF_DELIVERY.into_iter().fold(it, Self::without));
            return is_variant(&offer(one), &offer(other));
        }
        let contents = self.content().zip(earlier.content());
        contents.is_some_and(|(one, other)| is_variant(one, other))
    }

    pub(super) fn weight(&self) -> usize {
        let parameters = self.parameters();
        let weights =
            parameters.map(|(name, value)| size_of::<Expr>() + name.len() + value.weight());
        size_of::<Self>() + self.performative().len() + weights.sum::<usize>()
    }

    /// One line, ready to send.
    pub(super) fn to_packet(&self) -> Vec<u8> {
        let mut line = String::with_capacity(256);
        self.write(&mut line);
        line.push('\n');
        line.into_bytes()
    }
}
