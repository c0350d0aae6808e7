//! A message that takes two values without the key that says whether they belong together.

use std::collections::BTreeSet;
use std::rc::Rc;

use enact_core::collections::SortedMap;
use foldhash::{HashMap, HashSet};

use super::Finding;
use super::mend::Mend;
use super::subject::{Subject, has_key};
use crate::diagnostic::{Diagnostic, code, wording};
use crate::model::{Adornment, Message, Visibility};
use crate::source::Span;
use crate::syntax::tree;

pub(super) struct OmittedKey {
    message: usize,
    first: Mix,
    origins: Rc<Origins>,
}

/// Two parameters that may belong to different values of a key.
#[derive(Clone, Copy)]
struct Mix {
    key: usize,
    parameters: [usize; 2],
}

/// Under which keys each parameter is bound.
struct Origins {
    /// For each parameter. Those that exactly the same messages bind have the same group.
    groups: Vec<usize>,
    /// For each group, the keys that all its binders have.
    keys: Vec<Vec<usize>>,
}

pub(super) fn find(subject: &Subject<'_>) -> Vec<OmittedKey> {
    let origins = Rc::new(Origins::new(subject));
    let messages = subject.protocol.messages.iter().enumerate();
    let found = messages.filter_map(|(message, it)| {
        Some(OmittedKey {
            message,
            first: *origins.mixes(&ins(it)).first()?,
            origins: Rc::clone(&origins),
        })
    });
    found.collect()
}

fn ins(message: &Message) -> Vec<usize> {
    let ins = message.adorned(Adornment::In);
    ins.map(|it| it.parameter).collect()
}

impl Origins {
    fn new(subject: &Subject<'_>) -> Self {
        let own_keys: Vec<BTreeSet<_>> = (subject.protocol.messages.iter())
            .map(|it| it.keys().map(|key| key.parameter).collect())
            .collect();
        let (mut known, mut keys) = (HashMap::default(), Vec::new());
        let groups = subject.binders.iter().map(|binders| {
            let binders: Vec<_> = binders.iter().map(|it| it.0).collect();
            *known.entry(binders).or_insert_with_key(|binders| {
                let first = binders.first().into_iter().flat_map(|&it| &own_keys[it]);
                let is_common = |key: &usize| binders.iter().all(|&it| own_keys[it].contains(key));
                keys.push(first.copied().filter(is_common).collect());
                keys.len() - 1
            })
        });
        let groups = groups.collect();
        Self { groups, keys }
    }

    /// One for each key that a message with these `in` parameters omits.
    fn mixes(&self, ins: &[usize]) -> Vec<Mix> {
        let groups: BTreeSet<_> = ins.iter().map(|&it| self.groups[it]).collect();
        // A key goes with whatever was later bound under it.
        let is_later = |group| move |key: &&usize| self.groups[**key] != group;
        let tied = (groups.iter()).flat_map(|&it| self.keys[it].iter().filter(is_later(it)));
        let (tied, taken): (HashSet<_>, HashSet<_>) = (tied.collect(), ins.iter().collect());
        let (mut seen, mut firsts, mut mixes) =
            (HashSet::default(), HashMap::default(), SortedMap::new());
        for &parameter in ins.iter().filter(|it| !tied.contains(it)) {
            let group = self.groups[parameter];
            if !seen.insert(group) {
                continue;
            }
            for &key in self.keys[group].iter().filter(|it| !taken.contains(it)) {
                let first = *firsts.entry(key).or_insert(parameter);
                if first != parameter && !mixes.contains_key(&key) {
                    let parameters = [first, parameter];
                    mixes.insert(key, Mix { key, parameters });
                }
            }
        }
        mixes.into_values().collect()
    }

    /// The keys to take beside `ins`, so that none is omitted.
    fn missing(&self, ins: &[usize]) -> Vec<usize> {
        let mut all = ins.to_vec();
        while let mixes @ [_, ..] = self.mixes(&all).as_slice() {
            all.extend(mixes.iter().map(|it| it.key));
        }
        all.split_off(ins.len())
    }
}

impl Finding for OmittedKey {
    const CODE: &'static str = code::OMITTED_KEY;

