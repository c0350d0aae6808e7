//! Keeps a router registered with its facilitator, with all that it has declared there.

use std::time::Duration;

use futures_util::StreamExt;

use super::link::{Status, about};
use super::{Replies, Router};
use crate::backoff::Backoff;
use crate::kqml::envelope::{FACILITATOR, LABEL_ENDING, REPLICA_OF};
use crate::kqml::{Error, Expr, Message, Refusal};
use crate::sync::lock;
use crate::transport::{self, Address};

const PAUSES: Backoff = Backoff::doubling(Duration::from_millis(50), Duration::from_secs(2));
const UNREGISTER_TIME: Duration = Duration::from_secs(1);

impl Router {
    /// Tells the facilitator that this agent takes messages like this one.
    ///
    /// A `?variable` or a missing parameter stands for anything. It is said again after a
    /// reconnection.
    ///
    /// # Errors
    ///
    /// As for [`ask`](Self::ask).
    pub async fn advertise(&self, template: Message) -> Result<(), Error> {
        self.declare(about("advertise", template)).await
    }

    /// Withdraws an advertisement.
    ///
    /// # Errors
    ///
    /// As for [`ask`](Self::ask).
    pub async fn unadvertise(&self, template: Message) -> Result<(), Error> {
        self.withdraw(about("advertise", template)).await
    }

    /// Has the facilitator pass on, to this agent's handlers, each message with no `:receiver` that
    /// matches a pattern such as `(request &key :content (add . *))`.
    ///
    /// It is said again after a reconnection. To follow the answers to a query, give
    /// [`stream`](Self::stream) a `monitor` instead.
    ///
    /// # Errors
    ///
    /// As for [`ask`](Self::ask).
    pub async fn subscribe(&self, pattern: Expr) -> Result<(), Error> {
        let subscription = about("subscribe", pattern);
        if subscription.query().is_ok_and(|it| it.verb().is_query()) {
            let mend = "that is a query: put `&key` after the performative to make it a pattern";
            return Err(Refusal::error(mend).into());
        }
        self.declare(subscription).await
    }

    /// Withdraws a pattern.
    ///
    /// # Errors
    ///
    /// As for [`ask`](Self::ask).
    pub async fn unsubscribe(&self, pattern: Expr) -> Result<(), Error> {
        self.withdraw(about("subscribe", pattern)).await
    }

    /// Asks the facilitator where an agent listens, for [`add_peer`](Self::add_peer).
    ///
    /// # Errors
    ///
    /// As for [`ask`](Self::ask). It is `sorry` if the agent has given no address.
    pub async fn locate(&self, name: &str) -> Result<Address, Error> {
        let question = Message::new("transport-address").with("name", Expr::word(name));
        let answer = self.ask(question).await?;
        let address = answer.needed("content")?.to_text().parse();
        Ok(address.map_err(Refusal::error)?)
    }

    /// Waits until the facilitator, if there is one, knows this agent and all it has declared.
    ///
    /// # Errors
    ///
    /// The facilitator stayed out of reach or refused the name, or the router has closed.
    pub async fn registered(&self) -> Result<(), Error> {
        let Some(facilitator) = &self.shared.facilitator else {
            return Ok(());
        };
        let is_settled = |it: &Status| !matches!(it, Status::Down | Status::Registering);
        match self.in_time(self.shared.link.wait_for(is_settled)).await {
            Ok(Status::Up) => Ok(()),
            Ok(Status::Refused(refusal)) => Err(refusal.into()),
            Ok(_) => Err(transport::Error::Closed.into()),
            Err(_) => Err(Error::Disconnected(facilitator.clone())),
        }
    }

    async fn declare(&self, declaration: Message) -> Result<(), Error> {
        let declared = &self.shared.link.declared;
        self.registered().await?;
        if lock(declared).contains(&declaration) {
            return Ok(());
        }
        // Kept first, so that no reconnection can come between its acceptance and its keeping.
        lock(declared).push(declaration.clone());
        let outcome = self.call(declaration.clone()).await;
        if outcome.is_err() {
            lock(declared).retain(|it| *it != declaration);
        }
        outcome
    }

    async fn withdraw(&self, declaration: Message) -> Result<(), Error> {
        let cancel = about("cancel", declaration);
        lock(&self.shared.link.declared).retain(|it| !cancel.cites(it));
        self.ask(cancel).await.map(drop)
    }

    /// Waits until the facilitator has dealt with everything that was sent to it before.
    pub(super) async fn confirm(&self) -> Result<(), Error> {
        let ping = Message::new("ping").with("receiver", Expr::word(FACILITATOR));
        self.call(ping).await
    }

    /// Asks the facilitator, registered or not.
    async fn call(&self, message: Message) -> Result<(), Error> {
        let none = || Error::NoRoute("a facilitator".to_owned());
        let to = self.shared.facilitator.clone().ok_or_else(none)?;
        let answer = Replies::open(self, to, message).await?.next().await;
        answer.transpose().map(drop)
    }

    pub(super) async fn stay_registered(&self) {
        let (Some(facilitator), link) = (&self.shared.facilitator, &self.shared.link) else {
            return;
        };
        let (mut is_first, mut has_warned, mut pauses) = (true, false, 0);
        loop {
            link.status.send_replace(Status::Registering);
            match self.register(facilitator).await {
                Ok(()) => {
                    (is_first, has_warned, pauses) = (false, false, 0);
                    link.change(&Status::Registering, Status::Up);
                    link.wait_for(|status| *status == Status::Down).await;
                    tracing::warn!(%facilitator, "lost the facilitator");
                }
                Err(Error::Refused(refusal)) if is_first => {
                    link.status.send_replace(Status::Refused(refusal));
                    return;
                }
                Err(error) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        tracing::warn!(%facilitator, %error, "cannot register, and will keep trying");
                    }
                    // The next try starts afresh, so that nothing is declared twice.
                    self.shared.endpoint.disconnect(facilitator);
                }
            }
            tokio::time::sleep(PAUSES.after(pauses).mul_f32(0.5 + fastrand::f32())).await;
            pauses = pauses.saturating_add(1);
        }
    }

    async fn register(&self, facilitator: &Address) -> Result<(), Error> {
        let shared = &self.shared;
        let mut registration = Message::new("register").with("name", &shared.name);
        if let Some(id) = &shared.replica_of {
            registration = registration
                .with(REPLICA_OF, Expr::string(id))
                .with(LABEL_ENDING, Expr::string(&shared.label_ending));
        }
        self.call(registration).await?;
        let declared = lock(&shared.link.declared).clone();
        for declaration in declared {
            match self.call(declaration).await {
                Err(Error::Refused(refusal)) => {
                    tracing::warn!(%refusal, "the facilitator refused a declaration");
                }
                outcome => outcome?,
            }
        }
        for subscription in shared.exchanges.renewals() {
            shared
                .transmit(facilitator, subscription, self.timeout)
                .await?;
        }
        self.confirm().await
    }

    pub(super) async fn unregister(&self) {
        if self.shared.link.status.send_replace(Status::Closed) == Status::Up {
            let goodbye = Message::new("unregister").with("name", &self.shared.name);
            if let Err(error) = self.with_timeout(UNREGISTER_TIME).call(goodbye).await {
                tracing::debug!(%error, "the facilitator did not confirm the departure");
            }
        }
    }
}
