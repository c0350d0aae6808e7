//! Tells observers and the log what the engine has done.

use std::sync::Arc;

use tracing::field::Empty;

use crate::adapter::Instance;
use crate::agent::observation::Observation;
use crate::agent::shared::Shared;
use crate::agent::spans::Operation;
use crate::engine::{
    Directory, Fault, HistoryEvent, Lag, PeerId, Rejection, RoleId, SystemId, Task, TaskKind,
};
use crate::panics::catch;
use crate::persist;
use crate::text::one_line;
use crate::throttle::Throttle;

pub(in crate::agent) type Observer = Box<dyn FnMut(&Observation) + Send>;
/// Hears of each event once it is committed.
pub(crate) type Listener = Box<dyn FnMut(&Directory, &Arc<HistoryEvent>) + Send>;
/// Hears of a message that is parked, with its recipient's name and the reason.
type RefusalListener = Box<dyn FnMut(&Instance, &str, &str) + Send>;

#[derive(Default)]
pub(crate) struct Audience {
    pub(in crate::agent) observers: Vec<Observer>,
    pub(crate) listeners: Vec<Listener>,
    pub(crate) on_refusal: Option<RefusalListener>,
    warnings: Throttle,
    lags: Throttle,
}

impl Audience {
    pub(super) fn wants_events(&self) -> bool {
        !self.observers.is_empty()
            || !self.listeners.is_empty()
            || tracing::span_enabled!(tracing::Level::INFO)
    }

    pub(super) fn tell(
        &mut self,
        shared: &Shared,
        directory: &Directory,
        event: &Arc<HistoryEvent>,
    ) {
        (self.listeners.iter_mut()).for_each(|listener| listener(directory, event));
        let agent = directory.own_name();
        for (_, instance) in &event.change.instances {
            let observation = Observation {
                system: directory[SystemId::of(instance)].clone(),
                role: directory[event.role].position,
                is_sent: directory[event.role].is_sender(instance),
                instance: instance.clone(),
            };
            let (protocol, system) = (observation.protocol(), observation.system());
            tracing::debug!(agent, protocol, system, "{observation}");
            let _span = (!observation.is_sent())
                .then(|| reception(shared, directory, Some(event.role), instance));
            for observer in &mut self.observers {
                if let Err(error) = catch(|| observer(&observation)) {
                    tracing::error!(agent, %error, "an observer panicked");
                }
            }
        }
    }

    pub(super) fn tell_parked(&mut self, directory: &Directory, parked: &(Task, Fault)) {
        if let Some(parked) = persist::parked(directory, parked) {
            tracing::error!(agent = directory.own_name(), "parked {parked}");
        }
        if let (Some(listener), TaskKind::Send(peer, message)) =
            (&mut self.on_refusal, &parked.0.kind)
        {
            listener(message, &directory[*peer].name, &parked.1.text);
        }
    }

    pub(super) fn log_lag(&self, directory: &Directory, peer: PeerId, lag: Lag) {
        if !self.lags.allows() {
            return;
        }
        let (agent, name) = (directory.own_name(), one_line(&directory[peer].name));
        let what = match lag {
            Lag::Silent => "answers nothing",
            Lag::FullBacklog => "has a full backlog",
            Lag::Away => {
                let address = one_line(&directory[peer].route.address);
                tracing::warn!(
                    agent,
                    "`{name}` does not answer at {address}; check that it is running there. Its messages are kept, and sent again"
                );
                return;
            }
        };
        tracing::warn!(
            agent,
            "the member `{name}` {what}; its messages are kept, and the other members are not held up"
        );
    }

    pub(super) fn log_rejection(
        &self,
        shared: &Shared,
        directory: &Directory,
        rejection: &Rejection,
    ) {
        if !self.warnings.allows() {
            return;
        }
        let _span = (rejection.instance.as_ref()).map(|it| {
            let mut played = directory[SystemId::of(it)].played.iter().copied();
            reception(
                shared,
                directory,
                played.find(|&role| directory[role].is_recipient(it)),
                it,
            )
        });
        let from = (rejection.from.as_ref())
            .map_or("another of its roles".to_owned(), ToString::to_string);
        let (reason, why) = (rejection.refusal.reason(), one_line(&rejection.refusal));
        tracing::warn!(agent = directory.own_name(), %from, ?reason, "rejected a message: {why}");
    }
}

fn reception(
    shared: &Shared,
    directory: &Directory,
    role: Option<RoleId>,
    instance: &Instance,
) -> tracing::span::EnteredSpan {
    let system = &directory[SystemId::of(instance)];
    let span = tracing::info_span!(
        "reception",
        protocol = system.protocol.name,
        system = &*system.name,
        keys = %one_line(&instance.bindings(&system.protocol).keys()),
        otel.name = Empty,
        otel.kind = Empty,
    );
    if let Some(role) = role {
        shared.place(&span, Operation::Receive, role, instance);
    }
    span.entered()
}
