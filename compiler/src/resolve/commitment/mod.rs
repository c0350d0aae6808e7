//! A protocol's commitments: `names` finds what they name, `inherit` copies those of referenced
//! protocols, `joins` works out their keys, and `sight` warns of events that a party never sees.

mod inherit;
mod joins;
mod names;
mod sight;

use enact_core::schema::{self, Condition, Event, Moment};

pub(super) use self::inherit::Inherited;
use self::joins::Bindings;
use self::names::Names;
use super::parties::Party;
use super::scope::{Scope, distinct, text_bytes};
use crate::diagnostic::{Diagnostic, code, wording};
use crate::limits;
use crate::model::Commitment;
use crate::source::Span;
use crate::syntax::commitment::tree;
use crate::syntax::tree::Name;

/// A commitment whose names are resolved, and whose keys and members are still to be found.
struct Draft {
    name: String,
    docs: Vec<String>,
    span: Span,
    via: Option<Span>,
    /// The debtor and the creditor.
    parties: [(Party, Span); 2],
    create: Condition,
    detach: Option<Condition>,
    discharge: Condition,
    /// Where each of [`moments`] is written. It is empty for an inherited commitment.
    places: Vec<Span>,
}

/// The events and the parameters that some conditions name, in the order of the source.
fn moments<'c>(conditions: impl IntoIterator<Item = &'c Condition>) -> Vec<Moment> {
    let mut all = Vec::new();
    for (event, bounds) in conditions.into_iter().flat_map(Condition::leaves) {
        all.push(Moment::Event(event.clone()));
        all.extend(bounds.into_iter().flatten().map(|it| it.moment.clone()));
    }
    all
}

impl Draft {
    fn moments(&self) -> Vec<(Moment, Span)> {
        let clauses = [&self.create].into_iter().chain(&self.detach);
        let whole = self.via.unwrap_or(self.span);
        let places = self.places.iter().copied().chain(std::iter::repeat(whole));
        let moments = moments(clauses.chain([&self.discharge]));
        moments.into_iter().zip(places).collect()
    }

    fn bytes(&self) -> usize {
        let each = self.moments().into_iter().map(|(moment, _)| match moment {
            Moment::Event(Event::Message(all)) => size_of::<Condition>() + size_of_val(&*all),
            _ => size_of::<Condition>(),
        });
        size_of::<Commitment>() + text_bytes(&self.name, &self.docs) + each.sum::<usize>()
    }
}

impl Scope<'_, '_> {
    /// It follows the messages, since a commitment may name those below it.
    pub(super) fn add_commitments(&mut self) {
        let (syntax, inherited) = (self.syntax, std::mem::take(&mut self.inherited));
        let room = limits::COMMITMENTS.saturating_sub(inherited.len());
        if let Some(extra) = syntax.commitments().nth(room) {
            return self.limit(
                usize::MAX,
                limits::COMMITMENTS,
                "commitments",
                extra.name.span,
            );
        }
        let has_none = inherited.is_empty() && syntax.commitments().next().is_none();
        if has_none || !self.has_every_name() {
            return;
        }
        let mut bindings = Bindings::new(&self.protocol);
        for Inherited(draft) in inherited {
            if self.settle(draft, &mut bindings).is_none() {
                // Those that follow refer to one another by position.
                self.is_whole = false;
                return;
            }
        }
        let mut names = Names::new(&self.protocol, syntax);
        let list = format!("the commitments of `{}`", syntax.name);
        for written in distinct(syntax.commitments(), |it| &it.name, &list, self.report) {
            let draft = self.draft(written, &names);
            let position = draft.and_then(|it| self.settle(it, &mut bindings));
            if self.is_too_large {
                return;
            }
            self.is_whole &= position.is_some();
            names.declare(&written.name.text, position);
        }
    }

    fn draft(&mut self, written: &tree::Commitment, names: &Names<'_>) -> Option<Draft> {
        let [debtor, creditor] = [&written.debtor, &written.creditor]
            .map(|name| Some((self.commitment_party(name)?, name.span)));
        let mut resolve = |it| names.condition(it, &self.protocol, self.report);
        let create = resolve(&written.create);
        let detach = written.detach.as_ref().map(&mut resolve);
        let discharge = resolve(&written.discharge);
        Some(Draft {
            name: written.name.text.clone(),
            docs: self.docs(written.span, written.span),
            span: written.name.span,
            via: None,
            parties: [debtor?, creditor?],
            create: create?,
            detach: detach.map_or(Some(None), |known| known.map(Some))?,
            discharge: discharge?,
            places: written.events().iter().map(|it| it.span).collect(),
        })
    }

