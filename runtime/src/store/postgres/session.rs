//! One replica's connection. It holds the advisory lock that says that the replica is present, and
//! runs all of its transactions. So a replica that counts as gone can commit nothing more.
//!
//! Advisory locks go by the OID of one of the store's relations, which keeps the agents of one
//! database apart.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::Object;
use futures_util::future::BoxFuture;
use tokio::task::JoinHandle;

use super::database::Database;
use super::reads::Reads;
use super::servers::Connection;
use super::sql;
use super::target::SILENCE;
use super::text::escape;
use super::writes::Batch;
use crate::Result;
use crate::store::{Answer, Row, Search, Session, Statement, Transaction, Write};

const HEARTBEAT: Duration = Duration::from_secs(3);
/// The server has room for 6,400 locks by default. More names than this lock the whole store.
const MOST_LOCKS: usize = 512;

/// Each statement sees what was committed before it, so a read after the locks is current, and no
/// serialisation failure can arise.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
const ENTER: &str = "
    SELECT number, pg_advisory_lock('enact_replicas'::regclass::integer, number)
    FROM CAST(nextval('enact_replicas') AS integer) AS number";
const PRESENT: &str = "
    SELECT objid::bigint FROM pg_locks
    WHERE locktype = 'advisory' AND classid = 'enact_replicas'::regclass AND objsubid = 2
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
const CLAIM: &str = "SELECT pg_try_advisory_lock('enact_notes'::regclass::integer, hashtext($1))";
const LOCK_ALL: &str = "SELECT pg_advisory_xact_lock('enact_format'::regclass::integer, 0)";
const SHARE_ALL: &str = "SELECT pg_advisory_xact_lock_shared('enact_format'::regclass::integer, 0)";
/// In one order for everybody, so that none deadlock.
const LOCK_EACH: &str = "
    SELECT count(pg_advisory_xact_lock('enact_messages'::regclass::integer, hash))
    FROM (SELECT DISTINCT hashtext(name) AS hash FROM unnest($1::text[]) AS name ORDER BY 1) AS hashes";

pub(super) struct PostgresSession {
    database: Arc<Database>,
    /// It does not go back to the pool with its locks.
    connection: Arc<Connection>,
    replica: u64,
    is_in_transaction: bool,
    heartbeat: JoinHandle<()>,
}

impl PostgresSession {
    pub(super) async fn begin(database: Arc<Database>) -> Result<Self> {
        // After a failure, the idle connections are likely to be dead too.
        database.servers.close_idle();
        let connection = Arc::new(database.connect().await?);
        let seconds = SILENCE.as_secs();
        let settings = format!(
            "SET idle_session_timeout = '{seconds}s'; SET idle_in_transaction_session_timeout = '{seconds}s';
             SET tcp_user_timeout = '{seconds}s'; SET plan_cache_mode = force_generic_plan"
        );
        let enter = async {
            connection.batch_execute(&settings).await?;
            Ok(connection.query_one(ENTER, &[]).await?.try_get(0)?)
        };
        let replica: i32 = database.ask(enter).await?;
        let beating = connection.clone();
        Ok(Self {
            database,
            connection,
            replica: replica.try_into()?,
            is_in_transaction: false,
            heartbeat: tokio::spawn(async move {
                while beating.batch_execute("").await.is_ok() {
                    tokio::time::sleep(HEARTBEAT).await;
                }
            }),
        })
    }

    fn execute_if(&self, is_needed: bool, statements: &'static str) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.database.ask(async move {
            if is_needed {
                self.connection.batch_execute(statements).await?;
            }
            Ok(())
        }))
    }
}

async fn begin_unless(is_begun: bool, client: &Object) -> Result<()> {
    if !is_begun {
        client.batch_execute(BEGIN).await?;
    }
    Ok(())
}

/// Statements go out in the order in which they are first polled, and share one round trip. The
/// first error is the cause, since it aborts the transaction for the rest.
impl Session for PostgresSession {
    fn replica(&self) -> u64 {
        self.replica
    }

    fn lock(
        &mut self,
        names: Vec<String>,
        searches: Vec<Search>,
    ) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        let is_begun = std::mem::replace(&mut self.is_in_transaction, true);
        let client: &Object = &self.connection;
        Box::pin(self.database.ask(async move {
            let (all, names) = if names.len() > MOST_LOCKS {
                (LOCK_ALL, &[][..])
            } else {
                (SHARE_ALL, &names[..])
            };
            let names: Vec<_> = names.iter().map(|name| escape(name)).collect();
            let (all, each) = (
                client.prepare_cached(all).await?,
                client.prepare_cached(LOCK_EACH).await?,
            );
            let reads = Reads::prepare(client, &searches).await?;
            let (begun, all, each, found) = tokio::join!(
                biased;
                begin_unless(is_begun, client),
                client.execute(&all, &[]),
                async { client.execute(&each, &[&names]).await },
                reads.run(client),
            );
            (begun?, all?, each?, found).3
        }))
    }

    fn claim(&mut self, name: String) -> BoxFuture<'_, Result<bool>> {
        let client: &Object = &self.connection;
        Box::pin(self.database.ask(async move {
            Ok(client
                .query_one(CLAIM, &[&escape(&name)])
                .await?
                .try_get(0)?)
        }))
    }

    fn present(&self) -> BoxFuture<'_, Result<Vec<u64>>> {
        Box::pin(self.database.ask(async {
            let rows = self
                .connection
                .query(&self.connection.prepare_cached(PRESENT).await?, &[])
                .await?;
            rows.iter()
                .map(|row| Ok(row.try_get::<_, i64>(0)?.try_into()?))
                .collect()
        }))
    }
}

impl Transaction for PostgresSession {
    fn run(&mut self, statement: Statement, time: Duration) -> BoxFuture<'_, Result<Answer>> {
        let is_begun = std::mem::replace(&mut self.is_in_transaction, true);
        let client: &Object = &self.connection;
        Box::pin(self.database.ask(async move {
            begin_unless(is_begun, client).await?;
            sql::run(client, &statement, time).await
        }))
    }

    fn end_statements(&mut self) -> BoxFuture<'_, Result<()>> {
        self.execute_if(self.is_in_transaction, sql::END)
    }

    fn roll_back(&mut self) -> BoxFuture<'_, Result<()>> {
        let is_begun = std::mem::take(&mut self.is_in_transaction);
        self.execute_if(is_begun, "ROLLBACK")
    }

    fn commit(&mut self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        let is_begun = std::mem::take(&mut self.is_in_transaction);
        let client: &Object = &self.connection;
        Box::pin(self.database.ask(async move {
            if !is_begun && writes.is_empty() {
                return Ok(());
            }
            let batch = Batch::prepare(client, &writes).await?;
            let (begun, written, committed) =
                tokio::join!(biased; begin_unless(is_begun, client), batch.run(client), client.batch_execute("COMMIT"));
            begun.and(written).and(committed.map_err(Into::into))
        }))
    }
}

impl Drop for PostgresSession {
    fn drop(&mut self) {
        self.heartbeat.abort();
    }
}
