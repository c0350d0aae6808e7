//! Members that join and leave a `many` role while it is played.

use enact_gateway::internal::{Failure, Join, Leave};

use super::table::Table;

const USAGE: &str = "type `join AGENT [ADDRESS]`, `leave AGENT [discard]` or `members`, \
                     and then `role=ROLE` or `system=SYSTEM` if there are several";

/// The role's members afterwards.
pub(super) type Members = Result<Vec<String>, Failure>;

pub(super) async fn join(table: &mut Table, join: Join) -> Members {
    let members = table.operations.join(join).await;
    table.review_openings();
    members
}

pub(super) async fn leave(table: &mut Table, leave: Leave) -> Members {
    let members = table.operations.leave(leave).await;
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
        ["join", agent, ref rest @ ..] if rest.len() <= 1 => {
            let (agent, address) = (agent.to_owned(), rest.first().map(|it| (*it).to_owned()));
            join(
                table,
                Join {
                    agent,
                    address,
                    role,
                    system,
                },
            )
            .await
        }
        ["leave", agent, ref rest @ ..] if matches!(rest, [] | ["discard"]) => {
            let (agent, discard) = (agent.to_owned(), !rest.is_empty());
            leave(
                table,
                Leave {
                    agent,
                    discard,
                    role,
                    system,
                },
            )
            .await
        }
        ["members"] => (table.operations).members(system.as_deref(), role.as_deref()),
        ["join" | "leave" | "members", ..] => Err(Failure::unreadable(USAGE)),
        _ => return None,
    })
}
