//! Questions about the context of a focus.

use foldhash::HashSet;

use super::draft::Draft;
use super::focus::Focus;
use super::history::{EnactmentId, Name};
use super::instance::{Instance, Probe, to_form};
use super::plan::{Layout, Slots};
use super::refusal::{Reason, Refusal};
use super::state::Adapter;
use super::view::View;
use crate::value::Value;

impl Adapter {
    /// The focus's values for the common keys, if it has them all.
    fn keys_at<'f>(&self, focus: &'f Focus) -> Option<Probe<'f>> {
        let keys = self.plan.common_keys.iter();
        keys.map(|&key| focus.get(&self.plan.protocol, key).map(Some))
            .collect()
    }

    pub fn enactment_at(&self, focus: &Focus) -> Option<EnactmentId> {
        if self.plan.names_enactment(&focus.latest) {
            return self.enactment_of(&focus.latest);
        }
        let keys = self.keys_at(focus)?.into_iter().map(Value::or_null);
        let values: Vec<Value> = keys.collect();
        let slots: Vec<usize> = (0..values.len()).collect();
        let name = Name {
            system: focus.system(),
            values: &values,
            slots: &slots,
        };
        self.history.locate(&self.plan, name).ok()
    }

    fn view_at<'h>(&'h self, focus: &Focus, draft: Option<&'h Draft>) -> View<'h> {
        self.view(
            focus.system(),
            self.enactment_at(focus),
            draft.map(|draft| &draft.table),
        )
    }

    /// The instances in the context of `focus` whose message is `wanted`.
    pub fn context<'h>(
        &'h self,
        focus: &'h Focus,
        draft: Option<&'h Draft>,
        wanted: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = &'h Instance> {
        let flat = self.keys_at(focus).filter(|_| self.automaton.is_flat);
        let searched = flat
            .is_none()
            .then(|| self.search_context(focus, draft, &wanted));
        let members = flat.map(|keys| self.automaton.members(self.view_at(focus, draft), keys));
        let members = members
            .into_iter()
            .flatten()
            .filter(move |it| wanted(it.message()));
        members.chain(searched.into_iter().flatten())
    }

    fn search_context<'h>(
        &'h self,
        focus: &'h Focus,
        draft: Option<&'h Draft>,
        wanted: &dyn Fn(usize) -> bool,
    ) -> impl Iterator<Item = &'h Instance> + use<'h> {
        let probe: Probe<'h> = focus
            .values(&self.plan.protocol)
            .map(|bound| Some(bound.value))
            .collect();
        let keys = focus.values(&self.plan.protocol).filter(|bound| bound.key);
        let reach = self.plan.reach_of(Layout::new(
            focus
                .values(&self.plan.protocol)
                .map(|bound| bound.parameter),
            probe.len(),
            keys.map(|bound| bound.parameter).collect(),
        ));
        let view = self.view_at(focus, draft);
        let messages = self.plan.census.visible.iter().copied();
        let direct: Vec<_> = messages
            .filter(|&it| view.has_met(it) && wanted(it))
            .filter_map(|it| {
                Some(
                    self.plan
                        .link(&reach.layout, it, self.plan.relation(&reach, it)?),
                )
            })
            .collect();
        let mut distant = view.enclosing(&reach, &probe);
        distant.retain(|instance| {
            let mut queries = direct
                .iter()
                .map(|it| it.query(Some(focus.system()), &probe, 0));
            wanted(instance.message()) && !queries.any(|query| query.matches(instance))
        });
        (direct.into_iter())
            .flat_map(move |link| view.find(&link, &probe))
            .chain(distant)
    }

    /// The one form of `message` that `focus` singles out: it has the focus's own values, and
    /// takes any others from their context. Where the focus has them all, it may not be enabled.
    pub fn form_at(
        &self,
        focus: &Focus,
        draft: &Draft,
        message: usize,
    ) -> Result<Instance, Refusal> {
        let protocol = &*self.plan.protocol;
        let (schema, sending) = (&protocol.messages[message], self.sending(message)?);
        if let Some(ins) = focus.as_ins_of(protocol, message) {
            return Ok(Instance::new(message, focus.system(), ins.clone()));
        }
        let mut probe: Probe<'_> = schema
            .ins
            .iter()
            .map(|&parameter| focus.get(protocol, parameter))
            .collect();
        let refusal = |reason, slot: usize, why| {
            let parameter = &protocol.parameters[schema.ins[slot]].name;
            Refusal::new(
                reason,
                &schema.name,
                format!("`{}` needs `{parameter}`, {why}", schema.name),
            )
            .about(parameter)
        };

        let mut choices: Vec<(usize, Vec<&Value>, HashSet<&Value>)> = Vec::new();
        for (slot, &parameter) in schema.ins.iter().enumerate() {
            if probe[slot].is_none() {
                let carriers = self.context(focus, Some(draft), |other| {
                    self.plan.layouts[other].carries(parameter)
                });
                let values = carriers.filter_map(|other| self.plan.value(other, parameter));
                let mut allowed = HashSet::default();
                let values: Vec<&Value> = values.filter(|value| allowed.insert(*value)).collect();
                match values[..] {
                    [] => return Err(refusal(Reason::Unknown, slot, "which is not known here")),
                    [only] => probe[slot] = Some(only),
                    _ => choices.push((slot, values, allowed)),
                }
            }
        }
        let Some((slot, values, _)) = choices.first() else {
            return Ok(to_form(message, focus.system(), &probe));
        };

        let view = self.view_at(focus, Some(draft));
        let mut forms = Vec::new();
        for value in values {
            probe[*slot] = Some(value);
            view.each_enabled(sending, &mut probe.clone(), Slots::default(), &mut |form| {
                if choices.iter().all(|(slot, _, allowed)| {
                    form[*slot].is_some_and(|value| allowed.contains(value))
                }) {
                    forms.push(to_form(message, focus.system(), form));
                }
            });
            if forms.len() > 1 {
                let why =
                    "which has several values here; a decision maker can choose among its forms";
                return Err(refusal(Reason::Ambiguous, *slot, why));
            }
        }
        forms.pop().ok_or_else(|| {
            refusal(
                Reason::Unknown,
                *slot,
                "and none of its values here is in an enabled form",
            )
        })
    }

    /// Whether `form` is enabled once `draft` is added to the history.
    pub fn is_enabled(&self, form: &Instance, draft: Option<&Draft>) -> bool {
        let home = self.enactment_of(form);
        if draft.is_none_or(Draft::is_empty)
            && let Some(is_enabled) = home.and_then(|it| self.has_known_form(it, form))
        {
            return is_enabled;
        }
        let view = self.view(form.system(), home, draft.map(|draft| &draft.table));
        if view.draft.is_none() && self.keeps_form(home, form) {
            return true;
        }
        let probe = form.probe();
        self.sending(form.message()).is_ok_and(|sending| {
            view.check_known(sending, &probe).is_ok() && view.check_form(sending, &probe).is_ok()
        })
    }
}
