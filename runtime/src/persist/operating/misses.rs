//! Why a filter may have matched nothing.

use std::collections::BTreeSet;

use super::filter::Filter;
use super::handle::History;
use super::narrowing;
use super::reader::Reader;
use crate::Result;
use crate::persist::marks;
use crate::store::notes::{MemberNote, Note, PeerNote, SystemNote};
use crate::store::{EnactmentName, Search, Store};
use crate::text::{excerpt, suggestion};

/// For the gateway and the command line. These change without notice.
#[doc(hidden)]
#[allow(clippy::missing_errors_doc, reason = "the type says when they fail")]
impl History {
    /// Says which of a filter's names the store has never heard of, if any, and what it does know.
    pub async fn unknown_name(&self, filter: &Filter) -> Result<Option<String>> {
        let store = &*self.0.store()?;
        let reader = Reader::new(store).await?;
        if let Some(hint) = unknown_in_protocols(&reader, filter) {
            return Ok(Some(hint));
        }
        if let Some(name) = &filter.system
            && SystemNote::get(store, name).await?.is_none()
        {
            let systems = SystemNote::all(store).await?;
            return Ok(unknown("system", name, systems.keys()));
        }
        let agents = [
            &filter.waiting_on,
            &filter.debtor,
            &filter.creditor,
            &filter.party,
        ];
        for name in agents {
            if let Some(name) = name
                && let Some(hint) = unknown_agent(store, &reader.agent, name).await?
            {
                return Ok(Some(hint));
            }
        }
        Ok(None)
    }

    /// Whether the filter has the keys that name an enactment which has been erased.
    pub async fn has_erased(&self, filter: &Filter) -> Result<bool> {
        let store = &*self.0.store()?;
        let mut reader = Reader::new(store).await?;
        let named = narrowing::by_name(store, &mut reader, filter).await?;
        let searches = named.into_iter().flatten().filter_map(|search| {
            let erased = marks::erased_name(&EnactmentName {
                protocol: search.protocol.clone()?,
                role: search.role.clone()?,
                system: "".into(),
                keys: search.keys.clone()?,
            });
            Some(Search {
                role: Some(erased.role),
                keys: Some(erased.keys),
                ..search
            })
        });
        let searches: Vec<_> = searches.collect();
        let found = store.search(searches).await?;
        Ok(found.iter().any(|rows| !rows.is_empty()))
    }
}

fn unknown_in_protocols(reader: &Reader, filter: &Filter) -> Option<String> {
    let versions = || reader.protocols.values().flat_map(|it| &it.versions);
    let protocol = |name: &String| unknown("protocol", name, reader.protocols.keys());
    let role = |name: &String| unknown("role", name, versions().flat_map(|it| &it.roles));
    let commitment = |name: &String| {
        let known = versions().flat_map(|it| &it.commitments);
        unknown("commitment", name, known.map(|it| &it.name))
    };
    let parameter = |name: &String| {
        let known = versions().flat_map(|it| &it.parameters);
        unknown("parameter", name, known.map(|it| &it.name))
    };
    (filter.protocol.as_ref().and_then(protocol))
        .or_else(|| filter.role.as_ref().and_then(role))
        .or_else(|| filter.commitment.as_ref().and_then(commitment))
        .or_else(|| filter.keys.iter().find_map(|it| parameter(&it.0)))
}

async fn unknown_agent(store: &dyn Store, owner: &str, name: &str) -> Result<Option<String>> {
    // Finding nothing for a known agent is common, and there may be very many systems to read.
    if name == owner || PeerNote::get(store, name).await?.is_some() {
        return Ok(None);
    }
    let (systems, members) = (SystemNote::all(store).await?, MemberNote::all(store).await?);
    let players = (systems.values().flat_map(|it| &it.roles))
        .chain(members.values().map(|it| (&it.role, &it.agent)));
    let players: Vec<_> = players.collect();
    let Some(hint) = unknown("agent", name, players.iter().map(|it| it.1)) else {
        return Ok(None);
    };
    let of_role = (players.iter()).filter(|it| it.0.eq_ignore_ascii_case(name));
    let of_role: BTreeSet<_> = of_role.map(|it| it.1.as_str()).collect();
    if of_role.is_empty() {
        return Ok(Some(hint));
    }
    let (name, hint) = (excerpt(&name), suggestion("", of_role));
    Ok(Some(format!(
        "`{name}` is a role, and this needs the name of an agent: {hint}"
    )))
}

fn unknown<'a>(noun: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Option<String> {
    let known: BTreeSet<_> = known.map(String::as_str).collect();
    (!known.contains(name)).then(|| {
        let hint = suggestion(name, known);
        format!("there is no {noun} `{}`: {hint}", excerpt(&name))
    })
}
