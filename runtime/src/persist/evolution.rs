//! Admits a version of a protocol to a store that has had others: an upgrade, a rollback, or one
//! more replica during a rollout.

use super::description::{OtherVersions, RunningVersions};
use super::forms::FormFinder;
use super::records;
use crate::engine::{Directory, PlayedRole, RoleId};
use crate::store::notes::{self, Note, ReplicaNote, Tally};
use crate::store::walk::{self, Walk};
use crate::store::{Search, Store, Write};
use crate::version::{Change, Description, Effect, changes};
use crate::{Error, Result, clock};

/// Where a store is shared: this replica's number, and those of the others that are running.
pub(super) struct Company {
    pub(super) own: u64,
    pub(super) others: Vec<u64>,
    /// Whether this replica is serving already, so that nothing may be rebuilt under it.
    pub(super) is_rejoining: bool,
}

/// Records the agent's version of each protocol, if the histories of the `stored` roles and the
/// other replicas can live with it. A replica must hold the roster's lock.
pub(super) async fn admit(
    directory: &Directory,
    store: &dyn Store,
    stored: &[RoleId],
    company: Option<&Company>,
) -> Result<()> {
    let (mut described, mut all_others) = (
        Description::all(store).await?,
        OtherVersions::all(store).await?,
    );
    let (own, running) = (
        RunningVersions::of(directory),
        RunningVersions::all(store).await?,
    );
    let replicas: Vec<_> = company
        .iter()
        .flat_map(|it| &it.others)
        .map(|it| notes::numbered(*it))
        .collect();
    let is_alone = company.is_none_or(|it| it.others.is_empty() && !it.is_rejoining);

    // Nothing is written until every protocol has passed.
    let mut changed = Vec::new();
    for (name, new) in &own.0 {
        let (old, others) = (
            described.remove(name),
            all_others.remove(name).unwrap_or_default(),
        );
        let mut is_changed = old.as_ref() != Some(new) || (is_alone && others.unsettled.is_some());
        for replica in &replicas {
            is_changed |= check_replica(name, running.get(replica), old.as_ref(), new)?;
        }
        if !is_changed {
            continue;
        }
        let is_its = |id: &RoleId| *directory[*id].protocol_name == **name;
        let roles: Vec<_> = stored.iter().copied().filter(is_its).collect();
        for &role in &roles {
            for (position, earlier) in old.iter().chain(&others.descriptions).enumerate() {
                check_history(store, &directory[role], (earlier, new), position == 0).await?;
            }
            if (is_alone || old.is_none()) && !directory[role].is_evictable {
                check_readable(directory, store, role).await?;
            }
        }
        changed.push((name, new, old, others, roles));
    }

    for (name, new, old, mut others, roles) in changed {
        if old.is_some() && old.as_ref() != Some(new) && !others.descriptions.contains(new) {
            others.descriptions.push(new.clone());
        }
        // So a start that is cut short is made good by the next, whatever its version.
        others.unsettled = Some(crate::fresh::random().u64(..));
        store.commit([others.put(name)].into()).await?;
        if is_alone || old.is_none() {
            (store.commit([Write::RemoveForms(name.as_str().into())].into())).await?;
            let mut set_aside = 0;
            for role in roles.into_iter().filter(|it| directory[*it].is_evictable) {
                set_aside += rebuild_forms(directory, store, role).await?;
            }
            store
                .commit(others.settle(name, old, new, set_aside).into())
                .await?;
        }
    }
    if let Some(company) = company {
        let gone = running.keys().filter(|it| !replicas.contains(it));
        let gone = gone.map(|it| RunningVersions::delete(it));
        store
            .commit(
                gone.chain([own.put(&notes::numbered(company.own))])
                    .collect(),
            )
            .await?;
    }
    Ok(())
}

