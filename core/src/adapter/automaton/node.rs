//! What is true of all the enactments that are alike, and how the rules work it out from one.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::{BITS, Bits, NodeId, small};
use crate::adapter::catalogue::{Catalogue, Forms, form_sequence};
use crate::adapter::forms::{FormList, Update};
use crate::adapter::instance::Instance;
use crate::adapter::plan::Plan;
use crate::adapter::table::Table;
use crate::adapter::view::View;
use crate::value::Value;

/// Where an enactment has a value of a parameter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub(super) parameter: u8,
    row: u8,
    slot: u8,
}

/// The row that stands for a member's own name, which the rules compare values with too.
const OWN_NAME: u8 = u8::MAX;

/// One enactment's instances.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub(super) recorded: &'a [Option<Instance>],
    drafted: &'a [&'a Instance],
    own_name: &'a Option<Value>,
}

impl<'a> Rows<'a> {
    #[inline]
    pub(super) fn of(plan: &'a Plan, home: Option<&'a Table>) -> Self {
        Self {
            recorded: home.map_or(&[], Table::rows),
            drafted: &[],
            own_name: &plan.member,
        }
    }

    #[inline]
    pub(super) fn with(self, drafted: &'a [&'a Instance]) -> Self {
        Self { drafted, ..self }
    }

    #[inline]
    pub(super) fn value(self, spot: Spot) -> Option<&'a Value> {
        let row = usize::from(spot.row);
        let instance = match self.recorded.get(row) {
            Some(recorded) => recorded.as_ref()?,
            None if spot.row == OWN_NAME => return self.own_name.as_ref(),
            None => self.drafted.get(row - self.recorded.len())?,
        };
        instance.values.get(usize::from(spot.slot))
    }
}

#[derive(Debug, Default)]
pub(super) struct Node {
    /// Each distinct value of each parameter, but for the common keys.
    pub(super) values: Vec<Spot>,
    /// Every form that has been enabled on the way here, and which of them still are.
    forms: Vec<Recipe>,
    pub(super) enabled: Bits,
    /// The messages of all those forms.
    pub(super) messages: Bits,
    /// How many of the first instances have all that completion asks of them.
    pub(super) settled: u32,
    pub(super) edges: Vec<Edge>,
    /// What the rules say of the instance that leads here. It may have been loaded unchecked.
    pub(super) is_receivable: OnceCell<bool>,
    pub(super) is_sendable: OnceCell<bool>,
}

#[derive(Debug)]
pub(super) struct Edge {
    pub(super) likeness: Bits,
    pub(super) message: u8,
    pub(super) to: NodeId,
}

/// How to make a form from an enactment's instances. It is the same whenever it is made.
#[derive(Clone, Debug)]
pub(super) struct Recipe {
    message: u8,
    /// The row that enabled it, and how many forms of its message came before.
    cause: u8,
    rank: u8,
    /// Whether it has just the values of that row, and so can share them.
    is_like_cause: bool,
    spots: SmallVec<[Spot; 5]>,
}

impl Recipe {
    #[inline]
    pub(super) fn message(&self) -> usize {
        self.message.into()
    }

    #[inline]
    pub(super) fn make(&self, rows: Rows<'_>) -> Option<Instance> {
        let cause = rows.recorded.get(usize::from(self.cause))?.as_ref()?;
        let mut form = if self.is_like_cause {
            Instance::new(self.message(), cause.system(), cause.values.clone())
        } else {
            let mut form = Instance::blank(self.message(), cause.system(), self.spots.len());
            for (slot, &spot) in form.slots().iter_mut().zip(self.spots.as_slice()) {
                slot.fill_from(rows.value(spot)?);
            }
            form
        };
        form.sequence = form_sequence(cause.sequence, self.rank);
        Some(form)
    }

    #[inline]
    pub(super) fn makes(&self, rows: Rows<'_>, form: &Instance) -> bool {
        let mut pairs = self.spots.iter().zip(form.values.iter());
        self.message() == form.message() && pairs.all(|(&it, value)| rows.value(it) == Some(value))
    }
}

