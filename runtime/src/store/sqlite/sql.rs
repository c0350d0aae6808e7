//! Users' statements, on the connection that writes.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use foldhash::quality::FixedState;
use futures_util::future::BoxFuture;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, ErrorCode, OptionalExtension};
use tokio::sync::OwnedMutexGuard;

use super::{Files, writes};
use crate::store::{Answer, Statement, Transaction, Write};
use crate::sync::lock;
use crate::{Bytes, Error, Json, Result, json};

/// Later tables begin with `enact_`.
const OWN_TABLES: [&str; 4] = ["forms", "histories", "messages", "notes"];
/// How many of SQLite's instructions run between two looks at the clock.
const STEPS: i32 = 10_000;

/// SQLite has no way to ask whether a deferred key is violated, but to look.
const BROKEN_KEY: &str = "
    SELECT name FROM sqlite_schema, pragma_foreign_key_check(name)
    WHERE type = 'table' AND sql LIKE '%DEFERRED%' LIMIT 1";

/// The right to begin a transaction on the connection that writes.
#[derive(Debug, Default)]
pub(super) struct Turn {
    /// Whether the statement is a user's. It is there once SQLite has been told to ask.
    is_users: Option<Arc<AtomicBool>>,
}

/// It is `None` only while a call is under way, or if that was cancelled.
pub(super) struct SqliteTransaction(Option<Open>);

/// Dropping it rolls back.
struct Open {
    files: Arc<Files>,
    turn: OwnedMutexGuard<Turn>,
    /// Each statement so far, with its time and a digest of its answer.
    done: Vec<(Statement, Duration, u64)>,
}

impl SqliteTransaction {
    pub(super) async fn begin(files: Arc<Files>) -> Result<Self> {
        let (turn, done) = (files.turn.clone().lock_owned().await, Vec::new());
        let mut transaction = Self(Some(Open { files, turn, done }));
        transaction.act(Open::begin).await?;
        Ok(transaction)
    }

    fn act<T: Send + 'static>(
        &mut self,
        act: impl FnOnce(&mut Open, &mut Connection) -> Result<T> + Send + 'static,
    ) -> BoxFuture<'_, Result<T>> {
        Box::pin(async {
            let mut open =
                (self.0.take()).ok_or_else(|| Error::new("the transaction has ended"))?;
            let blocking = move || {
                let files = open.files.clone();
                let outcome = act(&mut open, &mut lock(&files.writer));
                (open, outcome)
            };
            let (open, outcome) = super::blocking::run(blocking).await?;
            self.0 = Some(open);
            outcome
        })
    }
}

impl Transaction for SqliteTransaction {
    fn run(&mut self, statement: Statement, time: Duration) -> BoxFuture<'_, Result<Answer>> {
        self.act(move |open, connection| {
            let answer = open.run(connection, &statement, time)?;
            open.done.push((statement, time, digest(&answer)));
            Ok(answer)
        })
    }

    fn end_statements(&mut self) -> BoxFuture<'_, Result<()>> {
        self.act(|_, connection| check_deferred_keys(connection))
    }

    fn roll_back(&mut self) -> BoxFuture<'_, Result<()>> {
        self.0 = None;
        Box::pin(async { Ok(()) })
    }

    /// It may be tried again. The error is permanent if it can never succeed.
    fn commit(&mut self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        self.act(move |open, connection| {
            let outcome = open.commit(connection, &writes);
            outcome.inspect_err(|_| roll_back(connection))
        })
    }
}

impl Open {
    fn begin(&mut self, connection: &mut Connection) -> Result<()> {
        if self.turn.is_users.is_none() {
            let is_users = Arc::new(AtomicBool::new(false));
            let asked = is_users.clone();
            connection.authorizer(Some(move |context: AuthContext<'_>| {
                if asked.load(Ordering::Relaxed) && touches_own_table(&context.action) {
                    Authorization::Deny
                } else {
                    Authorization::Allow
                }
            }))?;
            self.turn.is_users = Some(is_users);
        }
        connection.execute_batch("BEGIN IMMEDIATE").map_err(explain)
    }

    fn run(&self, connection: &mut Connection, it: &Statement, time: Duration) -> Result<Answer> {
        let set_users = |is_users| {
            (self.turn.is_users.iter()).for_each(|it| it.store(is_users, Ordering::Relaxed));
        };
        set_users(true);
        let answer = answer_within(connection, it, time);
        set_users(false);
        answer
    }

    /// The agent has acted on the answers, and a failed commit has undone the statements. So
    /// they run again, and count only if they answer as they did.
    fn commit(&mut self, connection: &mut Connection, writes: &[Write]) -> Result<()> {
        if connection.is_autocommit() {
            self.begin(connection)?;
            for (statement, time, answered) in &self.done {
                if digest(&self.run(connection, statement, *time)?) != *answered {
                    let text = statement.text;
                    return Err(Error::permanent(format!(
                        "a commit failed, and `{text}` no longer gives the answer that it gave"
                    )));
                }
            }
        }
        let writes = writes.into();
        self.files.note_keys(&writes);
        self.files.write(|written| {
            writes::write(connection, &writes, written).map_err(explain)?;
            connection.execute_batch("COMMIT").map_err(explain)
        })
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        roll_back(&lock(&self.files.writer));
    }
}

