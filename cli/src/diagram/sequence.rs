//! What a sequence diagram shows: roles, and messages that leave and arrive in some order.

use std::collections::HashMap;

use super::text::{wrap, wrap_each};

const LABEL_WIDTH: usize = 48;
pub(super) const NOTE_WIDTH: usize = 60;

pub(super) struct Sequence {
    pub(super) title: String,
    pub(super) roles: Vec<String>,
    pub(super) arrows: Vec<Arrow>,
    pub(super) steps: Vec<Step>,
    /// How it ends, in lines that are not yet wrapped.
    pub(super) ending: Vec<String>,
    pub(super) is_fault: bool,
}

/// The roles and members that arrows go between, numbered as they are met.
#[derive(Default)]
pub(super) struct Lifelines(HashMap<(usize, String), usize>);

impl Lifelines {
    /// `title` tells a member from the others in its role.
    pub(super) fn of(&mut self, role: usize, title: String) -> usize {
        let next = self.0.len();
        *self.0.entry((role, title)).or_insert(next)
    }
}

/// A message, on its way to one of its recipients.
pub(super) struct Arrow {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) name: Vec<String>,
    pub(super) details: Vec<String>,
    pub(super) is_at_fault: bool,
}

/// Each names an arrow by its position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Leaves(usize),
    Arrives(usize),
}

/// A line of the picture.
#[derive(Clone, Copy)]
pub(super) enum Row {
    /// An arrow that leaves and arrives with nothing between that its recipient sees.
    Whole(usize),
    /// An arrow that leaves, and has a later row to arrive in.
    Leaves(usize),
    Arrives(usize),
    InTransit(usize),
}

impl Arrow {
    pub(super) fn new(message: &str, [from, to]: [usize; 2], details: &[String]) -> Self {
        Self {
            from,
            to,
            name: wrap(message, LABEL_WIDTH),
            details: wrap_each(details, LABEL_WIDTH),
            is_at_fault: false,
        }
    }
}

impl Sequence {
    /// Roles that no arrow touches are left out, unless there is no arrow.
    pub(super) fn new(
        title: String,
        all_roles: Vec<String>,
        lifelines: Lifelines,
        mut arrows: Vec<Arrow>,
        steps: Vec<Step>,
        ending: Vec<String>,
    ) -> Self {
        let mut shown: Vec<_> = lifelines.0.into_iter().collect();
        shown.sort_unstable_by_key(|&((role, _), number)| (role, number));
        let mut columns = vec![0; shown.len()];
        for (column, &(_, number)) in shown.iter().enumerate() {
            columns[number] = column;
        }
        for arrow in &mut arrows {
            (arrow.from, arrow.to) = (columns[arrow.from], columns[arrow.to]);
        }
        let roles = if arrows.is_empty() {
            all_roles
        } else {
            shown.into_iter().map(|((_, title), _)| title).collect()
        };
        Self {
            title,
            roles,
            arrows,
            steps,
            ending,
            is_fault: false,
        }
    }

    /// The steps as rows, which keep the order in which each role sees them.
    pub(super) fn rows(&self) -> Vec<Row> {
        let role = |step: Step| match step {
            Step::Leaves(arrow) => self.arrows[arrow].from,
            Step::Arrives(arrow) => self.arrows[arrow].to,
        };
        let mut is_whole = vec![false; self.arrows.len()];
        let mut rows = Vec::new();
        for (at, &step) in self.steps.iter().enumerate() {
            match step {
                Step::Leaves(arrow) => {
                    let (Arrow { from, to, .. }, later) =
                        (&self.arrows[arrow], &self.steps[at + 1..]);
                    let is_drawn = |it| matches!(it, Step::Arrives(it) if is_whole[it]);
                    let next_seen = later.iter().find(|&&it| role(it) == *to && !is_drawn(it));
                    // What a role sends to itself is in its history at once.
                    is_whole[arrow] = from == to || next_seen == Some(&Step::Arrives(arrow));
                    rows.push(if is_whole[arrow] {
                        Row::Whole(arrow)
                    } else if later.contains(&Step::Arrives(arrow)) {
                        Row::Leaves(arrow)
                    } else {
                        Row::InTransit(arrow)
                    });
                }
                Step::Arrives(arrow) if is_whole[arrow] => {}
                Step::Arrives(arrow) => rows.push(Row::Arrives(arrow)),
            }
        }
        rows
    }
}
