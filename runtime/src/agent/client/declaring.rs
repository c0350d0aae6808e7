//! Takes a client's declaration, and has its new handlers catch up with what they have missed.

use smallvec::SmallVec;

use super::mailbox::note_presence;
use crate::adapter::Query;
use crate::agent::handle::Agent;
use crate::agent::shared::Shared;
use crate::engine::{Declared, Lookup, Missed, Step};
use crate::persist::Watches;
use crate::persist::declaration::Declaration;
use crate::{Error, Result, clock};

/// Their tasks all go into one commit.
const MOST_MISSED: usize = 100_000;

/// Why a declaration cannot be taken.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Mistake(String);

/// Replaces the last declaration, and returns once this one is in the store.
///
/// With `catch_up`, a handler or trigger that is new is also run for what has happened since a
/// client was last here or, if there has never been one, for all that the store has.
///
/// `announce` is called just before it takes effect, and again if its commit has to be repeated.
///
/// # Errors
/// A [`Mistake`], if nothing has changed. Or the agent has no store, or has stopped.
pub async fn declare<T>(
    agent: &Agent,
    declaration: &Declaration,
    catch_up: bool,
    announce: impl Fn() -> T,
) -> Result<T> {
    let (shared, mut declaration) = (&*agent.0, declaration.clone());
    let (declared, faults) = declaration.resolve(&shared.engine.directory());
    if let Some(fault) = faults.into_iter().next() {
        return Err(Mistake(fault).into());
    }
    let _turn = shared.mailbox.declaring.lock().await;
    let persistence = shared.persistence()?;
    let stored = (persistence.stored()).ok_or_else(|| Error::new("the agent has no store"))?;
    let attempt = || async {
        let _keeping = Keeping::new(shared);
        let (new, missed, since) = find_missed(shared, &declared, catch_up).await?;
        let known = Watches::read(stored).await?;
        let announced = announce();
        let mut engine = shared.engine.update();
        engine.declare(declared.clone());
        engine.catch_up(clock::instant(), &new, missed);
        declaration.save(&mut engine);
        Ok((
            announced,
            known.follow(&mut engine, catch_up.then_some(since)),
        ))
    };
    let (announced, watches) = shared.engine.durably(attempt).await?;
    watches.arm_running(stored).await?;
    note_presence(agent);
    Ok(announced)
}

/// The part of a declaration that is to catch up, what the store has for that, and from what time.
async fn find_missed(
    shared: &Shared,
    declared: &Declared,
    catch_up: bool,
) -> Result<(Declared, Vec<Missed>, i64)> {
    let feed = shared.feed()?;
    shared.directory_saved().await?;
    let (stored, directory) = (feed.declaration().await?, shared.engine.directory());
    let (new, since) = match stored {
        _ if !catch_up => (Declared::default(), 0),
        Some(mut it) => (
            declared.without(&it.resolve(&directory).0),
            shared.mailbox.last_presence(),
        ),
        None => (declared.clone(), i64::MIN),
    };

    let mut missed = Vec::new();
    for (role, _) in directory.roles() {
        let has_handler = (new.handlers.iter()).any(|it| it.role == role && it.step == Step::On);
        if has_handler || !new.triggers.is_empty() {
            (feed.find_missed(&directory, (role, &new), (since, MOST_MISSED), &mut missed)).await?;
        }
    }
    for handler in new.handlers.iter().filter(|it| it.step == Step::When) {
        let lookup = Lookup {
            role: handler.role,
            query: Query {
                message: handler.message.index(),
                system: None,
                values: SmallVec::new(),
            },
            forms: true,
            limit: MOST_MISSED + 1,
        };
        missed.extend(
            shared
                .find(&lookup)
                .await?
                .into_iter()
                .map(|instance| Missed {
                    role: handler.role,
                    step: Step::When,
                    instance,
                    age: std::time::Duration::ZERO,
                }),
        );
    }
    if missed.len() > MOST_MISSED {
        return Err(Mistake(format!(
            "the new handlers would run for more than {MOST_MISSED} earlier messages and forms; \
             turn `catch_up` off to have them run only from now on"
        ))
        .into());
    }
    Ok((new, missed, since))
}

/// Has the engine keep its events, until this is dropped.
struct Keeping<'a>(&'a Shared);

impl<'a> Keeping<'a> {
    fn new(shared: &'a Shared) -> Self {
        shared.engine.lock().keep_events(true);
        Self(shared)
    }
}

impl Drop for Keeping<'_> {
    fn drop(&mut self) {
        self.0.engine.lock().keep_events(false);
    }
}
