//! Warns of the events that a party never sees. It would then disagree with the other on what is owed.

use enact_core::schema::{CommitmentState, Event, Moment};
use foldhash::HashSet;

use super::joins::Bindings;
use super::{Draft, moments};
use crate::diagnostic::{Diagnostic, Report, code};
use crate::model::Protocol;

pub(super) fn check(
    draft: &Draft,
    role: usize,
    protocol: &Protocol,
    bindings: &Bindings,
    report: &mut Report,
) {
    let mut search = Search {
        role,
        protocol,
        bindings,
        visited: HashSet::default(),
    };
    let (role, mut reported) = (&protocol.roles[role].name, HashSet::default());
    for (moment, span) in draft.moments() {
        let Some(unseen) = search.unseen(&moment).filter(|&it| reported.insert(it)) else {
            continue;
        };
        let (name, advice) = match unseen {
            Unseen::Message(it) => (&protocol.messages[it].name, "send it to"),
            Unseen::Parameter(it) => (&protocol.parameters[it].name, "add it to a message of"),
        };
        let message = format!(
            "`{role}` never sees `{name}`, on which `{}` depends",
            draft.name
        );
        report.push(
            Diagnostic::warning(code::UNSEEN_EVENT, span, message)
                .note(
                    "each agent goes by its own history, so the two parties can disagree for ever",
                )
                .suggest(format!(
                    "{advice} `{role}` too, or name something that both parties see"
                )),
        );
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Unseen {
    Message(usize),
    Parameter(usize),
}

struct Search<'a> {
    role: usize,
    protocol: &'a Protocol,
    bindings: &'a Bindings,
    /// The clauses of earlier commitments, so that each is searched once.
    visited: HashSet<(usize, &'static str)>,
}

impl Search<'_> {
    fn unseen(&mut self, moment: &Moment) -> Option<Unseen> {
        let (protocol, role) = (self.protocol, self.role);
        let is_seen = |it: usize| protocol.messages[it].involves(role);
        match moment {
            Moment::Parameter(parameter) => {
                let is_told = self
                    .bindings
                    .carriers(*parameter)
                    .iter()
                    .any(|&it| is_seen(it));
                (!is_told).then_some(Unseen::Parameter(*parameter))
            }
            Moment::Event(Event::Message(all)) => {
                (all.iter().copied().find(|&it| !is_seen(it))).map(Unseen::Message)
            }
            Moment::Event(Event::State(state, commitment)) => {
                use CommitmentState::{Created, Detached, Discharged, Expired};
                let mut matters = |clause| match (state, clause) {
                    (Created | Discharged, "detach")
                    | (Created | Detached | Expired, "discharge") => false,
                    _ => self.visited.insert((*commitment, clause)),
                };
                let clauses = protocol.commitments[*commitment].table.clauses();
                let named = moments(clauses.filter(|it| matters(it.0)).map(|it| it.1));
                named.iter().find_map(|it| self.unseen(it))
            }
        }
    }
}
