//! The statements that read. Users' text is only ever a bound parameter.

use std::borrow::Cow;
use std::fmt::Write as _;

use deadpool_postgres::GenericClient;
use futures_util::future::{try_join, try_join_all};
use tokio_postgres::Statement;
use tokio_postgres::types::ToSql;

use super::text::{escape, unescape};
use crate::Result;
use crate::store::{EnactmentName, Entry, Row, Search};

/// `OFFSET 0` keeps the planner to one look-up for each enactment.
const ENACTMENTS: &str = "
    SELECT found.*, wanted.number
    FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[])
        WITH ORDINALITY AS wanted (protocol, role, system, keys, after, number),
    LATERAL (
        SELECT position, protocol, role, system, keys, message, bindings, time FROM enact_messages
        WHERE left(keys, 200) = left(wanted.keys, 200) AND left(system, 100) = left(wanted.system, 100)
            AND position > wanted.after AND keys = wanted.keys AND system = wanted.system
            AND (protocol, role) IS NOT DISTINCT FROM (wanted.protocol, wanted.role)
        OFFSET 0
    ) AS found
    ORDER BY position";

/// No byte of UTF-8 is 0xFF, so the range holds every id that begins with the prefix.
const NOTES: &str = r"
    SELECT key, note FROM enact_notes
    WHERE id >= substr(convert_to($1, 'UTF8'), 1, 256) AND id < convert_to(left($1, 64), 'UTF8') || '\xff'::bytea
        AND starts_with(key, $1)
    ORDER BY key";

/// Searches with their statements prepared, so that running them takes one round trip.
pub(super) struct Reads<'a> {
    /// Those for the messages of one enactment go in one statement, by these places.
    places: Vec<usize>,
    names: [Vec<Cow<'a, str>>; 4],
    after: Vec<i64>,
    batch: Statement,
    others: Vec<Single<'a>>,
}

struct Single<'a> {
    place: usize,
    statement: Statement,
    after: i64,
    limit: Option<i64>,
    texts: Vec<Cow<'a, str>>,
}

impl<'a> Reads<'a> {
    pub(super) async fn prepare(
        client: &impl GenericClient,
        searches: &'a [Search],
    ) -> Result<Self> {
        let mut reads = Self {
            places: Vec::new(),
            names: Default::default(),
            after: Vec::new(),
            batch: client.prepare_cached(ENACTMENTS).await?,
            others: Vec::new(),
        };
        for (place, search) in searches.iter().enumerate() {
            let after = i64::try_from(search.after).unwrap_or(i64::MAX);
            if let Search {
                forms: false,
                protocol: Some(protocol),
                role: Some(role),
                system: Some(system),
                keys: Some(keys),
                message: None,
                limit: None,
                ..
            } = search
                && search.containing.is_empty()
            {
                for (column, name) in reads.names.iter_mut().zip([protocol, role, system, keys]) {
                    column.push(escape(name));
                }
                reads.after.push(after);
                reads.places.push(place);
            } else {
                let (sql, texts) = statement_for(search);
                reads.others.push(Single {
                    place,
                    statement: client.prepare_cached(&sql).await?,
                    after,
                    limit: search.limit.and_then(|limit| limit.try_into().ok()),
                    texts,
                });
            }
        }
        Ok(reads)
    }

    pub(super) fn is_one_statement(&self) -> bool {
        self.places.len().min(1) + self.others.len() <= 1
    }

    pub(super) async fn run(&self, client: &impl GenericClient) -> Result<Vec<Vec<Row>>> {
        let [protocols, roles, systems, keys] = &self.names;
        let batch = async {
            if self.places.is_empty() {
                return Ok(Vec::new());
            }
            client
                .query(&self.batch, &[protocols, roles, systems, keys, &self.after])
                .await
        };
        let others = self.others.iter().map(|single| async move {
            let mut values: Vec<&(dyn ToSql + Sync)> = vec![&single.after, &single.limit];
            values.extend(single.texts.iter().map(|text| text as &(dyn ToSql + Sync)));
            client.query(&single.statement, &values).await
        });
        let (batch, others) = try_join(batch, try_join_all(others)).await?;

        let mut found = vec![Vec::new(); self.places.len() + self.others.len()];
        for row in &batch {
            let number = usize::try_from(row.try_get::<_, i64>("number")?)?;
            found[self.places[number - 1]].push(read(row)?);
        }
        for (single, rows) in self.others.iter().zip(others) {
            found[single.place] = rows.iter().map(read).collect::<Result<_>>()?;
        }
        Ok(found)
    }
}

/// Its parameters are the position, the limit, and then these texts.
fn statement_for(search: &Search) -> (String, Vec<Cow<'_, str>>) {
    let table = if search.forms {
        "enact_forms"
    } else {
        "enact_messages"
    };
    let mut sql = format!(
        "SELECT position, protocol, role, system, keys, message, bindings, time FROM {table} WHERE position > $1"
    );
    let mut texts = Vec::new();
    for (column, indexed, value) in [
        ("protocol", None, search.protocol.as_deref()),
        ("role", None, search.role.as_deref()),
        (
            "system",
            search.keys.as_ref().and(Some(100)),
            search.system.as_deref(),
        ),
        ("keys", Some(200), search.keys.as_deref()),
        (
            "message",
            search.keys.is_none().then_some(100),
            search.message.as_deref(),
        ),
    ] {
        let Some(value) = value else { continue };
        texts.push(escape(value));
        let number = texts.len() + 2;
        let _ = write!(sql, " AND {column} = ${number}");
        if let Some(length) = indexed {
            let _ = write!(
                sql,
                " AND left({column}, {length}) = left(${number}, {length})"
            );
        }
    }
    if !search.containing.is_empty() {
        sql.push_str(" AND (false");
        for text in &search.containing {
            texts.push(escape(text));
            let number = texts.len() + 2;
            let _ = write!(
                sql,
                " OR strpos(bindings, ${number}) > 0 OR strpos(keys, ${number}) > 0"
            );
        }
        sql.push(')');
    }
    (sql + " ORDER BY position LIMIT $2", texts)
}

fn read(row: &tokio_postgres::Row) -> Result<Row> {
    let text = |column| row.try_get(column).map(unescape);
    let enactment = EnactmentName {
        protocol: text(1)?.into(),
        role: text(2)?.into(),
        system: text(3)?.into(),
        keys: text(4)?.into(),
    };
    let entry = Entry {
        enactment,
        message: text(5)?.into(),
        bindings: text(6)?.into(),
        time: row.try_get(7)?,
    };
    Ok((row.try_get::<_, i64>(0)?.try_into()?, entry))
}

pub(super) async fn notes(
    client: &impl GenericClient,
    prefix: &str,
) -> Result<Vec<(String, String)>> {
    let rows = client
        .query(&client.prepare_cached(NOTES).await?, &[&escape(prefix)])
        .await?;
    rows.iter().map(note).collect()
}

pub(super) fn note(row: &tokio_postgres::Row) -> Result<(String, String)> {
    let text = |column| row.try_get(column).map(|it| unescape(it).into());
    Ok((text(0)?, text(1)?))
}