    fn places(&self, subject: &Subject<'_>) -> Vec<(usize, Span)> {
        vec![(self.message, subject.message(self.message).span)]
    }

    fn warning(&self, subject: &Subject<'_>) -> Diagnostic {
        let message = subject.message(self.message);
        let (key, [one, other]) = (
            subject.name(self.first.key),
            self.first.parameters.map(|it| subject.name(it)),
        );
        let text = format!(
            "`{}` takes `{one}` and `{other}` but not `{key}`, so they may belong to different values of `{key}`",
            message.name
        );
        let span = subject.blame(self.message, message.span);
        let mut warning = Diagnostic::warning(Self::CODE, span, text).note(format!(
            "if any `{one}` may go with any `{other}`, allow `{}`",
            Self::CODE
        ));
        for parameter in self.first.parameters {
            let (binder, out) = subject.binders[parameter][0];
            let label = format!("`{}` is bound for each `{key}`", subject.name(parameter));
            warning = warning.related(subject.blame(binder, out.span), label);
        }
        let missing = self.origins.missing(&ins(message));
        let keys = wording::names(missing.iter().map(|&it| subject.name(it)));
        let mut mend = Mend::new(subject);
        let advice = match (
            subject.written(self.message),
            self.obstacle(subject, &missing),
        ) {
            (Some(written), None) => {
                self.take_keys(subject, written, &missing, &mut mend);
                format!("take {keys} too")
            }
            (Some(written), Some(obstacle)) => {
                self.take_less(subject, written, &mut mend);
                format!("adding `in {key}` would not do, as {obstacle}, so take less")
            }
            (None, None) if self.choose_first(subject, &missing, &mut mend).is_some() => {
                format!(
                    "choose one value of {keys} in a message of its own, and pass on what that binds"
                )
            }
            (None, _) => {
                let line = self.expansion_with(subject, &missing);
                return warning.suggest(format!(
                    "pass {keys} to the referenced protocol, so that its message becomes:\n  {line}"
                ));
            }
        };
        mend.offer(warning, &advice)
    }
}

impl OmittedKey {
    /// Why the message could never be sent if it took these keys.
    fn obstacle(&self, subject: &Subject<'_>, missing: &[usize]) -> Option<String> {
        let message = subject.message(self.message);
        let sender = subject.role(message.sender);
        let messages = subject.protocol.messages.iter();
        let seen = messages.filter(|it| it.involves(message.sender));
        let seen: HashSet<_> = seen
            .flat_map(Message::carried)
            .map(|it| it.parameter)
            .collect();
        for &key in missing {
            let name = subject.name(key);
            if message.parameters.iter().any(|it| it.parameter == key) {
                return Some(format!("`{}` needs `{name}` unknown", message.name));
            } else if !seen.contains(&key) {
                return Some(format!("`{sender}` never learns `{name}`"));
            } else if name.contains('/') {
                return Some(format!("`{name}` is private to its protocol"));
            }
        }
        let [one, other] = self.first.parameters.map(|it| &subject.binders[it]);
        let ([(one, _)], [(other, _)]) = (one.as_slice(), other.as_slice()) else {
            return None;
        };
        let is_other = |binder: &(usize, _)| binder.0 == *other;
        let (first, second) = (subject.message(*one), subject.message(*other));
        let mut outs = first.adorned(Adornment::Out);
        let are_exclusive = outs.any(|it| subject.binders[it.parameter].iter().any(is_other));
        let key = subject.name(self.first.key);
        are_exclusive.then(|| format!("no `{key}` has both `{}` and `{}`", first.name, second.name))
    }

    /// The message in the caller's terms, with more `in` parameters.
    fn expansion_with(&self, subject: &Subject<'_>, missing: &[usize]) -> String {
        let message = subject.message(self.message);
        let own = message
            .parameters
            .iter()
            .map(|it| (it.adornment, it.parameter));
        let added = missing.iter().map(|&it| (Adornment::In, it));
        let items = added.chain(own).map(|(adornment, parameter)| {
            let adornment = match adornment {
                Adornment::In => "in",
                Adornment::Out => "out",
                Adornment::Nil => "nil",
            };
            format!("{adornment} {}", subject.name(parameter))
        });
        let items: Vec<_> = items.collect();
        subject.line(self.message, &message.name, &items)
    }

