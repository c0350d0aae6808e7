//! Begins an enactment from outside any handler.

use super::found::Ticket;
use crate::adapter::{Instance, Reason, Refusal};
use crate::agent::call::Call;
use crate::agent::enactment::Enactment;
use crate::agent::handle::Agent;
use crate::typed::knowledge::{Nothing, Opened};
use crate::typed::values::fill;
use crate::typed::{BindsKey, Emit, Message, Out, Role, Tables};
use crate::{Error, Result};

impl Agent {
    /// Begins an enactment in a system with the message `first`, and returns once that is in the store.
    ///
    /// A message that the history has already is not sent again, so a call with a key of the
    /// caller's own is safe to repeat.
    ///
    /// # Errors
    /// A [`Refusal`](crate::Refusal), as when the key has begun an enactment with other values, or
    /// [`Stopped`](crate::Stopped). Also if the agent lacks that role in that system.
    pub async fn begin<R: Role, O: Out>(&self, role: R, system: &str, first: O) -> Result<Ticket>
    where
        O::Message: Emit<R, Nothing> + BindsKey,
    {
        self.begin_with(role, system, first, |_| Ok(())).await
    }

    /// The same, and lets `rest` go on from there as a handler would, all in one transaction.
    ///
    /// `rest` may run more than once. If this is cancelled, the messages are sent all or none.
    ///
    /// ```
    /// enact::protocol! {
    ///     Lunch {
    ///         roles Waiter, Cook
    ///         parameters out table: key int, out seat: key int, out dish: string
    ///
    ///         Waiter -> Cook: Seated[out table]
    ///         Waiter -> Cook: Wants[in table, out seat, out dish]
    ///     }
    /// }
    /// use lunch::{msg, out, param, role};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> enact::Result<()> {
    /// # let system = enact::System::new("Lunch", [("Waiter", "wes"), ("Cook", "cal")]);
    /// # let agent = |name| enact::Agent::builder(enact::Config::new(name).system("main", system.clone()));
    /// # let group = enact::Group::start([agent("wes").role(role::Waiter, ()), agent("cal").role(role::Cook, ())]).await?;
    /// # let waiter = &group["wes"];
    /// waiter.begin_with(role::Waiter, "main", out::Seated { table: 4 }, |table| {
    ///     for (seat, dish) in (1..).zip(["soup", "pie"]) {
    ///         table.open(out::Wants { seat, dish: dish.into() })?;
    ///     }
    ///     Ok(())
    /// }).await?;
    ///
    /// assert_eq!(waiter.seen::<msg::Wants>().with(param::TABLE, 4).await?.len(), 2);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    /// That of `rest`, or as for [`begin`](Self::begin).
    pub async fn begin_with<R: Role, O: Out>(
        &self,
        _role: R,
        system: &str,
        first: O,
        mut rest: impl FnMut(Enactment<'_, R, Opened<O::Message>>) -> Result<()>,
    ) -> Result<Ticket>
    where
        O::Message: Emit<R, Nothing> + BindsKey,
    {
        let form = self.opening_form::<R>(system, O::Message::INDEX)?;
        let ticket = form.with(fill(&form.instance, first, self.name())?);
        let (shared, role, first) = (&*self.0, ticket.role, &ticket.instance);
        loop {
            let begun = shared.engine.with_loaded(
                || std::iter::once((role, first)),
                |engine| (engine.emission(role), engine.cache_version()),
            );
            let (emission, version) = begun.await?;
            let emission = std::sync::Mutex::new([emission]);
            let call = Call::new(shared, &ticket.system, first, &emission);
            let drafted =
                (call.stage(first).map_err(Error::from)).and_then(|()| rest(Enactment::new(&call)));
            // The enactment may have left memory meanwhile.
            let has_left = || shared.engine.lock().cache_version() != version;
            let sent = match drafted {
                Err(error) if error.refusal().is_some() && has_left() => continue,
                Err(error) => Err(error),
                Ok(()) => call.send_durably().await,
            };
            let is_absent = |it: &Refusal| it.reason() == Reason::Absent && it.is_stale();
            match sent {
                // A member has left since `rest` chose it.
                Err(error) if error.refusal().is_some_and(is_absent) => {}
                sent => break sent?,
            }
        }
        Ok(ticket)
    }

    /// The form of a message that has no `in` parameters.
    fn opening_form<R: Role>(&self, system: &str, message: usize) -> Result<Ticket> {
        let (protocol, engine) = (R::Protocol::TABLES, self.0.engine.lock());
        let (directory, system) = (engine.directory(), engine.directory().system(system)?);
        let mut played = system.played.iter().copied();
        let role =
            played.find(|&it| directory[it].is_of(protocol) && directory[it].position == R::INDEX);
        let role = role.ok_or_else(|| {
            let (me, role) = (self.name(), &protocol.roles[R::INDEX]);
            Error::new(format!("`{me}` is not the `{role}` of `{}`", system.name))
        })?;
        let form = Instance::new(message, system.id.index(), [].into());
        Ok(Ticket::new(self, role, system.clone(), form))
    }
}