    fn commitment_party(&mut self, name: &Name) -> Option<Party> {
        let is_role = self.roles.contains_key(name.text.as_str());
        match self.member_parameter(name).filter(|_| !is_role) {
            Some(parameter) => Some(Party::Member(parameter)),
            None => self.role(name).map(Party::Role),
        }
    }

    /// Checks a draft and adds it to the protocol, at the position that is returned.
    fn settle(&mut self, draft: Draft, bindings: &mut Bindings) -> Option<usize> {
        self.spend(draft.bytes(), draft.via.unwrap_or(draft.span));
        if self.is_too_large {
            return None;
        }
        let created = match bindings.join(&draft, &self.protocol) {
            Ok(created) => created,
            Err(error) => {
                self.report.push(*error);
                return None;
            }
        };
        let [debtor, creditor] = [0, 1].map(|side| {
            let is_free = |it: &usize| draft.parties[1 - side].0 != Party::Member(*it);
            let (party, span) = draft.parties[side];
            let named = created.carried.iter().copied();
            let named = named.filter(|it| matches!(party, Party::Member(_)) || is_free(it));
            self.settle_party(party, span, &named.collect::<Vec<_>>())
        });
        let (debtor, creditor) = (debtor?, creditor?);
        // A reference may pass one role for two, as it may for a message's sender and recipient.
        if debtor == creditor && draft.via.is_none() {
            let message = format!("the debtor of `{}` is also its creditor", draft.name);
            self.report.push(
                Diagnostic::error(code::WRONG_PARTY, draft.parties[1].1, message)
                    .related(draft.parties[0].1, "the debtor")
                    .suggest("name the party that is owed after `to`"),
            );
            return None;
        }
        if draft.via.is_none() {
            for party in [debtor, creditor] {
                sight::check(&draft, party.role, &self.protocol, bindings, self.report);
                if debtor.role == creditor.role {
                    break;
                }
            }
        }
        self.protocol.commitments.push(Commitment {
            span: draft.span,
            via: draft.via,
            table: schema::Commitment {
                name: draft.name,
                docs: draft.docs,
                debtor,
                creditor,
                keys: created.keys.iter().copied().collect(),
                create: draft.create,
                detach: draft.detach,
                discharge: draft.discharge,
            },
        });
        bindings.push(created);
        Some(self.protocol.commitments.len() - 1)
    }

    /// A member of a `many` role is named by one of the parameters that `create` has `carried`.
    fn settle_party(
        &mut self,
        party: Party,
        span: Span,
        carried: &[usize],
    ) -> Option<schema::Party> {
        let (parameters, roles) = (&self.protocol.parameters, &self.protocol.roles);
        let error = |message: String| Diagnostic::error(code::WRONG_PARTY, span, message);
        let found = |role, member| Some(schema::Party { role, member });
        let fault = match party {
            Party::Role(role) if !roles[role].many => return found(role, None),
            Party::Role(role) => {
                let is_member = |it: &usize| parameters[*it].member_of() == Some(role);
                let members: Vec<_> = carried.iter().copied().filter(is_member).collect();
                let name = &roles[role].name;
                match members[..] {
                    [only] => return found(role, Some(only)),
                    [] => error(format!(
                        "many agents play `{name}`, and `create` does not say which"
                    ))
                    .suggest(format!(
                        "create it with a message that carries a parameter of type `{name}`"
                    )),
                    _ => {
                        let names = wording::names(members.iter().map(|&it| &*parameters[it].name));
                        error(format!("`create` names several members of `{name}`"))
                            .suggest(format!("write one of {names} here"))
                    }
                }
            }
            Party::Member(member) => match parameters[member].member_of() {
                Some(role) if carried.contains(&member) => return found(role, Some(member)),
                Some(_) => {
                    let name = &parameters[member].name;
                    error(format!("`create` does not always give `{name}` a value"))
                        .suggest(format!("create it with messages that carry `{name}`"))
                }
                None => self.names_no_member(member, span),
            },
        };
        self.report.push(fault);
        None
    }
}
