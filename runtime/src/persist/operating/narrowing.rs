//! Turns the values that an operator gives into searches that a store can answer.

use std::collections::BTreeSet;

use super::filter::Filter;
use super::reader::Reader;
use crate::Result;
use crate::persist::rows;
use crate::schema::{Message, Protocol};
use crate::store::notes::{MemberNote, Note, SystemNote};
use crate::store::{Search, Store};
use crate::value::Value;

/// Each untyped key may have two readings. With more keys than this, the store is searched through.
const MOST_KEYS: usize = 8;

/// The searches by name, if the filter has all the keys that name an enactment, in each role that
/// could match it.
pub(super) async fn by_name(
    store: &dyn Store,
    reader: &mut Reader,
    filter: &Filter,
) -> Result<Option<Vec<Search>>> {
    let (mut names, mut unnamed) = (BTreeSet::new(), Vec::new());
    let versions = reader.protocols.values().flat_map(|it| it.versions.clone());
    for protocol in versions.collect::<Vec<_>>() {
        for (position, role) in protocol.roles.iter().enumerate() {
            let carries = |(name, _): &(String, _)| {
                let seen = protocol.messages.iter().filter(|it| it.involves(position));
                (seen.flat_map(Message::carried)).any(|it| protocol.parameters[it].name == *name)
            };
            if !filter.admits_place(&protocol.name, role, None) || !filter.keys.iter().all(carries)
            {
                continue;
            }
            let place = (protocol.name.clone(), role.clone());
            let common = reader.adapter(&protocol, position).common_keys();
            match spellings(&protocol, common, filter) {
                Some(all) => names.extend(all.into_iter().map(|keys| (place.clone(), keys))),
                None => unnamed.push(place),
            }
        }
    }
    if !unnamed.is_empty() && has_any_role(store, &reader.agent, &unnamed).await? {
        return Ok(None);
    }
    let searches = names.into_iter().map(|((protocol, role), keys)| Search {
        protocol: Some(protocol.into()),
        role: Some(role.into()),
        keys: Some(keys.into()),
        ..filter.search()
    });
    Ok(Some(searches.collect()))
}

/// Each text that the store may have for the values that the filter gives to these keys.
fn spellings(protocol: &Protocol, keys: &[usize], filter: &Filter) -> Option<Vec<String>> {
    let mut all: Vec<Vec<(usize, Value)>> = vec![Vec::new()];
    (keys.len() <= MOST_KEYS).then_some(())?;
    for &key in keys {
        let parameter = &protocol.parameters[key];
        let (_, given) = filter.keys.iter().find(|it| it.0 == parameter.name)?;
        let values = filter.readings(given).into_iter();
        let values = values.filter_map(|it| {
            parameter
                .check(Value::from_json(it, parameter.ty).ok()?)
                .ok()
        });
        let with = |value: Value| {
            all.iter()
                .map(move |it| [&it[..], &[(key, value.clone())]].concat())
        };
        all = values.flat_map(with).collect();
    }
    let text = |values: &Vec<(usize, Value)>| {
        rows::canonical(protocol, values.iter().map(|it| (it.0, &it.1)))
    };
    Some(all.iter().map(text).collect())
}

/// Each role comes after its protocol.
async fn has_any_role(store: &dyn Store, agent: &str, roles: &[(String, String)]) -> Result<bool> {
    let (systems, members) = (SystemNote::all(store).await?, MemberNote::all(store).await?);
    Ok(roles.iter().any(|(protocol, role)| {
        let is_sole = |it: &SystemNote| it.roles.get(role).is_some_and(|it| it == agent);
        (systems.values()).any(|it| it.protocol == *protocol && is_sole(it))
            || (members.values()).any(|it| it.agent == agent && it.role == *role)
    }))
}

/// A search for the rows that spell out one of the filter's values, if any value must be.
pub(super) fn by_text(reader: &Reader, filter: &Filter) -> Option<Search> {
    let versions = reader.protocols.values().flat_map(|it| &it.versions);
    let parameters = versions.flat_map(|it| &it.parameters);
    let containing = filter.keys.iter().find_map(|(name, given)| {
        // A default is left out of a row, and the fields of an object may be in any order.
        let has_default = (parameters.clone()).any(|it| it.name == *name && it.default.is_some());
        let values = filter.readings(given);
        let is_plain = values.iter().all(|it| !it.is_object() && !it.is_array());
        let member = |value| format!("{}:{value}", crate::json!(name));
        (is_plain && !has_default).then(|| values.iter().map(member).collect())
    });
    Some(Search {
        containing: containing?,
        ..filter.search()
    })
}
