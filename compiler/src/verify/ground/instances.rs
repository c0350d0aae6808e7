//! Lists the instances that might be sent, each with values for its keys.
//!
//! The list may have too many, since it looks only at which keys a sender could have seen. The
//! circuit applies the whole rule.

use std::ops::Range;

use enact_core::collections::SharedSort;
use foldhash::{HashMap, HashSet};

use super::binding::Binding;
use super::keys::{FRESH, Key, KeyTable, KeysId, UNSEEN};
use super::members::{self, Party};
use crate::limits;
use crate::model::{Adornment, Mention, Message, Protocol};
use crate::verify::effort::{Effort, KEPT_ITEM, Undecided};

/// Where a message binds a key that is not its own, the key may always get this many values. A
/// race to bind it then shows under every limit, as it does for any other parameter.
const RACING_VALUES: usize = 2;

/// A message with values for its keys and members. Its other values are chosen when it is sent.
pub(in crate::verify) struct Instance {
    pub(in crate::verify) message: usize,
    pub(in crate::verify) sender: Party,
    pub(in crate::verify) recipients: Box<[Party]>,
    /// All that it carries.
    pub(in crate::verify) keys: KeysId,
    /// The keys of its own message.
    pub(in crate::verify) own: KeysId,
    /// Those that it has as `in`.
    pub(in crate::verify) ins: KeysId,
    /// `ins`, and its own `out` keys.
    pub(in crate::verify) given: KeysId,
    /// `given`, before the `out` keys have values. The sender's own name has its value already.
    pub(in crate::verify) form: KeysId,
    /// `form`, once the members have been chosen.
    pub(in crate::verify) addressed: KeysId,
    pub(in crate::verify) binds: Vec<Bound>,
    /// The least limit on the values of a key under which it can be sent.
    pub(in crate::verify) rank: usize,
}

/// A new value that an instance gives to the keys of a group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::verify) struct Bound {
    pub(in crate::verify) group: usize,
    pub(in crate::verify) value: usize,
    /// The value that the group gets before this one, for the same values of its parents.
    pub(in crate::verify) previous: Option<usize>,
    /// Whether one of the keys is the message's own.
    pub(in crate::verify) is_own: bool,
    rank: usize,
}

/// The values of one group's keys, for one choice of their parents' values.
#[derive(Default)]
struct Series {
    values: Vec<usize>,
    /// The own keys of the instances that bind them. Instances with equal keys would race.
    bound_under: HashSet<KeysId>,
}

/// Values for a message's `in` keys, and for the `out` parameters that name members.
#[derive(Clone, Copy)]
struct Form<'a> {
    ins: KeysId,
    members: &'a [Key],
}

struct Search<'a> {
    protocol: &'a Protocol,
    binding: &'a Binding,
    effort: &'a Effort,
    limit: usize,
    table: KeyTable,
    instances: Vec<Instance>,
    listed: HashSet<(usize, KeysId)>,
    series: HashMap<(usize, Vec<usize>), Series>,
    /// By party and key, the keys of what the party could see with it.
    visible: HashMap<(Party, usize), Vec<KeysId>>,
    is_visible: HashSet<(Party, KeysId)>,
    values: usize,
    /// Counts the discoveries that could lead to more instances.
    news: usize,
    /// Whether the search is over, but for the messages that it has not reached.
    is_finishing: bool,
}

/// The instances, in the order of their messages, when a key gets at most `limit` values.
pub(super) fn list(
    protocol: &Protocol,
    binding: &Binding,
    limit: usize,
    effort: &Effort,
) -> Result<(Vec<Instance>, KeyTable), Undecided> {
    let mut search = Search {
        protocol,
        binding,
        effort,
        limit,
        table: KeyTable::default(),
        instances: Vec::new(),
        listed: HashSet::default(),
        series: HashMap::default(),
        visible: HashMap::default(),
        is_visible: HashSet::default(),
        // A single group's one value is the group's position.
        values: binding.groups.len(),
        news: 0,
        is_finishing: false,
    };
    let mut visited_at = vec![None; protocol.messages.len()];
    while visited_at.iter().any(|&it| it != Some(search.news)) {
        for (index, message) in protocol.messages.iter().enumerate() {
            if visited_at[index].replace(search.news) != Some(search.news) {
                search.visit(index, message)?;
            }
        }
    }
    // Those get instances all the same, by which to explain why they are never sent.
    search.is_finishing = true;
    let reached: HashSet<_> = search.instances.iter().map(|it| it.message).collect();
    for (index, message) in protocol.messages.iter().enumerate() {
        if !reached.contains(&index) {
            search.visit(index, message)?;
        }
    }
    let mut instances = search.instances;
    instances.shared_sort_by_key(|it| it.message);
    Ok((instances, search.table))
}

