//! The answers to an editor's questions.

use std::collections::BTreeSet;

use enact_compiler::internal::{
    Completion, Entry, Index, Offer, Sort, Span, Symbol, format_source,
};
use lsp_server::ErrorCode;
use lsp_types::request::{self as ask, Request};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionParams, DocumentFormattingParams, DocumentSymbol,
    DocumentSymbolParams, ReferenceParams, RenameParams, SymbolKind, TextEdit,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::document::Document;
use super::fixes;
use super::named::Named;
use super::workspace::Workspace;

pub(super) struct Refusal(pub(super) ErrorCode, pub(super) String);

pub(super) fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true},
        "completionProvider": {"triggerCharacters": ["[", "("]},
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    })
}

pub(super) fn answer(
    workspace: &mut Workspace,
    method: &str,
    params: Value,
) -> Result<Value, Refusal> {
    // Not every editor tells of changes on disk, and an edit to an older text would do harm.
    if [ask::References::METHOD, ask::Rename::METHOD].contains(&method) {
        workspace.forget_saved();
    }
    let workspace = &*workspace;
    let named = |place| Named::at(workspace, &place);
    match method {
        ask::CodeActionRequest::METHOD => reply(params, |it| fixes::offered(workspace, &it)),
        ask::Completion::METHOD => reply(params, |it| completion(workspace, &it)),
        ask::DocumentHighlightRequest::METHOD => reply(params, |it| Some(named(it)?.highlights())),
        ask::DocumentSymbolRequest::METHOD => reply(params, |it| symbols(workspace, &it)),
        ask::Formatting::METHOD => reply(params, |it| formatting(workspace, &it)),
        ask::GotoDefinition::METHOD => reply(params, |it| named(it)?.definition()),
        ask::HoverRequest::METHOD => reply(params, |it| named(it)?.hover()),
        ask::PrepareRenameRequest::METHOD => reply(params, |it| Some(named(it)?.placeholder())),
        ask::References::METHOD => reply(params, |it: ReferenceParams| {
            Some(named(it.text_document_position)?.references(it.context.include_declaration))
        }),
        ask::Rename::METHOD => {
            let params: RenameParams = read(params)?;
            let named =
                named(params.text_document_position).ok_or("there is no name here".to_owned());
            let edit = named.and_then(|it| it.rename(&params.new_name));
            edit.map(|it| json!(it))
                .map_err(|why| Refusal(ErrorCode::RequestFailed, why))
        }
        _ => Err(Refusal(
            ErrorCode::MethodNotFound,
            format!("`{method}` is not supported"),
        )),
    }
}

fn read<P: DeserializeOwned>(params: Value) -> Result<P, Refusal> {
    serde_json::from_value(params).map_err(|it| Refusal(ErrorCode::InvalidParams, it.to_string()))
}

fn reply<P: DeserializeOwned, R: Serialize>(
    params: Value,
    answer: impl FnOnce(P) -> Option<R>,
) -> Result<Value, Refusal> {
    Ok(json!(answer(read(params)?)))
}

fn completion(workspace: &Workspace, params: &CompletionParams) -> Option<Vec<CompletionItem>> {
    let place = &params.text_document_position;
    let document = workspace.find(&place.text_document.uri)?;
    let mut found = workspace
        .sources(&document)
        .index()
        .complete(document.offset(place.position));
    let mut others = BTreeSet::<&Symbol>::new();
    if found.starts_statement || found.takes_type {
        others.extend(workspace.all().flat_map(|it| &it.links.defined));
    }
    let sort = if found.takes_type {
        Sort::Type
    } else {
        Sort::Protocol
    };
    others.retain(|&symbol| {
        symbol.sort == sort
            && !document.links.defined.contains(symbol)
            && found.choices.iter().all(|it| it.text != symbol.name)
    });
    (found.choices).extend(others.into_iter().map(|it| Completion {
        text: it.name.clone(),
        offer: Offer::Name(sort),
    }));
    let range = document.range(found.typed);
    let items = found
        .choices
        .into_iter()
        .enumerate()
        .map(|(rank, choice)| CompletionItem {
            kind: Some(match choice.offer {
                Offer::Name(Sort::Protocol) => CompletionItemKind::MODULE,
                Offer::Name(Sort::Role) => CompletionItemKind::CLASS,
                Offer::Name(Sort::Parameter | Sort::Field | Sort::Variant) => {
                    CompletionItemKind::FIELD
                }
                Offer::Name(Sort::Message) => CompletionItemKind::EVENT,
                Offer::Name(Sort::Commitment) => CompletionItemKind::INTERFACE,
                Offer::Keyword => CompletionItemKind::KEYWORD,
                Offer::Type | Offer::Name(Sort::Type) => CompletionItemKind::STRUCT,
            }),
            sort_text: Some(format!("{rank:06}")),
            // An editor's idea of a word may end at `-` or `@`.
            text_edit: Some(TextEdit::new(range, choice.text.clone()).into()),
            label: choice.text,
            ..CompletionItem::default()
        });
    Some(items.collect())
}

fn symbols(workspace: &Workspace, params: &DocumentSymbolParams) -> Option<Vec<DocumentSymbol>> {
    let document = workspace.find(&params.text_document.uri)?;
    let outline = Index::new(document.source.clone(), Vec::new()).outline();
    Some(
        outline
            .into_iter()
            .map(|it| symbol(&document, it))
            .collect(),
    )
}

#[expect(deprecated, reason = "the struct cannot be made without the field")]
fn symbol(document: &Document, entry: Entry) -> DocumentSymbol {
    let is_enum = entry.children.iter().any(|it| it.sort == Sort::Variant);
    DocumentSymbol {
        name: entry.name,
        detail: Some(entry.detail).filter(|it| !it.is_empty()),
        kind: match entry.sort {
            Sort::Protocol => SymbolKind::MODULE,
            Sort::Role => SymbolKind::CLASS,
            Sort::Parameter | Sort::Field => SymbolKind::FIELD,
            Sort::Type if is_enum => SymbolKind::ENUM,
            Sort::Type => SymbolKind::STRUCT,
            Sort::Variant => SymbolKind::ENUM_MEMBER,
            Sort::Message => SymbolKind::EVENT,
            Sort::Commitment => SymbolKind::INTERFACE,
        },
        tags: None,
        deprecated: None,
        range: document.range(entry.span),
        selection_range: document.range(entry.name_span),
        children: Some(
            entry
                .children
                .into_iter()
                .map(|it| symbol(document, it))
                .collect(),
        ),
    }
}

/// A text with syntax errors gets no edit and no complaint: its diagnostics are showing.
fn formatting(workspace: &Workspace, params: &DocumentFormattingParams) -> Option<Vec<TextEdit>> {
    let document = workspace.find(&params.text_document.uri)?;
    let (old, new) = (&document.source.text, format_source(&document.source).ok()?);
    let whole = document.range(Span {
        file: 0,
        start: 0,
        end: old.len(),
    });
    Some(Vec::from_iter(
        (new != *old).then(|| TextEdit::new(whole, new)),
    ))
}
