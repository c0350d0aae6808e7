//! Pages of notes, and messages that come with their positions.

use futures_util::future::BoxFuture;

use super::text::escape;
use super::{PostgresStore, reads, writes};
use crate::Result;
use crate::store::{Builtin, NoteRange, Row};

const LAST_POSITION: &str = "SELECT coalesce(max(position), 0) FROM enact_messages";
/// The id of a short key is its bytes, and no byte of UTF-8 is 0xFF.
const NOTE_PAGE: &str = r"
    SELECT key, note FROM enact_notes
    WHERE id >= convert_to($1, 'UTF8') AND id > convert_to($2, 'UTF8') AND id < convert_to($1, 'UTF8') || '\xff'::bytea
        AND strpos(note, $3) > 0
    ORDER BY id LIMIT $4";
const NOTES_AT: &str = "
    SELECT key, note FROM enact_notes
    WHERE id = ANY (ARRAY(SELECT convert_to(name, 'UTF8') FROM unnest($1::text[]) AS name))";
const GO_ON_AFTER: &str =
    "SELECT setval(pg_get_serial_sequence('enact_messages', 'position'), $1::bigint + 1, false)";

impl Builtin for PostgresStore {
    fn last_position(&self) -> BoxFuture<'_, Result<u64>> {
        Box::pin(self.with_client(async |client| {
            let statement = client.prepare_cached(LAST_POSITION).await?;
            let last: i64 = client.query_one(&statement, &[]).await?.try_get(0)?;
            Ok(last.try_into()?)
        }))
    }

    fn note_page(&self, range: NoteRange) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        Box::pin(self.with_client(async move |client| {
            let (prefix, after) = (escape(&range.prefix), escape(&range.after));
            let (statement, limit) = (
                client.prepare_cached(NOTE_PAGE).await?,
                i64::from(range.limit),
            );
            let rows = client
                .query(&statement, &[&prefix, &after, &range.containing, &limit])
                .await?;
            rows.iter().map(reads::note).collect()
        }))
    }

    fn notes_at(&self, keys: Vec<String>) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        Box::pin(self.with_client(async move |client| {
            let keys: Vec<_> = keys.iter().map(|it| escape(it)).collect();
            let statement = client.prepare_cached(NOTES_AT).await?;
            let rows = client.query(&statement, &[&keys]).await?;
            rows.iter().map(reads::note).collect()
        }))
    }

    fn import(&self, rows: Vec<Row>, last: u64) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.with_client(async move |client| {
            client.execute(GO_ON_AFTER, &[&last.cast_signed()]).await?;
            writes::import(client, &rows).await
        }))
    }
}
