//! `enact describe`: a file's protocols as JSON, for programs in other languages.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use enact::__private::described;
use enact::Json;
use enact_compiler::internal::{
    Adornment, Message, Protocol, Visibility, lower, resolve, spell_type,
};
use miette::IntoDiagnostic;
use serde::Serialize;

use crate::output;
use crate::protocols::{self, Imports};

/// Print the protocols as JSON: roles, messages, commitments, comments, and a JSON Schema for each parameter
#[derive(clap::Args)]
#[command(after_help = "Example:\n  enact describe tender.bspl | jq '.protocols[0].parameters'")]
pub(crate) struct Args {
    /// The .bspl file, or - for standard input. It is not verified
    file: PathBuf,
    #[command(flatten)]
    imports: Imports,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let analysis = protocols::read(&args.file, &args.imports, resolve)?;
    let protocols = analysis.protocols.iter().map(ProtocolJson::new).collect();
    let text = serde_json::to_string_pretty(&FileJson { protocols }).into_diagnostic()?;
    output::lines(text.lines())?;
    Ok(ExitCode::SUCCESS)
}

#[derive(Serialize)]
struct FileJson<'a> {
    protocols: Vec<ProtocolJson<'a>>,
}

#[derive(Serialize)]
struct ProtocolJson<'a> {
    name: &'a str,
    comment: Option<String>,
    fragment: bool,
    roles: Vec<RoleJson<'a>>,
    parameters: Vec<ParameterJson<'a>>,
    messages: Vec<MessageJson<'a>>,
    requirements: Vec<&'a str>,
    commitments: Vec<CommitmentJson<'a>>,
}

#[derive(Serialize)]
struct RoleJson<'a> {
    name: &'a str,
    comment: Option<String>,
    many: bool,
}

#[derive(Serialize)]
struct ParameterJson<'a> {
    name: &'a str,
    comment: Option<String>,
    visibility: &'static str,
    r#type: String,
    schema: Json,
}

#[derive(Serialize)]
struct MessageJson<'a> {
    name: &'a str,
    comment: Option<String>,
    sender: PartyJson<'a>,
    recipients: Vec<PartyJson<'a>>,
    parameters: Vec<MentionJson<'a>>,
}

#[derive(Serialize)]
struct CommitmentJson<'a> {
    name: &'a str,
    comment: Option<String>,
    debtor: PartyJson<'a>,
    creditor: PartyJson<'a>,
    keys: Vec<&'a str>,
    create: String,
    detach: Option<String>,
    discharge: String,
}

#[derive(Serialize)]
struct PartyJson<'a> {
    role: &'a str,
    /// The one that names the member, for a `many` role.
    parameter: Option<&'a str>,
}

#[derive(Serialize)]
struct MentionJson<'a> {
    name: &'a str,
    adornment: &'static str,
    key: bool,
}

fn comment(lines: &[String]) -> Option<String> {
    (!lines.is_empty()).then(|| lines.join("\n"))
}

impl<'a> ProtocolJson<'a> {
    fn new(protocol: &'a Protocol) -> Self {
        let roles = protocol.roles.iter().map(|role| RoleJson {
            name: &role.name,
            comment: comment(&role.docs),
            many: role.many,
        });
        let messages = protocol.messages.iter();
        Self {
            name: &protocol.name,
            comment: comment(&protocol.docs),
            fragment: protocol.is_fragment(),
            roles: roles.collect(),
            parameters: parameters(protocol),
            messages: messages.map(|it| MessageJson::new(protocol, it)).collect(),
            requirements: protocol.requirements.iter().map(|it| &*it.text).collect(),
            commitments: commitments(protocol),
        }
    }
}

fn commitments(protocol: &Protocol) -> Vec<CommitmentJson<'_>> {
    let schema = lower(protocol);
    let name = |parameter: usize| protocol.parameters[parameter].name.as_str();
    let each = protocol.commitments.iter().map(|commitment| {
        let it = &commitment.table;
        let [debtor, creditor] = [it.debtor, it.creditor].map(|party| PartyJson {
            role: &protocol.roles[party.role].name,
            parameter: party.member.map(name),
        });
        CommitmentJson {
            name: &it.name,
            comment: comment(&it.docs),
            debtor,
            creditor,
            keys: it.keys.iter().copied().map(name).collect(),
            create: it.create.spell(&schema),
            detach: it.detach.as_ref().map(|it| it.spell(&schema)),
            discharge: it.discharge.spell(&schema),
        }
    });
    each.collect()
}

fn parameters(protocol: &Protocol) -> Vec<ParameterJson<'_>> {
    let types: HashMap<_, _> = protocol.types.iter().map(|it| (&*it.name, it)).collect();
    let comments = |name: &str, member: Option<usize>| {
        let declared = types.get(name)?;
        comment(member.map_or(Some(&declared.docs), |it| declared.member_docs.get(it))?)
    };
    let parameters = protocol.parameters.iter().zip(lower(protocol).parameters);
    let parameters = parameters.map(|(parameter, lowered)| ParameterJson {
        name: &parameter.name,
        comment: comment(&parameter.docs),
        visibility: match parameter.visibility {
            Visibility::In => "in",
            Visibility::Out => "out",
            Visibility::Optional => "optional",
            Visibility::Private => "private",
        },
        r#type: spell_type(&lowered.shape, &protocol.roles),
        schema: described(lowered.json_schema(&comments), comment(&parameter.docs)),
    });
    parameters.collect()
}

impl<'a> MessageJson<'a> {
    fn new(protocol: &'a Protocol, message: &'a Message) -> Self {
        let name = |parameter: usize| protocol.parameters[parameter].name.as_str();
        let party = |(role, parameter): (usize, Option<usize>)| PartyJson {
            role: &protocol.roles[role].name,
            parameter: parameter.map(name),
        };
        let parameters = message.parameters.iter().map(|it| MentionJson {
            name: name(it.parameter),
            adornment: match it.adornment {
                Adornment::In => "in",
                Adornment::Out => "out",
                Adornment::Nil => "nil",
            },
            key: it.key,
        });
        Self {
            name: &message.name,
            comment: comment(&message.docs),
            sender: party((message.sender, message.from)),
            recipients: protocol.addressees(message).map(party).collect(),
            parameters: parameters.collect(),
        }
    }
}
