//! The flow of information: messages, and an edge from each to those that wait for it. Commitments
//! hang on the events that they name.

use std::collections::BTreeMap;

use enact_compiler::internal::{
    Adornment, CommitmentEvent, Event, Fault, Harm, Message, Protocol, Verdict, Visibility, lower,
};

use super::sources::{Source, Sources};
use super::text::{list, wrap, wrap_each};

const BOX_WIDTH: usize = 32;
const COMMITMENT_WIDTH: usize = 44;
const EDGE_WIDTH: usize = 22;

/// Of choices and of `nil`, the two ways in which messages exclude one another.
pub(super) const AMBER: &str = "#a16207";
pub(super) const RED: &str = "#b91c1c";
const TEAL: &str = "#0f766e";

/// Pale enough for black text. Roles take them in turn.
const ROLE_FILLS: [&str; 8] = [
    "#dbeafe", "#dcfce7", "#ede9fe", "#ffedd5", "#cffafe", "#fce7f3", "#ecfccb", "#e7e5e4",
];

pub(super) struct Flow {
    pub(super) title: String,
    /// The messages come first, in their order.
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
}

pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) heading: Vec<String>,
    pub(super) lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Message {
        sender: usize,
    },
    /// A message that no run sends.
    Dead,
    /// Parameters that no message binds.
    Given,
    /// Parameters that several messages bind.
    Choice,
    /// A choice that the verifier has seen made twice.
    Race,
    Commitment,
}

pub(super) struct Edge {
    pub(super) from: usize,
    pub(super) to: usize,
    /// Whether `from` rules `to` out, instead of leading to it.
    pub(super) is_nil: bool,
    pub(super) label: Vec<String>,
}

impl Kind {
    /// Its fill and its outline.
    pub(super) fn colours(self) -> (&'static str, &'static str) {
        match self {
            Self::Message { sender } => (ROLE_FILLS[sender % ROLE_FILLS.len()], "#475569"),
            Self::Dead | Self::Given => ("#ffffff", "#94a3b8"),
            Self::Choice => ("#fef9c3", AMBER),
            Self::Race => ("#fecaca", RED),
            Self::Commitment => ("#f8fafc", TEAL),
        }
    }
}

impl Flow {
    pub(super) fn new(protocol: &Protocol, verdict: &Verdict) -> Self {
        let is_dead = |position| verdict.dead.iter().flatten().any(|&it| it == position);
        let messages = protocol.messages.iter().enumerate();
        let nodes = (messages.clone()).map(|(at, it)| Node::message(protocol, it, is_dead(at)));
        let mut flow = Self {
            title: protocol.name.clone(),
            nodes: nodes.collect(),
            edges: Vec::new(),
        };
        let race = verdict.fault.as_ref().zip(verdict.unsafe_run.as_deref());
        let sources = Sources::new(protocol);
        let origins: Vec<_> = (sources.all.iter())
            .map(|source| flow.origin(protocol, source, race))
            .collect();
        for (to, message) in messages {
            let nils = sources.of(message, Adornment::Nil);
            for (is_nil, needs) in [(false, sources.latest(message)), (true, nils)] {
                for (source, parameters) in needs {
                    let Some(from) = origins[source] else {
                        continue;
                    };
                    let names = names(protocol, &parameters);
                    let is_named_already = from >= protocol.messages.len()
                        && parameters.len() == sources.all[source].parameters.len();
                    let label = match (is_nil, is_named_already) {
                        (true, _) => format!("nil {names}"),
                        (false, true) => String::new(),
                        (false, false) => names,
                    };
                    flow.edges.push(Edge {
                        from,
                        to,
                        is_nil,
                        label: wrap(&label, EDGE_WIDTH),
                    });
                }
            }
        }
        flow.add_commitments(protocol);
        flow
    }

    /// Each has an edge from every event that it names, apart from those that only bound intervals.
    fn add_commitments(&mut self, protocol: &Protocol) {
        let (schema, first) = (lower(protocol), self.nodes.len());
        for (to, commitment) in (first..).zip(&protocol.commitments) {
            let [debtor, creditor] = protocol.debtor_and_creditor(commitment);
            let mut lines = vec![format!("{debtor} owes {creditor}")];
            let mut labels = BTreeMap::<usize, Vec<String>>::new();
            for (clause, condition) in commitment.table.clauses() {
                lines.push(format!("{clause} {}", condition.spell(&schema)));
                for (event, _) in condition.leaves() {
                    let (sources, label) = match event {
                        CommitmentEvent::Message(all) => (all.clone(), clause.to_owned()),
                        CommitmentEvent::State(state, it) => {
                            (vec![first + it], format!("{}: {clause}", state.keyword()))
                        }
                    };
                    for from in sources {
                        let labels = labels.entry(from).or_default();
                        labels.extend((!labels.contains(&label)).then(|| label.clone()));
                    }
                }
            }
            self.nodes.push(Node {
                kind: Kind::Commitment,
                heading: wrap(&commitment.table.name, BOX_WIDTH),
                lines: wrap_each(&lines, COMMITMENT_WIDTH),
            });
            self.edges
                .extend(labels.into_iter().map(|(from, labels)| Edge {
                    from,
                    to,
                    is_nil: false,
                    label: wrap(&labels.join(", "), EDGE_WIDTH),
                }));
        }
    }

