//! Pictures in Mermaid's language. Identifiers are numbers, so a name is only ever a label.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::flow::{AMBER, Flow, Kind};
use super::sequence::{NOTE_WIDTH, Row, Sequence};
use super::text::{visible, wrap_each};

/// Mermaid's default `maxTextSize` and `maxEdges`.
pub(super) const MOST_TEXT: usize = 50_000;
pub(super) const MOST_EDGES: usize = 500;

/// Red, and faint enough for the text of a light or a dark theme.
const FAULT: &str = "rect rgba(220, 38, 38, 0.15)";

pub(super) fn flow(flow: &Flow) -> String {
    let label = |lines: &[String]| join(lines, "");
    // The labels are wrapped already, and Mermaid would wrap them again.
    let title = serde_json::Value::from(flow.title.as_str());
    let settings =
        format!("---\ntitle: {title}\nconfig: {{flowchart: {{wrappingWidth: 400}}}}\n---");
    let mut out = vec![format!("{settings}\nflowchart TB")];
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for (id, node) in flow.nodes.iter().enumerate() {
        let (open, close) = match node.kind {
            Kind::Message { .. } | Kind::Dead => ("(", ")"),
            Kind::Given => ("([", "])"),
            Kind::Choice | Kind::Race => ("{{", "}}"),
            Kind::Commitment => ("[[", "]]"),
        };
        let gap = if node.lines.is_empty() { "" } else { "<br>" };
        let (heading, lines) = (label(&node.heading), label(&node.lines));
        out.push(format!(
            "n{id}{open}\"<b>{heading}</b>{gap}{lines}\"{close}"
        ));
        kinds.entry(node.kind).or_default().push(format!("n{id}"));
    }
    let (depths, mut nils) = (flow.depths(), Vec::new());
    for (position, edge) in flow.edges.iter().enumerate() {
        let mut ends = [edge.from, edge.to];
        let link = if edge.is_nil {
            // Mermaid ranks by every edge, so one that ran upwards would upset the order.
            ends.sort_by_key(|&node| (depths[node], node));
            nils.push(position.to_string());
            "-.-"
        } else if flow.leads_to_commitment(edge) {
            "-.->"
        } else {
            "-->"
        };
        let text = match label(&edge.label) {
            text if text.is_empty() => text,
            text => format!("|\"{text}\"|"),
        };
        out.push(format!("n{} {link}{text} n{}", ends[0], ends[1]));
    }
    if !nils.is_empty() {
        out.push(format!(
            "linkStyle {} stroke:{AMBER},stroke-width:2px",
            nils.join(",")
        ));
    }
    for (class, (kind, nodes)) in kinds.into_iter().enumerate() {
        let (fill, stroke) = kind.colours();
        let dashes = if kind == Kind::Dead {
            ",stroke-dasharray:4"
        } else {
            ""
        };
        out.push(format!(
            "classDef c{class} fill:{fill},stroke:{stroke},color:#000{dashes}"
        ));
        out.push(format!("class {} c{class}", nodes.join(",")));
    }
    out.join("\n  ") + "\n"
}

pub(super) fn sequence(sequence: &Sequence) -> String {
    // Outside quotes, and with no Markdown, these mean nothing to a sequence diagram.
    const PLAIN: &str = "\"'()[]{}_@*+!?…•";
    let label = |lines: &[String]| join(lines, PLAIN);
    let title = escape(&visible(&sequence.title), PLAIN);
    let mut out = vec!["sequenceDiagram".to_owned(), format!("title {title}")];
    for (id, role) in sequence.roles.iter().enumerate() {
        out.push(format!("participant r{id} as {}", escape(role, "_")));
    }
    let mut push = |line: String, is_fault: bool| {
        if is_fault {
            out.extend([FAULT.to_owned(), format!("  {line}"), "end".to_owned()]);
        } else {
            out.push(line);
        }
    };
    for row in sequence.rows() {
        let (at, link, remark) = match row {
            Row::Whole(at) => (at, "->>", ""),
            Row::Leaves(at) => (at, "--)", " (arrives below)"),
            Row::InTransit(at) => (at, "--)", " (still in transit)"),
            Row::Arrives(at) => {
                let arrow = &sequence.arrows[at];
                let name = label(&arrow.name);
                push(format!("Note over r{}: {name} arrives", arrow.to), false);
                continue;
            }
        };
        let arrow = &sequence.arrows[at];
        let (from, to, name) = (arrow.from, arrow.to, label(&arrow.name));
        let gap = if arrow.details.is_empty() { "" } else { "<br>" };
        let details = label(&arrow.details);
        push(
            format!("r{from}{link}r{to}: {name}{remark}{gap}{details}"),
            arrow.is_at_fault,
        );
    }
    // A note over several roles does not grow to fit its text.
    let (span, width) = match sequence.roles.len() {
        0 | 1 => ("r0".to_owned(), NOTE_WIDTH),
        2 => ("r0,r1".to_owned(), NOTE_WIDTH / 2),
        roles => (format!("r0,r{}", roles - 1), NOTE_WIDTH),
    };
    let ending = label(&wrap_each(&sequence.ending, width));
    push(format!("Note over {span}: {ending}"), sequence.is_fault);
    out.join("\n  ") + "\n"
}

fn join(lines: &[String], plain: &str) -> String {
    let lines: Vec<_> = lines.iter().map(|line| escape(line, plain)).collect();
    lines.join("<br>")
}

/// Writes as an entity code whatever Mermaid, or the Markdown and HTML in its labels, might act on.
fn escape(text: &str, plain: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_in_word =
            before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let is_plain = match c {
            // A flowchart takes `direction TB` for a statement, even inside quotes.
            ' ' => !before.ends_with("direction"),
            '_' | '-' | '.' if is_in_word => true,
            ':' => after.starts_with(' '),
            ',' | '/' | '=' | '→' => true,
            _ => c.is_alphanumeric() || plain.contains(c),
        };
        if is_plain {
            escaped.push(c);
        } else {
            let _ = write!(escaped, "#{};", u32::from(c));
        }
    }
    escaped
}
