//! Pictures in Graphviz's language. Identifiers are numbers, so a name is only ever a label.

use super::flow::{AMBER, Flow, Kind, RED};
use super::sequence::{Arrow, NOTE_WIDTH, Row, Sequence};
use super::text::{visible, wrap_each};

const INK: &str = "#334155";
const FONT: &str = "fontname=\"Helvetica\", fontsize=11";

/// In points.
const LINE: usize = 13;
const MARGIN: usize = 16;

pub(super) fn flow(flow: &Flow) -> String {
    let mut out = vec![
        heading(&flow.title, "nodesep=0.3, ranksep=0.35"),
        format!("node [{FONT}, height=0.3]"),
        format!("edge [{FONT}, color=\"{INK}\", arrowsize=0.7]"),
    ];
    for (id, node) in flow.nodes.iter().enumerate() {
        let (shape, style) = match node.kind {
            Kind::Message { .. } => ("box", "filled,rounded"),
            Kind::Dead => ("box", "filled,rounded,dashed"),
            Kind::Given => ("ellipse", "filled"),
            Kind::Choice | Kind::Race => ("hexagon", "filled"),
            Kind::Commitment => ("note", "filled"),
        };
        let ((fill, outline), label) = (node.kind.colours(), label(&node.heading, &node.lines));
        out.push(format!(
            "n{id} [label={label}, shape={shape}, style=\"{style}\", fillcolor=\"{fill}\", color=\"{outline}\"]"
        ));
    }
    for edge in &flow.edges {
        let mut attributes = Vec::new();
        if !edge.label.is_empty() {
            let padded: Vec<_> = edge.label.iter().map(|line| format!(" {line} ")).collect();
            attributes.push(format!("label={}", label(&[], &padded)));
        }
        if edge.is_nil {
            attributes.push(format!(
                "style=dashed, arrowhead=tee, constraint=false, color=\"{AMBER}\", fontcolor=\"{AMBER}\""
            ));
        } else if flow.leads_to_commitment(edge) {
            attributes.push("style=dotted".to_owned());
        }
        out.push(format!(
            "n{} -> n{} [{}]",
            edge.from,
            edge.to,
            attributes.join(", ")
        ));
    }
    graph(&out)
}

/// Graphviz has no sequence diagrams, so every node is pinned to its place.
pub(super) fn sequence(sequence: &Sequence) -> String {
    let labels = (sequence.arrows.iter()).flat_map(|it| it.name.iter().chain(&it.details));
    let mut page = Page {
        out: vec![
            heading(
                &sequence.title,
                "layout=neato, inputscale=72, outputorder=edgesfirst",
            ),
            format!("node [{FONT}, shape=point, style=invis, width=0, height=0]"),
            format!("edge [color=\"{INK}\", arrowsize=0.7]"),
        ],
        column: (width(labels.chain(&sequence.roles)) + 2 * MARGIN).max(12 * MARGIN),
        y: MARGIN,
    };
    let mut starts = vec![0; sequence.arrows.len()];
    for row in sequence.rows() {
        match row {
            Row::Whole(at) => page.whole(&sequence.arrows[at]),
            Row::InTransit(at) => page.in_transit(&sequence.arrows[at]),
            Row::Leaves(at) => starts[at] = page.leave(&sequence.arrows[at]),
            Row::Arrives(at) => {
                let arrow = &sequence.arrows[at];
                page.y += 2 * MARGIN;
                let end = page.node(page.x(arrow.to), page.y, "");
                page.arrow(arrow, starts[at], end, "");
            }
        }
    }
    page.frame(sequence);
    graph(&page.out)
}

struct Page {
    out: Vec<String>,
    /// The distance between two roles.
    column: usize,
    /// How far down the last row is.
    y: usize,
}

impl Page {
    fn x(&self, role: usize) -> usize {
        role * self.column
    }

    /// The place `distance` from an arrow's sender towards its recipient.
    fn along(&self, arrow: &Arrow, distance: usize) -> usize {
        if arrow.to < arrow.from {
            self.x(arrow.from) - distance
        } else {
            self.x(arrow.from) + distance
        }
    }

    fn node(&mut self, x: usize, y: usize, attributes: &str) -> usize {
        let id = self.out.len();
        self.out
            .push(format!("n{id} [pos=\"{x},-{y}!\"{attributes}]"));
        id
    }

    fn arrow(&mut self, arrow: &Arrow, from: usize, to: usize, attributes: &str) {
        let colour = colour(arrow);
        self.out
            .push(format!("n{from} -> n{to} [color=\"{colour}\"{attributes}]"));
    }

