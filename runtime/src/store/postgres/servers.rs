//! Connections to the first server that answers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use deadpool_postgres::{
    ClientWrapper, Hook, HookError, Manager, Object, Pool, PoolError, Runtime,
};

use super::target::Target;
use crate::tls_advice::with_advice;
use crate::{Error, Result};

/// Connections are made as they are needed, and those for reading have a bound of their own.
const POOL_SIZE: usize = 256;

/// Every statement has its index, and the planner has no statistics on a young table. A commit
/// that is not yet on disk must not be reported.
const SETTINGS: &str = "
    SET enable_seqscan = off;
    SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub(super) struct Servers {
    pools: Vec<(String, Pool)>,
    /// The one that answered last, and so is tried first.
    current: AtomicUsize,
    /// Once it is known, each new connection looks there and nowhere else.
    schema: Arc<OnceLock<String>>,
}

/// A connection that closes when it is dropped, unless it is known to be sound and idle.
pub(super) struct Connection(Option<Object>);

impl Servers {
    pub(super) fn new(target: &Target) -> Result<Self> {
        let (schema, time) = (Arc::new(OnceLock::<String>::new()), target.connect_timeout);
        let pool = |(name, config): &(String, tokio_postgres::Config)| {
            let schema = Arc::clone(&schema);
            let settle = Hook::async_fn(move |client: &mut ClientWrapper, _| {
                let settled = tokio::time::timeout(time, settle(client, schema.get().cloned()));
                Box::pin(async {
                    let settled = settled.await.map_err(|_| HookError::message("no answer"))?;
                    settled.map_err(HookError::Backend)
                })
            });
            let pool = Pool::builder(Manager::new(config.clone(), target.tls.clone()))
                .max_size(POOL_SIZE)
                .runtime(Runtime::Tokio1)
                .create_timeout(Some(time))
                .post_create(settle);
            Ok((name.clone(), pool.build()?))
        };
        Ok(Self {
            pools: target.servers.iter().map(pool).collect::<Result<_>>()?,
            current: AtomicUsize::new(0),
            schema,
        })
    }

    pub(super) fn keep_to(&self, schema: String) {
        self.schema.get_or_init(|| schema);
        self.close_idle();
    }

    pub(super) fn close_idle(&self) {
        for (_, pool) in &self.pools {
            pool.retain(|_, _| false);
        }
    }

    pub(super) async fn connect(&self) -> Result<Connection> {
        let (first, count) = (self.current.load(Ordering::Relaxed), self.pools.len());
        let mut failures = Vec::new();
        for position in (first..count).chain(0..first) {
            let (name, pool) = &self.pools[position];
            let failure = match pool.get().await {
                Ok(client) => {
                    self.current.store(position, Ordering::Relaxed);
                    return Ok(Connection(Some(client)));
                }
                Err(
                    PoolError::Backend(error)
                    | PoolError::PostCreateHook(HookError::Backend(error)),
                ) => with_advice(error),
                Err(_) => Error::new("the server did not answer within `connect_timeout`"),
            };
            if count == 1 {
                return Err(failure);
            }
            tracing::warn!(server = name, error = %failure, "cannot connect to one of the store's servers");
            failures.push(format!("{name}: {failure}"));
        }
        Err(Error::new(failures.join("; ")))
    }
}

async fn settle(
    client: &ClientWrapper,
    schema: Option<String>,
) -> Result<(), tokio_postgres::Error> {
    client.batch_execute(SETTINGS).await?;
    if let Some(schema) = schema {
        client.execute(super::schema::KEEP_TO, &[&schema]).await?;
    }
    Ok(())
}

impl Connection {
    /// Gives it back to its pool.
    pub(super) fn release(mut self) {
        self.0.take();
    }
}

impl std::ops::Deref for Connection {
    type Target = Object;

    fn deref(&self) -> &Object {
        self.0.as_ref().expect("it is taken only at the end")
    }
}

impl std::ops::DerefMut for Connection {
    fn deref_mut(&mut self) -> &mut Object {
        self.0.as_mut().expect("it is taken only at the end")
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}
