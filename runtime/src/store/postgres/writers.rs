//! Waits for the transactions that may have positions which nobody else can see yet.

use std::time::Duration;

use deadpool_postgres::Object;

use crate::Result;
use crate::backoff::Backoff;

const LOOKS: Backoff = Backoff::doubling(Duration::from_millis(1), Duration::from_millis(100));

/// An `INSERT` takes this lock before its positions, and keeps it until it has committed.
const WRITERS: &str = "
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = 'enact_messages'::regclass AND mode = 'RowExclusiveLock' AND granted
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

pub(super) async fn await_all(client: &Object) -> Result<()> {
    let (mut awaited, mut looks) = (writers(client).await?, 0);
    while !awaited.is_empty() {
        tokio::time::sleep(LOOKS.after(looks)).await;
        let present = writers(client).await?;
        awaited.retain(|it| present.contains(it));
        looks += 1;
    }
    Ok(())
}

async fn writers(client: &Object) -> Result<Vec<String>> {
    let statement = client.prepare_cached(WRITERS).await?;
    let rows = client.query(&statement, &[]).await?;
    rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
}