/// SQLite has done so already after some errors, and it is tried again after any.
pub(super) fn roll_back(connection: &Connection) {
    if !connection.is_autocommit() {
        _ = connection.execute_batch("ROLLBACK");
    }
}

fn digest(answer: &Answer) -> u64 {
    FixedState::default().hash_one(answer)
}

pub(super) fn check_deferred_keys(connection: &Connection) -> Result<()> {
    let mut check = connection.prepare_cached(BROKEN_KEY)?;
    match check
        .query_row([], |row| row.get::<_, String>(0))
        .optional()?
    {
        Some(table) => Err(Error::new(format!(
            "a foreign key of `{table}` is violated"
        ))),
        None => Ok(()),
    }
}

pub(super) fn touches_own_table(action: &AuthAction<'_>) -> bool {
    use AuthAction as Action;
    let (Action::AlterTable { table_name, .. }
    | Action::CreateIndex { table_name, .. }
    | Action::CreateTable { table_name }
    | Action::CreateTempTable { table_name }
    | Action::CreateTrigger { table_name, .. }
    | Action::Delete { table_name }
    | Action::DropIndex { table_name, .. }
    | Action::DropTable { table_name }
    | Action::Insert { table_name }
    | Action::Read { table_name, .. }
    | Action::Update { table_name, .. }) = action
    else {
        return false;
    };
    let name = table_name.to_ascii_lowercase();
    OWN_TABLES.contains(&&*name) || name.starts_with("enact_")
}

pub(super) fn answer_within(
    connection: &mut Connection,
    statement: &Statement,
    time: Duration,
) -> Result<Answer> {
    let begun = Instant::now();
    connection.progress_handler(STEPS, Some(move || begun.elapsed() > time))?;
    let answer = answer(connection, statement);
    connection.progress_handler(0, None::<fn() -> bool>)?;
    answer
}

fn answer(connection: &Connection, statement: &Statement) -> Result<Answer> {
    let mut prepared = connection.prepare_cached(statement.text).map_err(explain)?;
    // To SQLite `$2` is a name, and is numbered by where it first stands.
    let number = |place| {
        let digits = prepared.parameter_name(place).and_then(|it| it.get(1..));
        digits.and_then(|it| it.parse().ok()).unwrap_or(place)
    };
    let numbers: Vec<usize> = (1..=prepared.parameter_count()).map(number).collect();
    let (wanted, given) = (numbers.iter().max().unwrap_or(&0), &statement.parameters);
    if *wanted != given.len() {
        let given = given.len();
        return Err(Error::new(format!(
            "expected {wanted} parameters but got {given}"
        )));
    }
    for (place, number) in (1_usize..).zip(numbers) {
        let value = number.checked_sub(1).and_then(|it| given.get(it));
        let value = value.ok_or_else(|| Error::new("there is no parameter $0"))?;
        prepared.raw_bind_parameter(place, parameter(value)?)?;
    }
    let (mut answer, before) = (Answer::default(), connection.total_changes());
    let mut rows = prepared.raw_query();
    while let Some(row) = rows.next().map_err(explain)? {
        if answer.rows.is_empty() {
            let names = (0..row.as_ref().column_count()).map(|it| row.as_ref().column_name(it));
            answer.columns = names.map(|it| Ok(it?.to_owned())).collect::<Result<_>>()?;
        }
        let cells = (0..answer.columns.len()).map(|it| cell(row.get_ref(it)?));
        answer.add_row(cells.collect::<Result<_>>()?)?;
    }
    answer.count = if connection.total_changes() == before {
        answer.rows.len() as u64
    } else {
        connection.changes()
    };
    Ok(answer)
}

fn parameter(value: &Json) -> Result<Value> {
    Ok(match value {
        Json::Null => Value::Null,
        Json::Bool(it) => Value::Integer((*it).into()),
        Json::Number(it) if it.is_f64() => it.as_f64().into(),
        Json::Number(it) => Value::Integer(
            (it.as_i64()).ok_or_else(|| Error::new(format!("{it} is too large for SQLite")))?,
        ),
        Json::String(it) => Value::Text(it.clone()),
        Json::Array(_) | Json::Object(_) => Value::Text(value.to_string()),
    })
}

fn cell(value: ValueRef<'_>) -> Result<Json> {
    Ok(match value {
        ValueRef::Null => Json::Null,
        ValueRef::Integer(it) => it.into(),
        ValueRef::Real(it) => it.into(),
        ValueRef::Text(it) => str::from_utf8(it)?.into(),
        ValueRef::Blob(it) => json!(Bytes(it.to_vec())),
    })
}

#[expect(clippy::needless_pass_by_value, reason = "it is for `map_err`")]
fn explain(error: rusqlite::Error) -> Error {
    if error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied) {
        let names = OWN_TABLES.join("`, `");
        return Error::new(format!(
            "the tables `{names}` and `enact_…` are the agent's own; give yours another name"
        ));
    }
    // Its cause would only say the same again.
    Error::new(error.to_string())
}