impl Node {
    pub(super) fn root(plan: &Plan) -> Self {
        let parameters = plan.protocol.parameters.iter().enumerate();
        let names = parameters.filter(|(_, it)| it.member_of() == Some(plan.role));
        let own_names = names.map(|(parameter, _)| Spot {
            parameter: small(parameter),
            row: OWN_NAME,
            slot: 0,
        });
        Self {
            values: own_names.collect(),
            ..Self::default()
        }
    }

    /// Those at these positions, oldest first.
    #[inline]
    pub(super) fn forms(&self, mut positions: Bits) -> impl Iterator<Item = &Recipe> {
        std::iter::from_fn(move || {
            let position = positions.trailing_zeros() as usize;
            positions &= positions.wrapping_sub(1);
            self.forms.get(position)
        })
    }

    /// Its enabled forms, as an enactment outside the tree keeps them.
    pub(super) fn kept_forms(&self, rows: Rows<'_>) -> Option<Box<Forms>> {
        let mut kept = None::<Box<Forms>>;
        for form in self.forms(self.enabled).filter_map(|it| it.make(rows)) {
            kept.get_or_insert_default().add(form);
        }
        kept
    }

    /// Asks the rules what follows from the `last` instance of the view's enactment.
    pub(super) fn child(&self, view: View<'_>, last: &Instance) -> Option<Self> {
        let (plan, rows) = (view.plan, Rows::of(view.plan, view.home));
        let (mut added, mut removed) = (FormList::new(), FormList::new());
        let mut update = Update {
            view,
            instance: last,
            local: &mut self.kept_forms(rows),
            catalogue: &mut Catalogue::new(plan),
            added: &mut added,
            removed: &mut removed,
        };
        update.run();

        let (row, mut values) = (rows.recorded.len() - 1, self.values.clone());
        for spot in spots(plan, row, last) {
            let is_alike =
                |it: &Spot| it.parameter == spot.parameter && rows.value(*it) == rows.value(spot);
            if !plan.is_common[usize::from(spot.parameter)] && !values.iter().any(is_alike) {
                values.push(spot);
            }
        }
        if values.len().max(self.forms.len() + added.len()) > BITS {
            return None;
        }
        let (mut forms, mut enabled) = (self.forms.clone(), self.enabled);
        for (position, recipe) in forms.iter().enumerate() {
            if removed.iter().any(|it| recipe.makes(rows, it)) {
                enabled &= !(1 << position);
            }
        }
        for form in &added {
            let earlier = forms.iter().filter(|it| it.message() == form.message());
            let recipe = recipe(plan, rows, form, earlier.count())?;
            enabled |= 1 << forms.len();
            forms.push(recipe);
        }
        let (passed, _) = view.settle(view.home?.since(self.settled as usize));
        Some(Self {
            messages: forms.iter().fold(0, |bits, it| bits | 1 << it.message),
            values,
            forms,
            enabled,
            settled: self.settled + passed,
            ..Self::default()
        })
    }
}

fn spots(plan: &Plan, row: usize, instance: &Instance) -> impl Iterator<Item = Spot> {
    let carried = plan.schema(instance).carried().enumerate();
    carried.map(move |(slot, parameter)| Spot {
        parameter: small(parameter),
        row: small(row),
        slot: small(slot),
    })
}

/// For a form that the last row has enabled. Each value is spelled as in the latest row that has it.
fn recipe(plan: &Plan, rows: Rows<'_>, form: &Instance, rank: usize) -> Option<Recipe> {
    let latest_first = rows.recorded.iter().enumerate().rev();
    let latest_first = latest_first.filter_map(|(row, it)| Some((row, it.as_ref()?)));
    let find = |(parameter, value)| {
        let mut all = (latest_first.clone()).flat_map(|(row, it)| spots(plan, row, it));
        all.find(|it| usize::from(it.parameter) == parameter && rows.value(*it) == Some(value))
    };
    let spots: SmallVec<[Spot; 5]> =
        (form.pairs(&plan.protocol).map(find)).collect::<Option<_>>()?;
    let (row, cause) = latest_first.clone().next()?;
    let own = (0..cause.values.len()).map(|slot| (small(row), small(slot)));
    Some(Recipe {
        message: small(form.message()),
        cause: small(row),
        rank: small(rank),
        is_like_cause: spots.iter().map(|it| (it.row, it.slot)).eq(own),
        spots,
    })
}
