//! The statements that write. A commit is reduced to its net effect, so that it takes at most one
//! statement of each kind. Users' text is only ever a bound parameter.

use std::borrow::Cow;
use std::collections::BTreeMap;

use deadpool_postgres::GenericClient;
use foldhash::HashMap;
use futures_util::future::join_all;
use tokio_postgres::Statement;
use tokio_postgres::types::ToSql;

use super::text::escape;
use crate::Result;
use crate::store::{EnactmentName, Entry, Row, Write};

/// A text's bytes, if they are few, or else their beginning and a digest.
macro_rules! id {
    ($text:literal) => {
        concat!(
            "CASE WHEN octet_length(",
            $text,
            ") <= 256 THEN convert_to(",
            $text,
            ", 'UTF8') ",
            "ELSE substr(convert_to(",
            $text,
            ", 'UTF8'), 1, 256) || sha256(convert_to(",
            $text,
            ", 'UTF8')) END"
        )
    };
}

macro_rules! forget {
    ($table:literal) => {
        concat!(
            "DELETE FROM ", $table, " WHERE position = ANY (ARRAY(
                SELECT position FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) AS gone (protocol, role, system, keys),
                LATERAL (
                    SELECT position FROM ", $table, "
                    WHERE left(keys, 200) = left(gone.keys, 200) AND left(system, 100) = left(gone.system, 100)
                        AND (protocol, role, system, keys) IS NOT DISTINCT FROM (gone.protocol, gone.role, gone.system, gone.keys)
                    OFFSET 0
                ) AS found))"
        )
    };
}

const REMOVE_PROTOCOLS: &str = "DELETE FROM enact_forms WHERE protocol = ANY ($1::text[])";
const REMOVE_FORMS: &str = "
    DELETE FROM enact_forms
    WHERE id = ANY (ARRAY(SELECT sha256(convert_to(identity, 'UTF8')) FROM unnest($1::text[]) AS identity))";
const ADD_MESSAGES: &str = "
    INSERT INTO enact_messages (protocol, role, system, keys, message, bindings, time)
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::bigint[])";
const IMPORT_MESSAGES: &str = "
    INSERT INTO enact_messages (protocol, role, system, keys, message, bindings, time, position) OVERRIDING SYSTEM VALUE
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::bigint[], $8::bigint[])";
const ADD_FORMS: &str = "
    INSERT INTO enact_forms (protocol, role, system, keys, message, bindings, id, time)
    SELECT protocol, role, system, keys, message, bindings, sha256(convert_to(identity, 'UTF8')), time
    FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::bigint[])
        AS form (protocol, role, system, keys, message, bindings, identity, time)
    ON CONFLICT (id) DO NOTHING";
const DELETE_NOTES: &str = concat!(
    "DELETE FROM enact_notes WHERE id = ANY (ARRAY(SELECT ",
    id!("name"),
    " FROM unnest($1::text[]) AS name))"
);
const PUT_NOTES: &str = concat!(
    "INSERT INTO enact_notes (id, key, note) SELECT ",
    id!("key"),
    ", key, note FROM unnest($1::text[], $2::text[]) AS put (key, note) ",
    "ON CONFLICT (id) DO UPDATE SET note = excluded.note"
);

/// What remains of some writes once the later ones have undone the earlier.
#[derive(Default)]
struct Effect<'a> {
    /// Each removal, with the place of the last write that asked for it.
    forgotten: HashMap<&'a EnactmentName, usize>,
    protocols: HashMap<&'a str, usize>,
    removed: HashMap<(&'a EnactmentName, &'a str), usize>,
    messages: Vec<&'a Entry>,
    forms: Vec<(&'a Entry, &'a str)>,
    /// In order of key, so that two commits never lock notes in opposite orders.
    notes: BTreeMap<&'a str, Option<&'a str>>,
}

impl<'a> Effect<'a> {
    fn of(writes: &'a [Write]) -> Self {
        let mut effect = Self::default();
        for (place, write) in writes.iter().enumerate() {
            match write {
                Write::Forget(name) => _ = effect.forgotten.insert(name, place),
                Write::RemoveForms(protocol) => _ = effect.protocols.insert(protocol, place),
                Write::RemoveForm(name, identity) => {
                    _ = effect.removed.insert((name, identity), place);
                }
                Write::Put(key, note) => _ = effect.notes.insert(key, Some(note)),
                Write::Delete(key) => _ = effect.notes.insert(key, None),
                Write::AddMessage(_) | Write::AddForm(..) => {}
            }
        }
        for (place, write) in writes.iter().enumerate() {
            let outlives = |removal: Option<&usize>| removal.is_none_or(|&at| at < place);
            match write {
                Write::AddMessage(entry) if outlives(effect.forgotten.get(&entry.enactment)) => {
                    effect.messages.push(entry);
                }
                Write::AddForm(entry @ Entry { enactment, .. }, identity)
                    if outlives(effect.forgotten.get(enactment))
                        && outlives(effect.protocols.get(&*enactment.protocol))
                        && outlives(effect.removed.get(&(enactment, identity.as_str()))) =>
                {
                    effect.forms.push((entry, identity));
                }
                _ => {}
            }
        }
        effect
    }
}

