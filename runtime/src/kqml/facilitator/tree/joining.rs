//! Makes and ends links, and keeps them from forming a cycle.

use tokio::time::Instant;

use super::{JOIN, check_name};
use crate::kqml::envelope::FACILITATOR;
use crate::kqml::facilitator::clients::ClientId;
use crate::kqml::facilitator::hub::Hub;
use crate::kqml::facilitator::link::TreeLink;
use crate::kqml::facilitator::record::Record;
use crate::kqml::{Expr, Message, Refusal};
use crate::transport::{Address, Hold, Packet};

impl Hub<'_> {
    pub(super) fn call_parent(&mut self, now: Instant) {
        let (Some(parent), Some(name)) = (&mut self.tree.parent, &self.tree.name) else {
            return;
        };
        if !parent.begin_try(now) {
            return;
        }
        let join = Message::new(JOIN)
            .with("receiver", Expr::word(FACILITATOR))
            .with("name", Expr::string(name))
            .with("reply-with", Expr::word(JOIN));
        match parent.endpoint.send(&parent.address, &join.to_packet()) {
            Ok(()) => {
                let link = TreeLink::new(
                    parent.endpoint,
                    parent.address.clone(),
                    None,
                    Hold::default(),
                );
                self.post.links.insert(parent.address.clone(), link);
            }
            Err(error) => parent.lost(&error.to_string()),
        }
    }

    /// Turns a client's connection into a link.
    pub(in crate::kqml::facilitator) fn admit_branch(
        &mut self,
        client: ClientId,
        packet: &Packet,
        join: &Message,
    ) -> Result<(), Refusal> {
        let name = join.needed("name")?;
        let (key, path) = (name.key(), self.tree.path());
        check_name(&key)?;
        Refusal::unless_proved(packet, &Expr::word(FACILITATOR))?;
        Refusal::unless_proved(packet, name)?;
        if path.contains(&key) {
            return Err(Refusal::error(cycle(&key)));
        }
        if (self.post.links.values()).any(|it| it.branch.as_ref() == Some(&key)) {
            return Err(Refusal::error(format!(
                "the name `{key}` is taken by another branch"
            )));
        }
        tracing::info!(branch = key, "a branch has joined");
        self.remove(client);
        let (address, connection) = (&packet.from, packet.hold.lasting());
        let mut link = TreeLink::new(self.post.endpoint, address.clone(), Some(key), connection);
        link.open(Some(&Record::Path(path)), self.directory.changes());
        self.post.links.insert(address.clone(), link);
        Ok(())
    }

    /// Tells whether the message is the parent's refusal of the link, and ends that if so.
    pub(super) fn take_refusal(&mut self, connection: &Address, message: &Message) -> bool {
        let (Some(parent), Some(link)) =
            (&mut self.tree.parent, self.post.links.get_mut(connection))
        else {
            return false;
        };
        if !link.is_opening() || !message.given("in-reply-to").is_some_and(|it| it.is(JOIN)) {
            return false;
        }
        let reason = match Refusal::of(message) {
            Some(Refusal::Error(reason)) => reason,
            _ => "it is not a facilitator that takes branches".to_owned(),
        };
        parent.refused(&reason);
        link.cut(reason);
        true
    }

    /// Links that are made at the same moment can close a cycle that neither parent could see. Each
    /// facilitator in it then finds its own name here, before anything else can come round.
    pub(super) fn follow_path(&mut self, connection: &Address, ancestors: Vec<String>) {
        let own = self.tree.name().unwrap_or_default().to_ascii_lowercase();
        let (Some(parent), Some(link)) =
            (&mut self.tree.parent, self.post.links.get_mut(connection))
        else {
            return;
        };
        if ancestors.contains(&own) {
            return link.cut(cycle(&own));
        }
        if link.is_opening() {
            link.open(None, self.directory.changes());
            parent.joined();
            self.tree.rounds.link();
        }
        self.set_ancestors(ancestors);
    }

    /// Takes note that a connection has ended, in case it was a link.
    pub(in crate::kqml::facilitator) fn unlink(&mut self, connection: &Address) {
        let Some(link) = self.post.links.remove(connection) else {
            return;
        };
        let fault = link
            .fault()
            .unwrap_or("the connection could not be made, or has ended");
        if let Some(branch) = &link.branch {
            self.tree.relayed.remove(connection);
            if self.tree.warnings.allows() {
                tracing::warn!(branch, fault, "lost a branch");
            }
        } else if let Some(parent) = &mut self.tree.parent {
            parent.lost(fault);
            self.tree.rounds.unlink();
            self.set_ancestors(Vec::new());
        }
    }

    fn set_ancestors(&mut self, ancestors: Vec<String>) {
        if self.tree.ancestors != ancestors {
            self.tree.ancestors = ancestors;
            let path = Record::Path(self.tree.path());
            for link in self
                .post
                .links
                .values_mut()
                .filter(|it| it.branch.is_some())
            {
                link.tell(&path);
            }
        }
    }
}

fn cycle(name: &str) -> String {
    format!("`{name}` would be its own ancestor: the parents form a cycle, or two have that name")
}
