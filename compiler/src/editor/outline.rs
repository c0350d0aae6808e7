//! A source's protocols, records and enums, and what each declares.

use super::{Index, Sort};
use crate::source::Span;
use crate::syntax::tree::{Declaration, Name, Protocol, Statement};

#[derive(Debug)]
pub struct Entry {
    pub sort: Sort,
    pub name: String,
    /// A few words to show beside the name; it may be empty.
    pub detail: String,
    pub name_span: Span,
    pub span: Span,
    pub children: Vec<Entry>,
}

impl Index {
    #[must_use]
    pub fn outline(&self) -> Vec<Entry> {
        let each = self.own().iter().map(|protocol| Entry {
            children: children(protocol),
            ..entry(Sort::Protocol, &protocol.name, protocol.span(), "")
        });
        let mut all: Vec<_> = each
            .chain(self.trees[0].types.iter().map(declaration))
            .collect();
        all.sort_by_key(|it| it.span);
        all
    }
}

fn entry(sort: Sort, name: &Name, span: Span, detail: &str) -> Entry {
    Entry {
        sort,
        name: name.text.clone(),
        detail: detail.to_owned(),
        name_span: name.span,
        span,
        children: Vec::new(),
    }
}

fn declaration(declared: &Declaration) -> Entry {
    let members = declared.members.iter().map(|member| match &member.ty {
        Some(ty) => {
            let mark = if member.optional { "?" } else { "" };
            entry(
                Sort::Field,
                &member.name,
                member.span,
                &format!("{ty}{mark}"),
            )
        }
        None => entry(Sort::Variant, &member.name, member.span, ""),
    });
    Entry {
        children: members.collect(),
        ..entry(
            Sort::Type,
            &declared.name,
            declared.span(),
            declared.keyword(),
        )
    }
}

fn children(protocol: &Protocol) -> Vec<Entry> {
    let mut all = Vec::new();
    for statement in &protocol.statements {
        match statement {
            Statement::Roles(list) => {
                all.extend(list.items.iter().map(|it| {
                    let detail = if it.many { "many role" } else { "role" };
                    entry(Sort::Role, &it.name, it.span, detail)
                }));
            }
            Statement::Parameters(list) | Statement::Private(list) => {
                let is_private = matches!(statement, Statement::Private(_));
                let detail = if is_private { "private" } else { "public" };
                let items = list.items.iter();
                all.extend(items.map(|it| entry(Sort::Parameter, &it.name, it.span, detail)));
            }
            Statement::Message(message) => {
                let recipients: Vec<_> = message.recipients.iter().map(Name::to_string).collect();
                let route = format!("{} -> {}", message.sender, recipients.join(", "));
                all.push(entry(Sort::Message, &message.name, message.span, &route));
            }
            Statement::Reference(it) => {
                all.push(entry(Sort::Protocol, &it.protocol, it.span, "reference"));
            }
            Statement::Commitment(it) => {
                let parties = format!("{} to {}", it.debtor, it.creditor);
                all.push(entry(Sort::Commitment, &it.name, it.span, &parties));
            }
            Statement::Requirement(_) | Statement::BrokenDeclaration | Statement::BrokenStep => {}
        }
    }
    all
}
