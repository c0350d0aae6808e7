//! A read-only SQLite database behind `:language SQL`. The content of a query is the SQL,
//! unchanged, and each row is one answer.
//!
//! With no arguments it asks a small database in memory. With `FILE SQL…` it asks yours.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use enact::kqml::{Expr, KnowledgeBase, Message, Query, Refusal, Router, Topic};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags};

const MAX_ROWS: usize = 100_000;
const MAX_TIME: Duration = Duration::from_secs(5);

const PARTS: &str = "CREATE TABLE parts (name TEXT, stock INTEGER, price REAL);
    INSERT INTO parts VALUES ('bolt', 40, 0.25), ('O''Ring (3/4\")', 7, NULL);";
const QUESTIONS: [&str; 3] = [
    "SELECT * FROM parts",
    "SELECT sum(stock) FROM parts WHERE name LIKE '%(3/4\")'",
    "DELETE FROM parts",
];

struct Database(Arc<Mutex<Connection>>);

impl Database {
    fn new(mut connection: Connection) -> rusqlite::Result<Self> {
        // A read-only connection could still ATTACH another file, or VACUUM INTO one.
        connection.authorizer(Some(|context: AuthContext<'_>| match context.action {
            AuthAction::Select
            | AuthAction::Recursive
            | AuthAction::Read { .. }
            | AuthAction::Function { .. } => Authorization::Allow,
            _ => Authorization::Deny,
        }))?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }
}

impl KnowledgeBase for Database {
    async fn ask(&self, query: &Query) -> Result<Vec<Expr>, Refusal> {
        let sql = query.content().as_string();
        let sql = sql
            .ok_or_else(|| Refusal::error("SQL goes in a string"))?
            .to_owned();
        let (connection, limit) = (Arc::clone(&self.0), query.limit().min(MAX_ROWS + 1));
        let work = tokio::task::spawn_blocking(move || {
            let mut connection = connection.lock().map_err(Refusal::error)?;
            select(&mut connection, &sql, limit).map_err(Refusal::error)
        });
        match work.await.map_err(Refusal::error)?? {
            rows if rows.len() > MAX_ROWS => Err(Refusal::sorry("too many rows: add a LIMIT")),
            rows => Ok(rows),
        }
    }
}

fn select(connection: &mut Connection, sql: &str, limit: usize) -> rusqlite::Result<Vec<Expr>> {
    let start = Instant::now();
    connection.progress_handler(10_000, Some(move || start.elapsed() > MAX_TIME))?;
    let mut statement = connection.prepare(sql)?;
    let columns = 0..statement.column_count();
    let rows = statement.query_map([], |row| {
        let cells = columns.clone().map(|column| row.get(column).map(term));
        cells.collect::<Result<_, _>>().map(Expr::List)
    })?;
    rows.take(limit).collect()
}

fn term(value: Value) -> Expr {
    match value {
        Value::Null => Expr::word("null"),
        Value::Integer(number) => number.into(),
        Value::Real(number) => Expr::word(&number.to_string()),
        Value::Text(text) => Expr::string(text),
        Value::Blob(bytes) => Expr::list(bytes.into_iter().map(|byte| i64::from(byte).into())),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let (connection, questions) = if let Some(file) = args.next() {
        let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        (connection, args.collect())
    } else {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(PARTS)?;
        (connection, QUESTIONS.map(String::from).to_vec())
    };
    let depot = Router::builder("depot")
        .listen("tcp://127.0.0.1:0".parse()?)
        .serve(Topic::any().language("SQL"), Database::new(connection)?)
        .start()
        .await?;

    let joe = Router::builder("joe")
        .peer("depot", depot.address())
        .start()
        .await?;
    let asking: Message = "(stream-all :receiver depot :language SQL)".parse()?;
    for sql in questions {
        println!("{sql}");
        let mut rows = joe
            .stream(asking.clone().with("content", Expr::string(sql)))
            .await?;
        while let Some(row) = rows.next_answer().await {
            match row {
                Ok(row) => println!("  {}", row.content().ok_or("an empty answer")?),
                Err(error) => println!("  {error}"),
            }
        }
    }
    joe.close().await;
    depot.close().await;
    Ok(())
}
