//! The options that both macros take.

use enact_compiler::internal::Options;
use proc_macro2::{Span, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Ident, LitStr, Token, braced, bracketed};

pub(crate) struct Arguments {
    pub(crate) options: Options,
    pub(crate) imports: Vec<LitStr>,
    /// Where each of the options' mapped parameters was named.
    type_spans: Vec<Span>,
}

impl Arguments {
    /// Reads the `$crate` that the runtime's macros put first.
    pub(crate) fn new(input: ParseStream<'_>) -> syn::Result<Self> {
        let runtime = Some(input.parse::<TokenTree>()?.into_token_stream());
        Ok(Self {
            options: Options {
                runtime,
                ..Options::default()
            },
            imports: Vec::new(),
            type_spans: Vec::new(),
        })
    }

    /// Reads `name = value` pairs, up to a semicolon or the end.
    pub(crate) fn parse_options(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        let at_end = || input.is_empty() || input.peek(Token![;]);
        while !at_end() {
            let option = Ident::parse_any(input)?;
            input.parse::<Token![=]>()?;
            match option.to_string().as_str() {
                "types" => self.parse_types(input)?,
                "derive" => self.options.derives.extend(list(input, syn::Path::parse)?),
                "import" => self.imports.extend(list(input, <LitStr as Parse>::parse)?),
                "allow" => {
                    for (failure, span) in list(input, name)? {
                        self.options
                            .allow
                            .insert(&failure)
                            .map_err(|error| syn::Error::new(span, error))?;
                    }
                }
                _ => {
                    return Err(syn::Error::new(
                        option.span(),
                        "unknown option: expected `types`, `derive`, `import` or `allow`",
                    ));
                }
            }
            if !at_end() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(())
    }

    fn parse_types(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        let pairs;
        braced!(pairs in input);
        let pair = |input: ParseStream<'_>| {
            Ok((name(input)?, input.parse::<Token![:]>()?, input.parse()?))
        };
        for ((parameter, span), _, ty) in pairs.parse_terminated(pair, Token![,])? {
            self.options.types.push((parameter, ty));
            self.type_spans.push(span);
        }
        Ok(())
    }

    pub(crate) fn span_of_type(&self, parameter: &str) -> Span {
        let mut types = self.options.types.iter().zip(&self.type_spans);
        types
            .find(|((name, _), _)| name == parameter)
            .map_or_else(Span::call_site, |(_, span)| *span)
    }
}

fn list<T>(
    input: ParseStream<'_>,
    item: fn(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<impl Iterator<Item = T> + use<T>> {
    let items;
    bracketed!(items in input);
    Ok(items.parse_terminated(item, Token![,])?.into_iter())
}

/// Words joined by dashes, or any name in quotes.
fn name(input: ParseStream<'_>) -> syn::Result<(String, Span)> {
    if input.peek(LitStr) {
        let quoted: LitStr = input.parse()?;
        return Ok((quoted.value(), quoted.span()));
    }
    let first = Ident::parse_any(input)?;
    let mut name = first.unraw().to_string();
    while input.parse::<Option<Token![-]>>()?.is_some() {
        name = format!("{name}-{}", Ident::parse_any(input)?.unraw());
    }
    Ok((name, first.span()))
}
