//! The handle that a handler sends through.

use std::marker::PhantomData;

use super::call::Call;
use super::sql::Sql;
use super::trail::Trail;
use crate::Result;
use crate::adapter::{Focus, Instance, Refusal};
use crate::typed::knowledge::{After, Opened, Ready, Unchecked};
use crate::typed::values::{fill, read};
use crate::typed::{BindsKey, BindsNoKey, ChoosesMember, Emit, Message, Out, Role, Tables};

/// The role `R`'s view of one enactment, in which `S` is certainly known.
///
/// What a handler sends is committed as one transaction when it returns `Ok`, and not at all
/// otherwise. Sending what is wrong in every history does not compile. What depends on the
/// history, such as a `nil` parameter that has arrived meanwhile, is a [`Refusal`].
///
#[doc = crate::example::begin!()]
/// struct Parrot;
///
/// impl ping::Echo for Parrot {
///     async fn on_ping(&self, ping: &msg::Ping, e: Enactment<'_, role::Echo, After<msg::Ping>>) -> Result<()> {
///         let e = e.send(out::Pong { answer: ping.id.to_string() })?;
///         assert!(!e.can_send::<msg::Pong>());
///         Ok(())
///     }
/// }
#[doc = crate::example::end!()]
pub struct Enactment<'a, R, S> {
    call: &'a Call<'a>,
    trail: Trail,
    types: PhantomData<fn() -> (R, S)>,
}

impl<'a, R: Role, S> Enactment<'a, R, S> {
    pub(crate) fn new(call: &'a Call<'a>) -> Self {
        Self {
            call,
            trail: Trail::default(),
            types: PhantomData,
        }
    }

    /// Sends a message, with its `in` values taken from this enactment.
    ///
    /// # Errors
    /// If the history does not allow it. Pass the error on with `?`: if its cause arrived while
    /// the handler was running, the handler runs again.
    pub fn send<O: Out>(self, out: O) -> Result<Enactment<'a, R, After<O::Message, S>>, Refusal>
    where
        O::Message: Emit<R, S> + BindsNoKey,
    {
        let sent = self.stage(out)?;
        Ok(Self::after(self.call, self.trail, sent))
    }

    /// Sends a message that binds a key, and returns a handle for the context that it opens.
    /// This handle stays as it was, so it can open more.
    ///
    /// # Errors
    /// As for [`send`](Self::send).
    pub fn open<O: Out>(&self, out: O) -> Result<Enactment<'a, R, Opened<O::Message, S>>, Refusal>
    where
        O::Message: Emit<R, S> + BindsKey,
    {
        let sent = self.stage(out)?;
        Ok(Self::after(self.call, self.trail.clone(), sent))
    }

    /// Sends a message to each present member of a role, with what `out` makes of its name. The
    /// message must bind its recipient as a key. Returns how many members there are.
    ///
    /// # Errors
    /// As for [`send`](Self::send). None of the messages is then sent.
    pub fn open_to_all<O: Out>(&self, mut out: impl FnMut(String) -> O) -> Result<usize, Refusal>
    where
        O::Message: Emit<R, S> + ChoosesMember,
    {
        let (call, focus) = (self.call, &self.focus());
        let form = call.form_at(focus, O::Message::INDEX)?;
        let members = call.members(O::Message::ROLE).into_iter();
        let set = members.map(|it| fill(&form, out(it), call.agent_name()));
        let set: Vec<_> = set.collect::<Result<_, _>>()?;
        call.stage_all(&set)?;
        Ok(set.len())
    }

    /// Whether `M` could be sent from here now, given what this handler has sent so far.
    #[must_use]
    pub fn can_send<M: Emit<R, Unchecked>>(&self) -> bool {
        self.enabled_form::<M>().is_some()
    }

    /// If `M` could be sent from here now, its `in` values and a handle that knows them.
    ///
    /// # Errors
    /// Otherwise this handle, unchanged.
    #[allow(clippy::type_complexity, reason = "an alias would hide the states")]
    pub fn ready<M: Emit<R, Unchecked>>(
        self,
    ) -> Result<(M::Form, Enactment<'a, R, Ready<M, S>>), Self> {
        match self
            .enabled_form::<M>()
            .and_then(|form| Some((read(&form).ok()?, form)))
        {
            Some((values, form)) => Ok((values, Self::after(self.call, self.trail, form))),
            None => Err(self),
        }
    }

    /// A handle that leaves every check to the adapter, for loops and for branches that rejoin.
    #[must_use]
    pub fn unchecked(self) -> Enactment<'a, R, Unchecked> {
        Enactment {
            call: self.call,
            trail: self.trail,
            types: PhantomData,
        }
    }

    /// The instances of `M` that the role has sent or received in this context.
    ///
    /// # Errors
    /// If a type of yours refuses a value that it accepted on arrival.
    pub fn seen<M: Message<Protocol = R::Protocol>>(&self) -> Result<Vec<M>> {
        let focus = self.focus();
        let instances: Vec<Instance> = self.call.with(|adapter, draft| {
            adapter
                .context(&focus, Some(draft), |message| message == M::INDEX)
                .cloned()
                .collect()
        });
        instances.iter().map(read).collect()
    }

    /// The means to run your own SQL in the transaction that commits what this handler sends.
    #[must_use]
    pub fn sql(&self) -> Sql<'a> {
        self.call.sql()
    }

    /// The name of the system that the enactment belongs to.
    #[must_use]
    pub fn system(&self) -> &'a str {
        self.call.system()
    }

    fn enabled_form<M: Message>(&self) -> Option<Instance> {
        let focus = self.focus();
        self.call.with(|adapter, draft| {
            let form = adapter.form_at(&focus, draft, M::INDEX).ok()?;
            adapter.is_enabled(&form, Some(draft)).then_some(form)
        })
    }

    #[inline]
    fn stage<O: Out>(&self, out: O) -> Result<Instance, Refusal> {
        let (call, message) = (self.call, O::Message::INDEX);
        let form;
        let source = if let Some(last) =
            (self.trail).source_for(R::Protocol::TABLES, call.instance(), message)
        {
            last
        } else {
            form = call.form_at(&self.focus(), message)?;
            &form
        };
        let instance = fill(source, out, call.agent_name())?;
        call.stage(&instance)?;
        Ok(instance)
    }

    #[inline]
    fn after<T>(call: &'a Call<'a>, mut trail: Trail, step: Instance) -> Enactment<'a, R, T> {
        trail.push(R::Protocol::TABLES, call.instance(), step);
        Enactment {
            call,
            trail,
            types: PhantomData,
        }
    }

    fn focus(&self) -> Focus {
        self.trail.focus(R::Protocol::TABLES, self.call.instance())
    }
}

impl<R, S> std::fmt::Debug for Enactment<'_, R, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Enactment")
            .field("system", &self.call.system())
            .finish_non_exhaustive()
    }
}
