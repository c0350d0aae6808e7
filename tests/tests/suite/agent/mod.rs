//! Agents on real transports.

mod configuration;
mod handlers;
mod interface;
mod json_codec;
mod lifecycle;
mod panics;
mod runs;
mod threads;
mod wire;

use enact::{Builder, Observation};
use tokio::sync::mpsc;

/// Gives the agent an observer whose observations can be awaited.
pub(crate) fn observed(builder: Builder) -> (Builder, mpsc::UnboundedReceiver<Observation>) {
    let (sender, receiver) = mpsc::unbounded_channel();
    (
        builder.observe(move |observation| _ = sender.send(observation.clone())),
        receiver,
    )
}

/// The names of the messages that have been observed so far.
pub(crate) fn names(observations: &mut mpsc::UnboundedReceiver<Observation>) -> Vec<String> {
    std::iter::from_fn(|| observations.try_recv().ok())
        .map(|observation| observation.message().to_owned())
        .collect()
}
