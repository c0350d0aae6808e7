//! The front end and the verifier, through the interface that every entry point uses.

mod commitments;
mod corpus;
mod diagnostics;
mod editor;
mod formatter;
mod key_warnings;
mod limits;
mod manual;
mod many;
mod records;
mod requirements;
mod resolution;
mod robustness;
mod spellings;
mod verifier;

use enact_compiler::internal::{Allow, Analysis, Protocol, Severity, Source, analyse};

/// The first text is `main.bspl`, and the others are imported.
fn sources(texts: &[&str]) -> Vec<Source> {
    let source = |(index, text): (usize, &&str)| Source {
        name: match index {
            0 => "main.bspl".to_owned(),
            _ => format!("import{index}.bspl"),
        },
        text: (*text).to_owned(),
    };
    texts.iter().enumerate().map(source).collect()
}

fn check(text: &str) -> Analysis {
    analyse(sources(&[text]), Allow::default())
}

fn rendered(analysis: &Analysis) -> String {
    let each = analysis.diagnostics.iter();
    each.map(|it| analysis.render(it, false)).collect()
}

fn codes(analysis: &Analysis) -> Vec<&'static str> {
    analysis.diagnostics.iter().map(|it| it.code).collect()
}

fn error_codes(analysis: &Analysis) -> Vec<&'static str> {
    let all = analysis.diagnostics.iter();
    let errors = all.filter(|it| it.severity == Severity::Error);
    errors.map(|it| it.code).collect()
}

/// The last protocol of a well-formed text.
fn protocol(text: &str) -> Protocol {
    let mut analysis = check(text);
    let last = analysis.protocols.pop();
    last.unwrap_or_else(|| panic!("{text}\n{}", rendered(&analysis)))
}

/// Each message in a plain spelling, with every key marked.
fn messages(protocol: &Protocol) -> Vec<String> {
    let lines = protocol.messages.iter().map(|message| {
        let recipients = protocol.recipient_names(message);
        let mentions = message.parameters.iter().map(|it| {
            let adornment = format!("{:?}", it.adornment).to_lowercase();
            let name = &protocol.parameters[it.parameter].name;
            format!("{adornment} {name}{}", if it.key { " key" } else { "" })
        });
        let mentions = mentions.collect::<Vec<_>>().join(", ");
        let (sender, name) = (protocol.sender_name(message), &message.name);
        format!("{sender} -> {}: {name}[{mentions}]", recipients.join(", "))
    });
    lines.collect()
}
