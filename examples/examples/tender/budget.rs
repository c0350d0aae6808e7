//! The shipper's own tables. They change in the transaction that commits an award, so they agree
//! with its history after any crash. `docs/your-data.md` explains the calls.

use enact::{Agent, Builder, Decision, Sql};

pub(crate) fn with_tables(shipper: Builder) -> Builder {
    shipper
        .sql_at_start(
            "CREATE TABLE IF NOT EXISTS budget (id bigint PRIMARY KEY, total bigint, spent bigint)",
        )
        .sql_at_start("INSERT INTO budget VALUES (1, 0, 0) ON CONFLICT DO NOTHING")
        .sql_at_start("CREATE TABLE IF NOT EXISTS spending (load text, carrier text, price bigint)")
}

/// Takes a price from the budget, if there is enough.
pub(crate) async fn spend(
    sql: Sql<'_>,
    load: &str,
    carrier: &str,
    price: i64,
) -> enact::Result<bool> {
    let take = "UPDATE budget SET spent = spent + $1 WHERE spent + $1 <= total";
    let is_enough = sql.execute(take, (price,)).await? == 1;
    if is_enough {
        let book = "INSERT INTO spending VALUES ($1, $2, $3)";
        sql.execute(book, (load, carrier, price)).await?;
    }
    Ok(is_enough)
}

/// Adds to the budget, and returns what is then left of it.
pub(crate) async fn add(shipper: &Agent, amount: i64) -> enact::Result<i64> {
    let add = "UPDATE budget SET total = total + $1 RETURNING total - spent";
    let rows = shipper.decide(async |d: Decision| d.sql().query(add, (amount,)).await);
    let (left,) = rows.await?.pop().ok_or("there is no budget")?;
    Ok(left)
}
