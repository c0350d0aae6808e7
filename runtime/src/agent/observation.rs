//! A message that an agent has sent or received, without its generated type.

use std::fmt;
use std::sync::Arc;

use crate::adapter::Instance;
use crate::collections::InsertAll;
use crate::engine::SystemEntry;
use crate::text::visible;
use crate::{Json, schema};

/// A message in the history of one of an agent's roles.
///
/// It displays as `sally -> bob: Quote(ID = 1, item = "fig", price = 4)`.
#[derive(Clone)]
pub struct Observation {
    pub(crate) system: Arc<SystemEntry>,
    pub(crate) role: usize,
    pub(crate) is_sent: bool,
    pub(crate) instance: Instance,
}

impl Observation {
    /// The name of its system.
    #[must_use]
    pub fn system(&self) -> &str {
        &self.system.name
    }

    /// The name of its protocol.
    #[must_use]
    pub fn protocol(&self) -> &str {
        &self.system.protocol.name
    }

    /// The role in which the agent sent or received it.
    #[must_use]
    pub fn role(&self) -> &str {
        &self.system.protocol.roles[self.role]
    }

    /// Whether the agent sent it.
    #[must_use]
    pub fn is_sent(&self) -> bool {
        self.is_sent
    }

    /// The message's name, as the protocol spells it.
    #[must_use]
    pub fn message(&self) -> &str {
        &self.schema().name
    }

    /// An object with the value of each parameter.
    #[must_use]
    pub fn bindings(&self) -> Json {
        let named = self.instance.bindings(&self.system.protocol).named();
        let fields = named.map(|(name, value)| (name.to_owned(), value.to_json()));
        Json::Object(fields.insert_all())
    }

    fn schema(&self) -> &schema::Message {
        &self.system.protocol.messages[self.instance.message()]
    }
}

impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (schema, protocol) = (self.schema(), &*self.system.protocol);
        let sole = schema
            .recipients
            .iter()
            .filter(|it| !protocol.is_many(**it));
        let members = self.instance.receiving_members(protocol);
        let recipients: Vec<_> = (sole.map(|&role| self.system.agent(role).into()))
            .chain(members.map(|(_, name)| name))
            .collect();
        let sender = self.instance.sending_member(protocol);
        let (sender, bindings) = (
            sender.unwrap_or_else(|| self.system.agent(schema.sender).into()),
            self.instance.bindings(protocol),
        );
        let recipients = recipients.join(", ");
        visible(format_args!("{sender} -> {recipients}: {bindings}")).fmt(f)
    }
}

impl fmt::Debug for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {self}", visible(self.system()))
    }
}
