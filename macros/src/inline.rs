//! Rebuilds the text of an inline protocol from Rust's tokens, each at its own line and column.

use enact_compiler::internal::Source;
use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};
use syn::{LitStr, Meta};

pub(crate) struct Text {
    pub(crate) source: Source,
    /// Where each token starts in the text.
    tokens: Vec<(usize, Span)>,
    /// The line and column at the end of the text, counted from 1.
    cursor: (usize, usize),
    /// Whether the next token must touch the last, as the two halves of `->` do.
    joined: bool,
}

impl Text {
    /// Takes the protocol as bare tokens, or as one string for spellings that Rust cannot read.
    pub(crate) fn new(tokens: TokenStream) -> Self {
        let first = tokens
            .clone()
            .into_iter()
            .next()
            .map_or_else(Span::call_site, |token| token.span());
        let source = Source {
            name: first.unwrap().file(),
            text: String::new(),
        };
        let mut text = Self {
            source,
            tokens: Vec::new(),
            cursor: (1, 1),
            joined: false,
        };
        match syn::parse2::<LitStr>(tokens.clone()) {
            Ok(string) => text.push(&string.value(), string.span()),
            Err(_) => text.push_all(tokens),
        }
        text
    }

    pub(crate) fn span_at(&self, offset: usize) -> Span {
        let after = self.tokens.partition_point(|(start, _)| *start <= offset);
        self.tokens
            .get(after.saturating_sub(1))
            .map_or_else(Span::call_site, |(_, span)| *span)
    }

    fn push_all(&mut self, tokens: TokenStream) {
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            match &token {
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Parenthesis => ("(", ")"),
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::None => ("", ""),
                    };
                    self.push(open, group.span_open());
                    self.push_all(group.stream());
                    self.push(close, group.span_close());
                }
                TokenTree::Punct(punct)
                    if punct.as_char() == '#' && tokens.peek().and_then(doc_comment).is_some() =>
                {
                    let comment = tokens
                        .next()
                        .as_ref()
                        .and_then(doc_comment)
                        .unwrap_or_default();
                    self.push(
                        &format!("///{}\n", comment.replace('\n', "\n///")),
                        punct.span(),
                    );
                }
                TokenTree::Punct(punct) => {
                    self.push(&punct.to_string(), punct.span());
                    self.joined = punct.spacing() == Spacing::Joint;
                }
                TokenTree::Ident(_) | TokenTree::Literal(_) => {
                    self.push(&token.to_string(), token.span());
                }
            }
        }
    }

    fn push(&mut self, token: &str, span: Span) {
        let (text, place) = (
            &mut self.source.text,
            (span.unwrap().line(), span.unwrap().column()),
        );
        if place.0 > self.cursor.0 {
            text.push_str(&"\n".repeat(place.0 - self.cursor.0));
            self.cursor = (place.0, 1);
        }
        // Tokens that another macro made, or that an editor passes, may have no useful place.
        let gap = if place >= self.cursor {
            place.1 - self.cursor.1
        } else {
            usize::from(!self.joined)
        };
        text.push_str(&" ".repeat(gap));
        self.tokens.push((text.len(), span));
        text.push_str(token);
        self.cursor = match token.rsplit_once('\n') {
            Some((_, last)) => (
                self.cursor.0 + token.matches('\n').count(),
                last.chars().count() + 1,
            ),
            None => (self.cursor.0, self.cursor.1 + gap + token.chars().count()),
        };
        self.joined = false;
    }
}

/// The text of `[doc = "…"]`, which is how a `///` comment reaches a macro.
fn doc_comment(token: &TokenTree) -> Option<String> {
    let TokenTree::Group(group) = token else {
        return None;
    };
    let Ok(Meta::NameValue(pair)) = syn::parse2(group.stream()) else {
        return None;
    };
    let text: LitStr = syn::parse2(quote::ToTokens::into_token_stream(pair.value)).ok()?;
    pair.path.is_ident("doc").then(|| text.value())
}
