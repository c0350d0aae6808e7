//! Stored messages with their times.

use crate::Result;
use crate::adapter::Instance;
use crate::engine::{Commit, Directory, RoleId, SystemId, Timeline};
use crate::persist::stored::Stored;
use crate::persist::{marks, records, rows};
use crate::store::walk::Walk;
use crate::store::{Entry, Row, Search, Write};
use crate::value::Value;

/// The mark of a review that has fired triggers with no message to cause it. Only its time matters.
const REVIEWED: &str = "(reviewed)";

pub(in crate::persist) fn write_reviews(
    directory: &Directory,
    commit: &Commit,
    out: &mut Vec<Write>,
) {
    out.extend(commit.reviews.iter().map(|(key, time)| {
        Write::AddMessage(Entry {
            enactment: records::enactment_name(directory, key),
            message: REVIEWED.to_owned(),
            bindings: "{}".to_owned(),
            time: *time,
        })
    }));
}

/// Reads a role's messages, but for those of systems that the agent has left out.
pub(in crate::persist) fn timeline(
    directory: &Directory,
    role: RoleId,
    rows: &[Row],
) -> Result<Timeline> {
    let mut timeline = Timeline::from(records::instances(directory, role, rows)?);
    if directory[role].commitments.is_none() {
        return Ok(timeline);
    }
    for (_, entry) in rows {
        if entry.message == REVIEWED {
            let key = records::key_named(directory, role, &entry.enactment)?;
            let sample = key.and_then(|it| directory[role].stand_in(it.system, &it.values));
            timeline.reviews.extend(sample.map(|it| (it, entry.time)));
        } else if !entry.is_mark() && directory.system(&entry.enactment.system).is_ok() {
            timeline.times.push(entry.time);
        }
    }
    Ok(timeline)
}

impl Stored {
    /// Visits a role's enactments, in one system or in all, but for those that have ended or are
    /// set aside. With `keys`, it visits only those that the keys name.
    pub(crate) async fn each_timeline(
        &self,
        role: RoleId,
        (system, keys): (Option<SystemId>, Option<&[Value]>),
        mut visit: impl FnMut(&[(Instance, i64)], i64),
    ) -> Result<()> {
        let directory = self.engine.directory();
        let played = &directory[role];
        let named =
            |it| rows::canonical(&played.protocol, played.common_keys.iter().copied().zip(it));
        let search = Search {
            system: system.map(|it| directory[it].name.clone()),
            keys: keys.map(|it| named(it).into()),
            ..records::role_search(played)
        };
        let mut walk = Walk::new(&*self.store, search);
        while let Some(page) = walk.next().await? {
            for rows in page.iter().filter(|it| marks::ending(it).is_none()) {
                if let Some(it) = rows::unless_set_aside(timeline(&directory, role, rows))? {
                    let last = rows.iter().map(|row| row.1.time).max().unwrap_or(0);
                    visit(
                        &it.instances.into_iter().zip(it.times).collect::<Vec<_>>(),
                        last,
                    );
                }
            }
            tokio::task::yield_now().await;
        }
        Ok(())
    }
}