/// Returns whether a running replica has another version of a protocol, and fails if the two
/// cannot run together. One of the first release has the `stored` version, and can run beside no other.
fn check_replica(
    name: &str,
    replica: Option<&RunningVersions>,
    stored: Option<&Description>,
    new: &Description,
) -> Result<bool> {
    let theirs = replica.map_or(stored, |it| it.0.get(name));
    let Some(theirs) = theirs.filter(|it| *it != new) else {
        return Ok(false);
    };
    let fault = match replica {
        Some(_) => {
            (changes(theirs, new).iter().find(|it| !it.is_compatible)).map(Change::to_string)
        }
        None => Some("they are of the first release of enact".to_owned()),
    };
    fault.map_or(Ok(true), |fault| {
        Err(Error::new(format!(
            "replicas are running with another version of `{name}`; stop them all before this one starts, since {fault}"
        )))
    })
}

/// Fails if the `new` version would misread what the `old` has stored.
async fn check_history(
    store: &dyn Store,
    role: &PlayedRole,
    (old, new): (&Description, &Description),
    is_latest: bool,
) -> Result<()> {
    let (changes, name) = (changes(old, new), &*role.name);
    let is_new = |it: &Change| it.message.as_ref().is_some_and(|it| !old.has_message(it));
    // A version that only lacks messages is an earlier one. If it has others instead, they may
    // have been renamed, and nothing would bring their enactments back.
    let is_renaming = is_latest && changes.iter().any(is_new);
    for change in &changes {
        let Some(message) = &change.message else {
            continue;
        };
        let any = Search {
            message: Some(message.clone()),
            limit: Some(1),
            ..records::role_search(role)
        };
        let is_harmful = match &change.effect {
            Effect::Breaks => true,
            Effect::Forbids => is_renaming && !new.involves(message, name),
            _ => false,
        };
        let why = if matches!(&change.effect, Effect::Regroups(it) if it == name) {
            change.to_string()
        } else if is_harmful && !walk::search(store, any).await?.is_empty() {
            format!(
                "it has instances of `{message}`, and {}. {}",
                change.what, change.advice
            )
        } else {
            continue;
        };
        let protocol = &role.protocol_name;
        return Err(Error::new(format!(
            "the stored history does not fit this version of `{protocol}`: {why}"
        )));
    }
    Ok(())
}

/// Fails if this version cannot read all the history of a role that stays in memory.
async fn check_readable(directory: &Directory, store: &dyn Store, id: RoleId) -> Result<()> {
    let mut walk = Walk::new(store, records::role_search(&directory[id]));
    while let Some(page) = walk.next().await? {
        records::instances(directory, id, &page.concat()).map_err(|error| {
            Error::new(format!(
                "{error}; the rules of `{}` look across enactments, so none can be set aside",
                directory[id].name
            ))
        })?;
    }
    Ok(())
}

/// New messages may have forms in old enactments, and a new public `out` may reopen them. Returns
/// how many enactments are set aside.
async fn rebuild_forms(directory: &Directory, store: &dyn Store, id: RoleId) -> Result<u64> {
    let (role, name) = (&directory[id], records::role_name(&directory[id]));
    let mut walk = Walk::new(store, records::role_search(role));
    // The count starts again, so what earlier replicas added to it goes.
    let mut writes = vec![Tally { open: 0 }.put(&name)];
    for (number, mut replica) in ReplicaNote::all(store).await? {
        replica.opened.remove(&name);
        writes.push(replica.put(&number));
    }
    store.commit(writes.into()).await?;
    let mut finder = FormFinder::new(directory, id);
    while let Some(page) = walk.next().await? {
        let mut writes = Vec::new();
        for rows in page {
            for form in finder.forms(&rows)? {
                let enactment = rows[0].1.enactment.clone();
                writes.push(records::add_form(role, enactment, &form, clock::now()));
            }
        }
        writes.push(Tally { open: finder.open }.put(&name));
        store.commit(writes.into()).await?;
    }
    Ok(finder.set_aside)
}