/// The parameters of one statement: an array for each column of text, and then any times.
#[derive(Clone, Default)]
struct Columns<'a> {
    texts: Vec<Vec<Cow<'a, str>>>,
    times: Vec<i64>,
}

impl<'a> Columns<'a> {
    fn of<R: IntoIterator<Item = Cow<'a, str>>>(rows: impl Iterator<Item = R>) -> Self {
        let mut columns = Self::default();
        for (column, text) in rows.flat_map(|row| row.into_iter().enumerate()) {
            if columns.texts.len() == column {
                columns.texts.push(Vec::new());
            }
            columns.texts[column].push(text);
        }
        columns
    }

    fn with_times(self, entries: impl Iterator<Item = &'a Entry>) -> Self {
        Self {
            times: entries.map(|entry| entry.time).collect(),
            ..self
        }
    }
}

fn name_of(name: &EnactmentName) -> [&str; 4] {
    [&name.protocol, &name.role, &name.system, &name.keys]
}

fn texts_of(entry: &Entry) -> impl Iterator<Item = Cow<'_, str>> {
    name_of(&entry.enactment)
        .into_iter()
        .chain([&*entry.message, &*entry.bindings])
        .map(escape)
}

/// What tells a form from every other in the store.
fn identity_of(name: &EnactmentName, identity: &str) -> Cow<'static, str> {
    serde_json::json!([name_of(name), identity])
        .to_string()
        .into()
}

/// Adds messages at the positions that they have.
pub(super) async fn import(client: &impl GenericClient, rows: &[Row]) -> Result<()> {
    let entries = rows.iter().map(|(_, entry)| entry);
    let Columns { texts, times } = Columns::of(entries.clone().map(texts_of)).with_times(entries);
    let positions: Vec<_> = rows.iter().map(|it| it.0.cast_signed()).collect();
    let mut values: Vec<&(dyn ToSql + Sync)> = texts.iter().map(|it| it as _).collect();
    values.extend([&times as &(dyn ToSql + Sync), &positions]);
    if !rows.is_empty() {
        client.execute(IMPORT_MESSAGES, &values).await?;
    }
    Ok(())
}

/// Writes with their statements prepared, so that running them takes one round trip.
pub(super) struct Batch<'a>(Vec<(Statement, Columns<'a>)>);

impl<'a> Batch<'a> {
    pub(super) async fn prepare(client: &impl GenericClient, writes: &'a [Write]) -> Result<Self> {
        let Effect {
            forgotten,
            protocols,
            removed,
            messages,
            forms,
            notes,
        } = Effect::of(writes);
        let forgotten = Columns::of(forgotten.into_keys().map(|name| name_of(name).map(escape)));
        let form = |&(entry, identity): &(&'a Entry, &str)| {
            texts_of(entry).chain([identity_of(&entry.enactment, identity)])
        };
        let steps = [
            (forget!("enact_messages"), forgotten.clone()),
            (forget!("enact_forms"), forgotten),
            (
                REMOVE_PROTOCOLS,
                Columns::of(protocols.into_keys().map(|name| [escape(name)])),
            ),
            (
                REMOVE_FORMS,
                Columns::of(
                    removed
                        .into_keys()
                        .map(|(name, identity)| [identity_of(name, identity)]),
                ),
            ),
            (
                ADD_MESSAGES,
                Columns::of(messages.iter().copied().map(texts_of))
                    .with_times(messages.iter().copied()),
            ),
            (
                ADD_FORMS,
                Columns::of(forms.iter().map(form)).with_times(forms.iter().map(|form| form.0)),
            ),
            (
                PUT_NOTES,
                Columns::of(
                    notes
                        .iter()
                        .filter_map(|(&key, &note)| Some([key, note?].map(escape))),
                ),
            ),
            (
                DELETE_NOTES,
                Columns::of(
                    notes
                        .iter()
                        .filter(|(_, note)| note.is_none())
                        .map(|(&key, _)| [escape(key)]),
                ),
            ),
        ];
        let mut batch = Vec::new();
        for (sql, columns) in steps {
            if !columns.texts.is_empty() {
                batch.push((client.prepare_cached(sql).await?, columns));
            }
        }
        Ok(Self(batch))
    }

    /// Sends every statement when it is first polled.
    pub(super) async fn run(&self, client: &impl GenericClient) -> Result<()> {
        let steps = self
            .0
            .iter()
            .map(|(statement, Columns { texts, times })| async move {
                let mut values: Vec<&(dyn ToSql + Sync)> = texts.iter().map(|it| it as _).collect();
                if !times.is_empty() {
                    values.push(times);
                }
                client.execute(statement, &values).await
            });
        Ok(join_all(steps)
            .await
            .into_iter()
            .try_for_each(|outcome| outcome.map(drop))?)
    }
}
