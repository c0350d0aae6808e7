//! Runs unchanged agents in one process, on virtual time, over a seeded network that misbehaves.
//!
//! The seed decides the network, [`fresh`](crate::fresh) keys and the order of tasks, so the same
//! seed gives the same run as long as your own code uses no other chance: no real clock, thread or
//! socket, no unseeded hash order, and `biased` in `tokio::select!`.
//!
//! Needs the feature `sim`. The network has no facilitator, so give each agent its systems.
//!
//! ```
//! # enact::protocol! { Ping { roles Caller, Echo parameters out id: key int Caller -> Echo: Ping[out id] } }
//! # use {enact::*, ping::{out, role}};
//! # fn main() {
//! let system = System::new("Ping", [("Caller", "ann"), ("Echo", "ben")]);
//! let agent = |name| Agent::builder(Config::new(name).system("main", system.clone()));
//!
//! sim::Simulation::new().loss(0.3).repeats(0.3).run(async |network| {
//!     let group = network.start([agent("ann").role(role::Caller, ()), agent("ben").role(role::Echo, ())]).await?;
//!     group["ann"].begin(role::Caller, "main", out::Ping { id: 1 }).await?;
//!     group.idle().await;
//!     assert_eq!(group["ben"].counts().received, 1);
//!     Ok(())
//! });
//! # }
//! ```

mod conditions;
mod crashes;
mod disk;
mod link;
mod network;

use std::fmt;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

pub use self::conditions::Simulation;
pub use self::network::Network;
use crate::{Error, Result};

/// A run that went wrong. It displays its seed, its cause and the conversation.
#[derive(Clone)]
#[non_exhaustive]
pub struct Failure {
    /// The seed that gives this run.
    pub seed: u64,
    /// What went wrong.
    pub cause: String,
    /// What happened until then, a line for each event.
    pub conversation: Vec<String>,
}

impl Simulation {
    /// Runs `test` once for each seed, or only for the seed in the environment variable
    /// `ENACT_SEED`. Call it from a plain `#[test]`, since it makes runtimes of its own.
    ///
    /// # Panics
    /// With the first [`Failure`].
    #[track_caller]
    pub fn run(&self, test: impl AsyncFn(Network) -> Result<()>) {
        let chosen = std::env::var("ENACT_SEED")
            .ok()
            .map(|seed| seed.parse().expect("ENACT_SEED is a number"));
        for seed in chosen
            .into_iter()
            .chain(self.seeds.clone().filter(|_| chosen.is_none()))
        {
            if let Err(failure) = self.run_seed(seed, &test) {
                panic!("{failure}");
            }
        }
    }

    /// Runs `test` with one seed, and returns the conversation.
    ///
    /// # Errors
    /// If the test or a handler fails or panics, or the time limit passes.
    pub fn run_seed(
        &self,
        seed: u64,
        test: impl AsyncFnOnce(Network) -> Result<()>,
    ) -> Result<Vec<String>, Failure> {
        let failure = |cause: Error, conversation| Failure {
            seed,
            cause: cause.to_string(),
            conversation,
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build();
        let runtime = runtime.map_err(|error| failure(error.into(), Vec::new()))?;
        let run = async {
            crate::clock::SIMULATED_FROM.set(Some(crate::clock::instant()));
            fastrand::seed(seed);
            let network = Network::new(self.clone());
            let test = AssertUnwindSafe(test(network.clone())).catch_unwind();
            let outcome = match tokio::time::timeout(self.time_limit, test).await {
                Ok(outcome) => outcome.unwrap_or_else(|panic| Err(Error::from_panic(&*panic))),
                Err(_) => Err(Error::new(format!(
                    "still waiting after {:?} of virtual time",
                    self.time_limit
                ))),
            };
            // A handler's failure comes first, since it is often why the test is stuck.
            let (conversation, handler_failure) = network.finish();
            match handler_failure
                .filter(|_| !self.allows_failures)
                .map_or(outcome, Err)
            {
                Ok(()) => Ok(conversation),
                Err(cause) => Err(failure(cause, conversation)),
            }
        };
        let outcome = crate::fresh::with_seed(seed, || runtime.block_on(run));
        crate::clock::SIMULATED_FROM.set(None);
        fastrand::seed(crate::fresh::random().u64(..));
        outcome
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "the simulation failed with seed {}: {}\n",
            self.seed, self.cause
        )?;
        self.conversation
            .iter()
            .try_for_each(|line| writeln!(f, "{line}"))?;
        write!(f, "\nTo run this seed alone, set ENACT_SEED={}", self.seed)
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl std::error::Error for Failure {}
