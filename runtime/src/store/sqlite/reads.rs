//! Reads the file as it is at one moment, with what has not been settled yet.

use rusqlite::{Connection, Result, Transaction};

use super::found::Found;
use super::pending::{FormName, Pending};
use super::settling::{Progress, Unsettled};
use super::{by_keys, format};
use crate::collections::SharedSort;
use crate::store::{EnactmentName, Entry, Row, Search};

pub(super) struct Snapshot<'a> {
    transaction: Transaction<'a>,
    /// `None` in format 1, where every commit goes straight to the tables and SQLite's indexes.
    progress: Option<Progress>,
    unsettled: &'a mut Unsettled,
}

impl<'a> Snapshot<'a> {
    pub(super) fn new(reader: &'a mut Connection, unsettled: &'a mut Unsettled) -> Result<Self> {
        let transaction = reader.transaction()?;
        let progress = (!format::is_first(&transaction)?).then(|| Progress::read(&transaction));
        let progress = progress.transpose()?;
        Ok(Self {
            transaction,
            progress,
            unsettled,
        })
    }

    pub(super) fn is_settled(&self) -> bool {
        self.progress.is_some_and(Progress::is_settled)
    }

    pub(super) fn last_position(&self) -> Result<i64> {
        if let Some(progress) = self.progress {
            return Ok(progress.last.max(progress.indexed));
        }
        let sql = "SELECT coalesce(max(position), 0) FROM messages";
        self.transaction.query_row(sql, [], |row| row.get(0))
    }

    /// The last in order of the keys of messages and forms, of those that sort before a text.
    pub(super) fn last_keys(&mut self, before: &[u8]) -> Result<String> {
        let (indexed, messages) = match self.progress {
            Some(it) => (
                by_keys::last(&self.transaction, before)?,
                (it.indexed, "NOT INDEXED"),
            ),
            None => (String::new(), (0, "INDEXED BY messages_by_keys")),
        };
        let sql = format!(
            "SELECT max(keys) FROM (SELECT ?3 AS keys UNION ALL SELECT max(keys) FROM forms WHERE keys < CAST(?1 AS TEXT)
                UNION ALL SELECT max(keys) FROM messages {} WHERE position > ?2 AND keys < CAST(?1 AS TEXT))",
            messages.1
        );
        let values = (before, messages.0, indexed);
        let stored: String = self.transaction.query_row(&sql, values, |row| row.get(0))?;
        let added = self.with_pending()?.1.into_iter();
        let added = added.flat_map(Pending::added_forms).map(|it| &it.0.keys);
        let added = added.filter(|it| it.as_bytes() < before);
        Ok(added.fold(&stored, Ord::max).clone())
    }

    pub(super) fn connection(&self) -> &Connection {
        &self.transaction
    }

    /// The same, with the changes that its tables of forms and notes lack.
    pub(super) fn with_pending(&mut self) -> Result<(&Connection, Option<&Pending>)> {
        let connection = &*self.transaction;
        let Some(progress) = self.progress.filter(|it| it.pending > 0) else {
            return Ok((connection, None));
        };
        let pending = self.unsettled.changes(connection, progress)?;
        pending.fill_in(connection)?;
        Ok((connection, Some(pending)))
    }

    pub(super) fn search(&mut self, search: &Search) -> Result<Vec<Row>> {
        let (mut found, connection) = (Found::new(search), &*self.transaction);
        match (self.progress, &search.keys, &search.message) {
            _ if search.forms => self.find_forms(search, &mut found)?,
            (Some(progress), Some(keys), _) => {
                found.look_up_keys(connection, keys)?;
                let messages = self.unsettled.messages(connection, progress)?;
                found.fetch(connection, messages.with_keys(keys))?;
            }
            (Some(progress), None, Some(message)) => {
                found.look_up_name(connection, message)?;
                found.skip_through(progress.indexed);
                found.scan(connection, false, |_| Ok(true))?;
            }
            _ => found.scan(connection, true, |_| Ok(true))?,
        }
        Ok(found.into_rows())
    }

    fn find_forms(&mut self, search: &Search, found: &mut Found<'_>) -> Result<()> {
        let (connection, pending) = self.with_pending()?;
        let Some(pending) = pending else {
            return found.scan(connection, true, |_| Ok(true));
        };
        found.scan(connection, true, |row| {
            Ok(!pending.removes(&FormName {
                keys: row.get("keys")?,
                history: row.get("history")?,
                identity: row.get("identity")?,
            }))
        })?;
        let added = pending.added_forms().filter(|(name, form)| {
            form.position.cast_unsigned() > search.after
                && (search.keys.as_deref()).is_none_or(|it| it == name.keys)
                && (search.message.as_ref()).is_none_or(|it| *it == form.message)
        });
        let mut added: Vec<_> = added.collect();
        added.shared_sort_by_key(|it| it.1.position);
        let mut names = connection.prepare_cached(
            "SELECT protocol, role, system, EXISTS (SELECT 1 FROM forms WHERE keys = ? AND history = id AND identity = ?)
                FROM histories WHERE id = ?",
        )?;
        for (name, form) in added {
            if found.is_full() {
                break;
            }
            let values = (&name.keys, &name.identity, name.history);
            let (protocol, role, system, is_stored): (_, _, _, bool) =
                names.query_row(values, |row| row.try_into())?;
            if is_stored && !pending.removes(name) {
                continue;
            }
            let entry = Entry {
                enactment: EnactmentName {
                    protocol,
                    role,
                    system,
                    keys: name.keys.as_str().into(),
                },
                message: form.message.clone(),
                bindings: form.bindings.clone(),
                time: form.time,
            };
            found.offer((form.position.cast_unsigned(), entry));
        }
        Ok(())
    }
}
