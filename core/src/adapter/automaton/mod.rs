//! Remembers what the rules have said of one enactment, for the next that is like it.
//!
//! The rules ask of two values only whether they are equal. So enactments whose messages came in the
//! same order, with equal values in the same places, allow the same steps and have the same forms.
//! They share a *node*. The nodes make a tree, which grows as new cases are met. An enactment that
//! outgrows the tree leaves it, and the rules then judge each of its steps.

mod node;
mod steps;

use self::node::{Edge, Node, Rows};
use super::instance::{Instance, Probe};
use super::plan::{Layout, Link, Plan};
use super::view::View;

/// Positions of messages, or of a node's values or forms.
pub(super) type Bits = u64;

const BITS: usize = Bits::BITS as usize;
/// A node takes about this many bytes, and 4 KB at the very most.
const NODE_BYTES: usize = 256;
const MOST_NODES: usize = 1024;
const MOST_EDGES: usize = 32;
const MOST_ROWS: usize = 32;

/// The default is the root, where an enactment is before it begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct NodeId(u16);

impl NodeId {
    /// Where an enactment is once it has left the tree.
    const OUTSIDE: Self = Self(u16::MAX);
}

/// It has no nodes if the protocol is large, or if a rule may look beyond one enactment.
#[derive(Debug, Default)]
pub(super) struct Automaton {
    nodes: Vec<Node>,
    most_nodes: usize,
    /// By message, and by parameter. One that is not carried has a slot past the end.
    slots: Vec<[u8; BITS]>,
    /// From values for the common keys to each message that the role sees.
    members: Vec<Link>,
    /// Whether those are all the keys there are, so that an enactment is its instances' context.
    pub(super) is_flat: bool,
}

impl Automaton {
    pub(super) fn new(plan: &Plan, room: usize) -> Self {
        let (messages, parameters) = (&plan.protocol.messages, &plan.protocol.parameters);
        let most_nodes = MOST_NODES.min(room / NODE_BYTES);
        if most_nodes == 0 || messages.len().max(parameters.len()) > BITS || !plan.is_confined() {
            return Self::default();
        }
        let (keys, visible) = (&plan.common_keys, plan.census.visible.iter());
        let layout = Layout::new(keys.iter().copied(), keys.len(), keys.clone());
        let slots = |it: &Layout| std::array::from_fn(|at| it.slot(at).map_or(u8::MAX, small));
        Self {
            nodes: vec![Node::root(plan)],
            most_nodes,
            slots: plan.layouts.iter().map(|it| slots(it)).collect(),
            is_flat: (visible.clone()).all(|&it| messages[it].keys.len() == keys.len()),
            members: (visible.map(|&it| plan.link(&layout, it, keys.clone()))).collect(),
        }
    }

    #[inline]
    fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(usize::from(id.0))
    }

    /// Which of a node's values the instance has too.
    #[inline]
    fn likeness(&self, node: &Node, rows: Rows<'_>, instance: &Instance) -> Bits {
        let (slots, mut likeness) = (&self.slots[instance.message()], 0);
        for spot in &node.values {
            let slot = slots[usize::from(spot.parameter) % BITS];
            if let Some(value) = instance.values.get(usize::from(slot)) {
                likeness = likeness << 1 | Bits::from(rows.value(*spot) == Some(value));
            }
        }
        likeness
    }

    /// Where an instance leads, if one like it has been recorded there before.
    #[inline]
    fn next(&self, node: &Node, rows: Rows<'_>, instance: &Instance) -> Option<(NodeId, &Node)> {
        let sought = (self.likeness(node, rows, instance), instance.message());
        let mut edges = node.edges.iter();
        let edge = edges.find(|it| (it.likeness, usize::from(it.message)) == sought)?;
        Some((edge.to, self.node(edge.to)?))
    }

    /// Adds the node that the last instance of the view's enactment leads to, if there is room.
    #[cold]
    fn grow(&mut self, from: NodeId, view: View<'_>) -> Option<NodeId> {
        let (parent, rows) = (self.node(from)?, Rows::of(view.plan, view.home));
        let last = rows.recorded.last()?.as_ref()?;
        if self.nodes.len() >= self.most_nodes
            || parent.edges.len() >= MOST_EDGES
            || rows.recorded.len() > MOST_ROWS
        {
            return None;
        }
        let edge = Edge {
            likeness: self.likeness(parent, rows, last),
            message: small(last.message()),
            to: NodeId(self.nodes.len().try_into().ok()?),
        };
        let (child, to) = (parent.child(view, last)?, edge.to);
        self.nodes.push(child);
        self.nodes[usize::from(from.0)].edges.push(edge);
        Some(to)
    }

    /// The instances in view that have these values for the common keys.
    pub(super) fn members<'h>(
        &'h self,
        view: View<'h>,
        keys: Probe<'h>,
    ) -> impl Iterator<Item = &'h Instance> {
        (self.members.iter()).filter_map(move |link| view.first(link, &keys))
    }
}

/// Every position here is under [`BITS`].
fn small(position: usize) -> u8 {
    u8::try_from(position).unwrap_or(u8::MAX)
}
