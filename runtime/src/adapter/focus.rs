//! Questions about the context of the values that a handler or a caller has in hand.

use foldhash::HashSet;

use super::forms::to_form;
use super::instance::{Instance, Probe};
use super::refusal::{Reason, Refusal};
use super::view::View;
use super::{Adapter, Draft, EnactmentId};
use crate::schema::Protocol;
use crate::value::Value;

/// Values that belong together in one system.
#[derive(Clone, Debug)]
pub(crate) struct Focus {
    system: usize,
    values: Vec<Bound>,
}

#[derive(Clone, Debug)]
struct Bound {
    parameter: usize,
    value: Value,
    key: bool,
}

impl Focus {
    /// The values of an instance or a form.
    pub(crate) fn on(protocol: &Protocol, instance: &Instance) -> Self {
        let mut focus = Self {
            system: instance.system(),
            values: Vec::new(),
        };
        focus.extend(protocol, instance);
        focus
    }

    /// Moves on to `instance`. If it binds a key, what was bound under that key is left behind.
    pub(crate) fn extend(&mut self, protocol: &Protocol, instance: &Instance) {
        let schema = &protocol.messages[instance.message()];
        let opened = |key: &usize| schema.keys.contains(key) && schema.outs.contains(key);
        if schema.keys.iter().any(opened) && instance.values.len() == schema.width() {
            self.values.retain(|bound| {
                !protocol
                    .binders(bound.parameter)
                    .any(|(_, binder)| binder.keys.iter().any(opened))
            });
        }
        for (parameter, value) in instance.pairs(protocol) {
            let key = schema.keys.contains(&parameter);
            match self
                .values
                .iter_mut()
                .find(|bound| bound.parameter == parameter)
            {
                Some(bound) => (bound.value, bound.key) = (value.clone(), bound.key || key),
                None => self.values.push(Bound {
                    parameter,
                    value: value.clone(),
                    key,
                }),
            }
        }
    }

    fn get(&self, parameter: usize) -> Option<&Value> {
        self.values
            .iter()
            .find(|bound| bound.parameter == parameter)
            .map(|bound| &bound.value)
    }
}

impl Adapter {
    pub(crate) fn enactment_at(&self, focus: &Focus) -> Option<EnactmentId> {
        let keys: Option<Vec<&Value>> = self
            .plan
            .common_keys
            .iter()
            .map(|&key| focus.get(key))
            .collect();
        self.history
            .locate(&self.plan, focus.system, &keys?.into_iter())
    }

    fn view_at<'h>(&'h self, focus: &Focus, draft: Option<&'h Draft>) -> View<'h> {
        self.view(
            focus.system,
            self.enactment_at(focus),
            draft.map(|draft| &draft.table),
        )
    }

    /// The instances in the context of `focus` whose message is `wanted`.
    pub(crate) fn context<'h>(
        &'h self,
        focus: &'h Focus,
        draft: Option<&'h Draft>,
        wanted: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = &'h Instance> {
        let layout: Vec<usize> = focus.values.iter().map(|bound| bound.parameter).collect();
        let keys: Vec<usize> = focus
            .values
            .iter()
            .filter(|bound| bound.key)
            .map(|bound| bound.parameter)
            .collect();
        let probe: Probe<'h> = focus
            .values
            .iter()
            .map(|bound| Some(&bound.value))
            .collect();
        let (view, mut reach) = (
            self.view_at(focus, draft),
            self.plan.reach(&layout, &layout, &keys),
        );
        let mut distant = view.enclosing(&reach, &probe);
        reach.direct.retain(|link| wanted(link.message));
        distant.retain(|instance| {
            let mut direct = reach.direct.iter();
            wanted(instance.message())
                && !direct.any(|link| link.query(focus.system, &probe, 0).matches(instance))
        });
        reach
            .direct
            .into_iter()
            .flat_map(move |link| view.find(&link, &probe))
            .chain(distant)
    }

    /// The one form of `message` that `focus` singles out: it has the focus's own values, and
    /// takes any others from their context. Where the focus has them all, it may not be enabled.
    pub(crate) fn form_at(
        &self,
        focus: &Focus,
        draft: &Draft,
        message: usize,
    ) -> Result<Instance, Refusal> {
        let protocol = self.plan.protocol;
        let (schema, sending) = (&protocol.messages[message], self.sending(message)?);
        let mut probe: Probe<'_> = schema
            .ins
            .iter()
            .map(|&parameter| focus.get(parameter))
            .collect();
        let refusal = |reason, slot: usize, why| {
            let parameter = protocol.parameters[schema.ins[slot]].name;
            Refusal::new(
                reason,
                schema.name,
                format!("`{}` needs `{parameter}`, {why}", schema.name),
            )
            .about(parameter)
        };

        let mut choices: Vec<(usize, Vec<&Value>, HashSet<&Value>)> = Vec::new();
        for (slot, &parameter) in schema.ins.iter().enumerate() {
            if probe[slot].is_none() {
                let carriers = self.context(focus, Some(draft), |other| {
                    protocol.messages[other].carries(parameter)
                });
                let values = carriers
                    .flat_map(|other| other.pairs(protocol))
                    .filter(|pair| pair.0 == parameter);
                let mut allowed = HashSet::default();
                let values: Vec<&Value> = values
                    .map(|pair| pair.1)
                    .filter(|value| allowed.insert(*value))
                    .collect();
                match values[..] {
                    [] => return Err(refusal(Reason::Unknown, slot, "which is not known here")),
                    [only] => probe[slot] = Some(only),
                    _ => choices.push((slot, values, allowed)),
                }
            }
        }
        let Some((slot, values, _)) = choices.first() else {
            return Ok(to_form(message, focus.system, &probe));
        };

        let view = self.view_at(focus, Some(draft));
        let mut forms = Vec::new();
        for value in values {
            probe[*slot] = Some(value);
            view.each_enabled(message, sending, &mut probe, &mut |form| {
                if choices.iter().all(|(slot, _, allowed)| {
                    form[*slot].is_some_and(|value| allowed.contains(value))
                }) {
                    forms.push(to_form(message, focus.system, form));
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
    pub(crate) fn is_enabled(&self, form: &Instance, draft: Option<&Draft>) -> bool {
        let view = self.view(
            form.system(),
            self.enactment_of(form),
            draft.map(|draft| &draft.table),
        );
        let probe = form.probe();
        self.sending(form.message()).is_ok_and(|sending| {
            view.check_known(sending, &probe).is_ok()
                && view.check_form(form.message(), sending, &probe).is_ok()
        })
    }
}