    pub(super) fn leads_to_commitment(&self, edge: &Edge) -> bool {
        self.nodes[edge.to].kind == Kind::Commitment
    }

    /// For each node, the length of the longest path that leads to it. One on a cycle gets less.
    pub(super) fn depths(&self) -> Vec<usize> {
        let mut next = vec![Vec::new(); self.nodes.len()];
        let (mut waiting, mut depths) = (vec![0_usize; next.len()], vec![0; next.len()]);
        for edge in self.edges.iter().filter(|edge| !edge.is_nil) {
            next[edge.from].push(edge.to);
            waiting[edge.to] += 1;
        }
        let mut ready: Vec<_> = (0..next.len()).filter(|&it| waiting[it] == 0).collect();
        while let Some(from) = ready.pop() {
            for &to in &next[from] {
                depths[to] = usize::max(depths[to], depths[from] + 1);
                waiting[to] -= 1;
                ready.extend((waiting[to] == 0).then_some(to));
            }
        }
        depths
    }

    /// The node that a source's edges start from: its only binder, or else one that is added for it.
    fn origin(
        &mut self,
        protocol: &Protocol,
        source: &Source,
        race: Option<(&Fault, &[Event])>,
    ) -> Option<usize> {
        let is_given = |&it: &usize| protocol.parameters[it].visibility == Visibility::In;
        let (kind, remark) = match (&source.binders[..], race) {
            (_, Some((fault, run))) if source.parameters.contains(&fault.parameter) => {
                let [one, other] = fault
                    .steps
                    .map(|it| &protocol.messages[run[it].message].name);
                let remark = match fault.harm {
                    Harm::BoundTwice => format!("unsafe: {one} and {other} can both bind it"),
                    _ => format!("unsafe: {one} and {other} can disagree on it"),
                };
                (Kind::Race, remark)
            }
            (&[only], _) => return Some(only),
            ([], _) if source.parameters.iter().all(is_given) => {
                (Kind::Given, "from outside".to_owned())
            }
            ([], _) => return None,
            _ => (Kind::Choice, String::new()),
        };
        let to = self.nodes.len();
        self.nodes.push(Node {
            kind,
            heading: wrap(&names(protocol, &source.parameters), BOX_WIDTH),
            lines: wrap(&remark, BOX_WIDTH),
        });
        self.edges.extend(source.binders.iter().map(|&from| Edge {
            from,
            to,
            is_nil: false,
            label: Vec::new(),
        }));
        Some(to)
    }
}

impl Node {
    fn message(protocol: &Protocol, message: &Message, is_dead: bool) -> Self {
        let recipients = list(protocol.recipient_names(message));
        let mut lines = vec![format!("{} → {recipients}", protocol.sender_name(message))];
        let adornments = [Adornment::In, Adornment::Out, Adornment::Nil];
        lines.extend(adornments.map(|it| adorned(protocol, message, it)));
        let sender = message.sender;
        let kind = if is_dead {
            lines.push("never sent".to_owned());
            Kind::Dead
        } else {
            Kind::Message { sender }
        };
        Self {
            kind,
            heading: wrap(&message.name, BOX_WIDTH),
            lines: wrap_each(&lines, BOX_WIDTH),
        }
    }
}

/// `out ID key, item`, or nothing if no parameter is so adorned.
pub(super) fn adorned(protocol: &Protocol, message: &Message, adornment: Adornment) -> String {
    let mentions = message.adorned(adornment).map(|mention| {
        let name = &protocol.parameters[mention.parameter].name;
        format!("{name}{}", if mention.key { " key" } else { "" })
    });
    let mentions = mentions.collect::<Vec<_>>().join(", ");
    match adornment {
        _ if mentions.is_empty() => mentions,
        Adornment::In => format!("in {mentions}"),
        Adornment::Out => format!("out {mentions}"),
        Adornment::Nil => format!("nil {mentions}"),
    }
}

fn names(protocol: &Protocol, parameters: &[usize]) -> String {
    list(parameters.iter().map(|&it| &*protocol.parameters[it].name))
}