impl Search<'_> {
    fn visit(&mut self, index: usize, message: &Message) -> Result<(), Undecided> {
        let binding = self.binding;
        let keys = |adornment| -> Vec<&Mention> {
            let mentions = message.adorned(adornment);
            mentions
                .filter(|it| binding.is_ground(it.parameter))
                .collect()
        };
        let (mut ins, mut outs) = (keys(Adornment::In), keys(Adornment::Out));
        ins.shared_sort_by_key(|it| (binding.group(it.parameter).parents.len(), it.parameter));
        // The message's own keys come first, since they say where the others are bound.
        outs.shared_sort_by_key(|it| !it.key);
        let mut groups: Vec<(usize, bool)> = Vec::new();
        let mut is_listed = HashSet::default();
        for out in &outs {
            let group = binding.group_of[out.parameter];
            // A name is never new, but a run opens only one enactment.
            if !binding.is_member[out.parameter] || binding.groups[group].is_single {
                groups.extend(is_listed.insert(group).then_some((group, out.key)));
            }
        }
        let named: Vec<_> = outs
            .extract_if(.., |it| binding.is_member[it.parameter])
            .collect();
        self.effort.spend(message.parameters.len());

        for member in message.from.map_or(0..1, |it| self.members(it)) {
            let sender = Party::new(message.sender, member);
            let own = |parameter| (message.from == Some(parameter)).then_some(member);
            let choices = self.combine(&named, |parameter, _| match own(parameter) {
                Some(member) => vec![member],
                None => self.members(parameter).collect(),
            })?;
            let forms = self.combine(&ins, |parameter, form| {
                self.candidates(sender, parameter, own(parameter), form)
            })?;
            for ins in forms {
                let ins = self.table.add(ins);
                for members in &choices {
                    let form = Form { ins, members };
                    for way in self.ways(form, &groups, &outs)? {
                        self.add(index, message, form, &outs, way)?;
                    }
                }
            }
        }
        self.effort.check()
    }

    /// The members that a parameter can name.
    fn members(&self, parameter: usize) -> Range<usize> {
        match members::supplied(self.protocol, parameter) {
            Some(only) => only..only + 1,
            None if self.is_finishing => 0..1,
            None => 0..members::count(self.limit),
        }
    }

    /// Each way to give these parameters values, which `values` offers beside those before.
    fn combine(
        &self,
        mentions: &[&Mention],
        values: impl Fn(usize, &[Key]) -> Vec<usize>,
    ) -> Result<Vec<Vec<Key>>, Undecided> {
        let mut forms = vec![Vec::new()];
        for mention in mentions {
            let key = |value| Key {
                parameter: mention.parameter,
                value,
                is_own: mention.key,
                is_new: false,
            };
            let mut longer = Vec::new();
            for mut form in forms {
                let values = values(mention.parameter, &form);
                if let Some((&last, others)) = values.split_last() {
                    self.effort
                        .spend(others.len() * (1 + form.len()) * KEPT_ITEM);
                    longer.extend(others.iter().map(|&it| [&form[..], &[key(it)]].concat()));
                    form.push(key(last));
                    longer.push(form);
                }
                self.effort.check()?;
            }
            forms = longer;
        }
        Ok(forms)
    }

    /// The values of an `in` key that a party could have seen beside those of a form. `own` is the
    /// party's name, if that is what it must be.
    fn candidates(
        &self,
        party: Party,
        parameter: usize,
        own: Option<usize>,
        form: &[Key],
    ) -> Vec<usize> {
        if self.binding.is_constant(parameter) {
            return vec![self.binding.group_of[parameter]];
        }
        let is_member = self.binding.is_member[parameter];
        if is_member && (self.is_finishing || self.binding.group(parameter).binders.is_empty()) {
            return vec![self.members(parameter).start];
        }
        let visible = self.visible.get(&(party, parameter));
        let mut values = Vec::new();
        for keys in visible.into_iter().flatten().map(|&it| &self.table[it]) {
            self.effort.spend(1 + form.len());
            let differs = |ours: &Key| {
                (keys.get(ours.parameter)).is_some_and(|it| it.is_own && it.value != ours.value)
            };
            if !form.iter().any(differs) {
                values.extend(
                    keys.value(parameter)
                        .filter(|&it| own.is_none_or(|own| own == it)),
                );
            }
        }
        values.sort_unstable();
        values.dedup();
        if self.is_finishing {
            values.resize(1, UNSEEN);
        }
        values
    }

    /// Each way for a form to give values to these groups, which say whether it has an own key there.
    fn ways(
        &mut self,
        form: Form<'_>,
        groups: &[(usize, bool)],
        outs: &[&Mention],
    ) -> Result<Vec<Vec<Bound>>, Undecided> {
        let mut ways = vec![Vec::new()];
        for &(group, is_own) in groups {
            let mut longer = Vec::new();
            for way in ways {
                let own = (!is_own).then(|| self.own_keys(form, outs, &way));
                for bound in self.bindings(group, form.ins, own) {
                    self.effort.spend(KEPT_ITEM * (1 + way.len()));
                    longer.push([way.as_slice(), &[bound]].concat());
                }
                self.effort.check()?;
            }
            ways = longer;
        }
        Ok(ways)
    }

    /// The values that a form could give a group. `own` is the instance's own keys, if none of
    /// them is in the group.
    fn bindings(&mut self, group: usize, ins: KeysId, own: Option<KeysId>) -> Vec<Bound> {
        let bound = |value, previous, rank| Bound {
            group,
            value,
            previous,
            is_own: own.is_none(),
            rank,
        };
        if self.binding.groups[group].is_single {
            return vec![bound(group, None, 1)];
        }
        let parents = self.binding.groups[group].parents.iter();
        let parents = parents.filter_map(|&it| self.table[ins].value(it));
        let series = self.series.entry((group, parents.collect())).or_default();
        let most = match own {
            None => self.limit,
            Some(_) => self.limit.max(RACING_VALUES),
        };
        // Each form with `out` keys of its own can be filled in again and again.
        let places = if own.is_none() { 0..most } else { 0..0 };
        let places = places.map(|it| KeysId(usize::MAX - it)).chain(own);
        let before = series.bound_under.len().min(most);
        series.bound_under.extend(places);
        let count = series.bound_under.len().min(most);
        self.news += usize::from(count > before && before > 0);
        while series.values.len() < count {
            series.values.push(self.values);
            self.values += 1;
        }
        let numbered = |position: usize| {
            let is_racing = own.is_some() && position < RACING_VALUES;
            let previous = position.checked_sub(1).map(|it| series.values[it]);
            let rank = if is_racing { 1 } else { position + 1 };
            bound(series.values[position], previous, rank)
        };
        (0..count).map(numbered).collect()
    }

    /// The form's values, and then the `out` keys of the groups that are bound so far.
    fn keys(&self, form: Form<'_>, outs: &[&Mention], binds: &[Bound]) -> Vec<Key> {
        let values: HashMap<_, _> = binds.iter().map(|it| (it.group, it.value)).collect();
        let bound = outs.iter().filter_map(|it| {
            Some(Key {
                parameter: it.parameter,
                value: *values.get(&self.binding.group_of[it.parameter])?,
                is_own: it.key,
                is_new: false,
            })
        });
        let ins = &self.table[form.ins];
        self.effort
            .spend(ins.len() + form.members.len() + outs.len());
        (ins.iter().chain(form.members.iter().copied()).chain(bound)).collect()
    }

    fn own_keys(&mut self, form: Form<'_>, outs: &[&Mention], binds: &[Bound]) -> KeysId {
        let keys = self.keys(form, outs, binds);
        self.table.add(keys.into_iter().filter(|it| it.is_own))
    }

    fn add(
        &mut self,
        index: usize,
        message: &Message,
        form: Form<'_>,
        outs: &[&Mention],
        binds: Vec<Bound>,
    ) -> Result<(), Undecided> {
        let (binding, ins, all) = (self.binding, form.ins, self.keys(form, outs, &binds));
        let keys = self.table.add(all.iter().copied());
        if !self.listed.insert((index, keys)) {
            return Ok(());
        }
        if self.instances.len() == limits::INSTANCES {
            return Err(Undecided);
        }
        self.effort
            .spend(KEPT_ITEM * message.parameters.len() + message.recipients.len());
        let (old, new) = all.split_at(self.table[ins].len());
        let mut with_outs = |value: &dyn Fn(Key) -> Key| match new {
            [] => ins,
            _ => (self.table).add(
                (old.iter().copied()).chain(new.iter().copied().filter(|it| it.is_own).map(value)),
            ),
        };
        let fresh_unless = |is_kept: bool, key: Key| Key {
            value: if is_kept { key.value } else { FRESH },
            is_new: true,
            ..key
        };
        let given = with_outs(&|key| key);
        let open = with_outs(&|key| fresh_unless(message.from == Some(key.parameter), key));
        let addressed = match form.members {
            [] => open,
            _ => with_outs(&|key| fresh_unless(binding.is_member[key.parameter], key)),
        };
        let named = all.iter().filter(|it| binding.is_member[it.parameter]);
        let ranks = (binds.iter().map(|it| it.rank)).chain(named.map(|it| members::rank(it.value)));
        let instance = Instance {
            message: index,
            sender: Party::named(message.sender, message.from, &self.table[keys]),
            recipients: members::recipients(self.protocol, message, &self.table[keys]),
            keys,
            own: self.table.add(all.iter().copied().filter(|it| it.is_own)),
            ins,
            given,
            form: open,
            addressed,
            rank: ranks.max().unwrap_or(1),
            binds,
        };
        let varying = all.iter().map(|it| it.parameter);
        let varying = varying.filter(|&it| !binding.is_constant(it));
        self.show(&instance, &varying.collect::<Vec<_>>());
        self.instances.push(instance);
        self.effort.check()
    }

    /// Notes that each party to an instance could see its values for these parameters.
    fn show(&mut self, instance: &Instance, varying: &[usize]) {
        if varying.is_empty() || self.is_finishing {
            return;
        }
        for &party in instance.recipients.iter().chain([&instance.sender]) {
            self.effort.spend(1);
            if self.is_visible.insert((party, instance.keys)) {
                self.news += 1;
                self.effort.spend(varying.len() * KEPT_ITEM);
                for &parameter in varying {
                    let visible = self.visible.entry((party, parameter)).or_default();
                    visible.push(instance.keys);
                }
            }
        }
    }
}
