//! A store in a PostgreSQL database, which the replicas of one agent share.

mod builtin;
mod database;
mod reads;
mod schema;
mod servers;
mod session;
mod sql;
mod target;
mod text;
mod tls;
mod url;
mod writers;
mod writes;

use std::fmt;
use std::sync::Arc;

use deadpool_postgres::Object;
use futures_util::future::BoxFuture;
use tokio_postgres::IsolationLevel;

use self::database::Database;
use self::session::PostgresSession;
use self::target::Target;
use super::{Builtin, Row, Search, Session, Store, Write};
use crate::{Result, SetupError};

/// A store in a PostgreSQL database. Any number of replicas of one agent can use it at once.
///
/// Needs the feature `postgres`.
#[derive(Clone)]
pub struct PostgresStore(Arc<Database>);

impl PostgresStore {
    /// Connects to a `postgres://` URL, and creates or migrates the tables.
    ///
    /// # Errors
    /// If the URL is malformed, the server cannot be reached, or its tables are of a newer format.
    pub async fn open(url: &str) -> Result<Self, SetupError> {
        Self::connect(url, true).await
    }

    /// Unless it `may_migrate`, the tables must be there and are left as they are.
    pub(super) async fn connect(url: &str, may_migrate: bool) -> Result<Self, SetupError> {
        let target = Target::parse(url)?;
        let open = async {
            let database = Database::new(&target)?;
            let mut connection = database.connect().await?;
            let schema = schema::open(&mut connection, target.schema.as_deref(), may_migrate);
            database.servers.keep_to(database.ask(schema).await?);
            connection.release();
            Ok(Self(Arc::new(database)))
        };
        open.await.map_err(|error: crate::Error| {
            SetupError::new(format!("cannot open the store {error}"))
        })
    }

    /// A connection whose work fails, or is given up, is not used again.
    async fn with_client<T>(&self, work: impl AsyncFnOnce(&mut Object) -> Result<T>) -> Result<T> {
        let _turn = self.0.turns.acquire().await?;
        let mut connection = self.0.connect().await?;
        let answer = self.0.ask(work(&mut connection)).await?;
        connection.release();
        Ok(answer)
    }
}

impl Store for PostgresStore {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.with_client(async move |client| {
            let transaction = client
                .build_transaction()
                .isolation_level(IsolationLevel::ReadCommitted)
                .start()
                .await?;
            let batch = writes::Batch::prepare(&transaction, &writes).await?;
            batch.run(&transaction).await?;
            Ok(transaction.commit().await?)
        }))
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        Box::pin(self.with_client(async move |client| {
            let reads = reads::Reads::prepare(client, &searches).await?;
            if reads.is_one_statement() {
                return reads.run(client).await;
            }
            let snapshot = client
                .build_transaction()
                .isolation_level(IsolationLevel::RepeatableRead)
                .start()
                .await?;
            reads.run(&snapshot).await
        }))
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        Box::pin(self.with_client(async move |client| reads::notes(client, &prefix).await))
    }

    fn join(&self) -> BoxFuture<'_, Result<Option<Box<dyn Session>>>> {
        Box::pin(async {
            let session: Box<dyn Session> = Box::new(PostgresSession::begin(self.0.clone()).await?);
            Ok(Some(session))
        })
    }

    fn builtin(&self) -> Option<&dyn Builtin> {
        Some(self)
    }

    fn is_shared_by_replicas(&self) -> bool {
        true
    }

    fn await_writers(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.with_client(async |client| writers::await_all(client).await))
    }
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PostgresStore({})", self.0.name)
    }
}