    /// Begins a row with the arrow's label, and returns the node that it starts from.
    fn leave(&mut self, arrow: &Arrow) -> usize {
        let lines = arrow.name.iter().chain(&arrow.details);
        let height = lines.clone().count() * LINE;
        let x = self.along(arrow, usize::midpoint(width(lines), MARGIN));
        self.y += MARGIN + height;
        let (label, colour) = (label(&arrow.name, &arrow.details), colour(arrow));
        let text = format!(
            ", shape=plain, style=filled, fillcolor=\"#ffffffd0\", fontcolor=\"{colour}\", label={label}"
        );
        self.node(x, self.y - height / 2 - 4, &text);
        self.node(self.x(arrow.from), self.y, "")
    }

    fn whole(&mut self, arrow: &Arrow) {
        let mut start = self.leave(arrow);
        if arrow.from == arrow.to {
            for y in [self.y, self.y + MARGIN] {
                let corner = self.node(self.along(arrow, 2 * MARGIN), y, "");
                self.arrow(arrow, start, corner, ", dir=none");
                (start, self.y) = (corner, y);
            }
        }
        let end = self.node(self.x(arrow.to), self.y, "");
        self.arrow(arrow, start, end, "");
    }

    /// It stops short of its recipient.
    fn in_transit(&mut self, arrow: &Arrow) {
        let start = self.leave(arrow);
        let distance = self.x(arrow.from.abs_diff(arrow.to)) - 3 * MARGIN;
        let text = format!(
            ", shape=plain, style=solid, fontcolor=\"{}\", label=\" in transit \"",
            colour(arrow)
        );
        self.y += MARGIN;
        let end = self.node(self.along(arrow, distance), self.y, &text);
        self.arrow(arrow, start, end, ", style=dashed");
    }

    /// The roles with their lifelines, and the ending under them.
    fn frame(&mut self, sequence: &Sequence) {
        let boxed = |kind: Kind, label: String| {
            let (fill, outline) = kind.colours();
            format!(
                ", shape=box, style=filled, fillcolor=\"{fill}\", color=\"{outline}\", label={label}"
            )
        };
        self.y += 2 * MARGIN;
        for (sender, role) in sequence.roles.chunks(1).enumerate() {
            let top = self.node(
                self.x(sender),
                0,
                &boxed(Kind::Message { sender }, label(role, &[])),
            );
            let bottom = self.node(self.x(sender), self.y, "");
            self.out
                .push(format!("n{top} -> n{bottom} [dir=none, color=\"#94a3b8\"]"));
        }
        let kind = if sequence.is_fault {
            Kind::Race
        } else {
            Kind::Choice
        };
        let middle = self.x(sequence.roles.len().saturating_sub(1)) / 2;
        let ending = wrap_each(&sequence.ending, NOTE_WIDTH);
        let y = self.y + MARGIN + ending.len() * LINE / 2;
        self.node(middle, y, &boxed(kind, label(&[], &ending)));
    }
}

fn colour(arrow: &Arrow) -> &'static str {
    if arrow.is_at_fault { RED } else { INK }
}

/// A generous guess in points, since only Graphviz knows the font.
fn width<'a>(lines: impl Iterator<Item = &'a String>) -> usize {
    let character = |c| match c {
        'A'..='Z' | 'm' | 'w' | '#'..='&' | '<'..='@' => 10,
        ..'\u{2e80}' => 7,
        _ => 13,
    };
    (lines.map(|line| line.chars().map(character).sum()).max()).unwrap_or(0)
}

fn heading(title: &str, attributes: &str) -> String {
    let title = label(&[visible(title)], &[]);
    format!("graph [label={title}, labelloc=t, fontname=\"Helvetica\", pad=0.2, {attributes}]")
}

fn graph(statements: &[String]) -> String {
    format!("digraph {{\n  {}\n}}\n", statements.join("\n  "))
}

/// An HTML-like label: some lines in bold, and then the others.
fn label(bold: &[String], plain: &[String]) -> String {
    let bold = bold.iter().map(|line| format!("<b>{}</b>", escape(line)));
    let lines: Vec<_> = bold.chain(plain.iter().map(|line| escape(line))).collect();
    format!("<{}>", lines.join("<br/>"))
}

/// Even in an HTML-like label, a backslash begins a substitution such as `\N`.
fn escape(text: &str) -> String {
    let escapes = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("]", "&#93;"),
        ("\\", "\\\\"),
    ];
    (escapes.iter()).fold(text.to_owned(), |text, (special, escaped)| {
        text.replace(special, escaped)
    })
}
