//! Members that join and leave a `many` role while it is played.

use enact_gateway::internal::{AddMember, Failure, RemoveMember};

use super::table::Table;

const USAGE: &str = "type `add_member AGENT [ADDRESS]`, `remove_member AGENT [discard]` or `members`, \
                     and then `role=ROLE` or `system=SYSTEM` if there are several";

/// The role's members afterwards.
pub(super) type Members = Result<Vec<String>, Failure>;

pub(super) async fn add(table: &mut Table, member: AddMember) -> Members {
    let members = table.operations.add_member(member).await;
    table.review_openings();
    members
}

pub(super) async fn remove(table: &mut Table, member: RemoveMember) -> Members {
    let members = table.operations.remove_member(member).await;
    table.review_openings();
    members
}

/// Does what a person has typed. It is `None` if that is none of these commands.
pub(super) async fn obey(table: &mut Table, line: &str) -> Option<Members> {
    let (mut words, mut system, mut role) = (Vec::new(), None, None);
    for word in line.split_whitespace() {
        match word.split_once('=') {
            Some(("system", name)) => system = Some(name.to_owned()),
            Some(("role", name)) => role = Some(name.to_owned()),
            _ => words.push(word),
        }
    }
    Some(match words[..] {
        ["add_member", agent, ref rest @ ..] if rest.len() <= 1 => {
            let member = AddMember {
                agent: agent.to_owned(),
                address: rest.first().map(|it| (*it).to_owned()),
                role,
                system,
            };
            add(table, member).await
        }
        ["remove_member", agent, ref rest @ ..] if matches!(rest, [] | ["discard"]) => {
            let member = RemoveMember {
                agent: agent.to_owned(),
                discard: !rest.is_empty(),
                role,
                system,
            };
            remove(table, member).await
        }
        ["members"] => (table.operations).members(system.as_deref(), role.as_deref()),
        ["add_member" | "remove_member" | "members", ..] => Err(Failure::unreadable(USAGE)),
        _ => return None,
    })
}