    fn take_keys(
        &self,
        subject: &Subject<'_>,
        written: &tree::Message,
        missing: &[usize],
        mend: &mut Mend<'_>,
    ) {
        let message = subject.message(self.message);
        let parameters = &subject.protocol.parameters;
        let mut added = String::new();
        for &key in missing {
            // What was bound once for an enactment must not come to be bound for each value of the key.
            let is_once = message.adorned(Adornment::Out).any(|out| {
                let mut others = subject.binders[out.parameter].iter();
                (!out.key && parameters[out.parameter].visibility == Visibility::Out)
                    || others.any(|it| it.0 != self.message && !has_key(subject.message(it.0), key))
            });
            if is_once && parameters[key].visibility == Visibility::Private {
                mend.mark_key_singly(key, &[]);
            }
            added.extend([", in ", subject.name(key)]);
        }
        let mentions = message.parameters.iter().zip(&written.parameters);
        let last = mentions.filter(|it| it.0.adornment == Adornment::In);
        if let Some((_, after)) = last.max_by_key(|it| it.0.key) {
            mend.append(after.span, added);
        }
    }

    /// Drops `in` parameters until those that are left belong together. Keys go last.
    fn take_less(&self, subject: &Subject<'_>, written: &tree::Message, mend: &mut Mend<'_>) {
        let message = subject.message(self.message);
        let mut kept = ins(message);
        kept.sort_by_cached_key(|&it| !has_key(message, it));
        while let mixes @ [_, ..] = self.origins.mixes(&kept).as_slice() {
            kept.retain(|&it| mixes.iter().all(|mix| mix.parameters[1] != it));
        }
        let items: Vec<_> = (message.parameters.iter().zip(&written.parameters))
            .filter(|(it, _)| it.adornment != Adornment::In || kept.contains(&it.parameter))
            .map(|(_, written)| written.to_string())
            .collect();
        if let [first, .., last] = written.parameters.as_slice() {
            mend.replace(first.span.to(last.span), items.join(", "));
        }
    }

    /// A referenced message cannot take the keys. So a new message takes them, and binds together
    /// the values that the reference is given.
    fn choose_first(
        &self,
        subject: &Subject<'_>,
        missing: &[usize],
        mend: &mut Mend<'_>,
    ) -> Option<()> {
        let (message, reference) = (
            subject.message(self.message),
            subject.reference(self.message)?,
        );
        let arguments = subject.program.parameter_arguments(reference);
        let is_mixed = |&it: &usize| {
            let keys = &self.origins.keys[self.origins.groups[it]];
            keys.iter().any(|key| missing.contains(key))
        };
        let mut keys: Vec<_> = (message.keys().map(|it| it.parameter)).collect();
        keys.retain(|it| ins(message).contains(it));
        let mut mixed = ins(message);
        mixed.retain(|it| is_mixed(it) && !keys.contains(it));
        let is_given = |&it: &usize| {
            let is_inside = |binder: &(usize, _)| subject.message(binder.0).via == message.via;
            arguments
                .iter()
                .any(|argument| argument.name.text == subject.name(it))
                && !subject.binders[it].iter().any(is_inside)
        };
        let is_cured = self.first.parameters.iter().all(|it| mixed.contains(it));
        if !is_cured || !keys.iter().chain(&mixed).all(is_given) {
            return None;
        }
        let mut items = Vec::new();
        for &key in keys.iter().chain(missing) {
            let mark = if subject.is_declared_key(key) {
                ""
            } else {
                " key"
            };
            items.push(format!("in {}{mark}", subject.name(key)));
        }
        items.extend(mixed.iter().map(|&it| format!("in {}", subject.name(it))));
        let mut chosen = Vec::new();
        for name in mixed.iter().map(|&it| subject.name(it)) {
            let new = chosen.push_mut(subject.unused_name(&format!("chosen_{name}")));
            for argument in arguments.iter().filter(|it| it.name.text == name) {
                mend.replace(argument.name.span, new.clone());
            }
            items.push(format!("out {new}"));
        }
        mend.declare_private(&chosen.join(", "));
        let line = subject.line(self.message, "Choose", &items);
        mend.add_statement(reference.span, line);
        Some(())
    }
}
