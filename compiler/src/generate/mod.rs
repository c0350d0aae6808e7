//! Turns resolved protocols into Rust. `clients` does the same for Python and TypeScript.

mod checkers;
#[cfg(feature = "tools")]
mod clients;
mod commitments;
mod docs;
mod facts;
mod names;
mod options;
#[cfg(feature = "tools")]
mod plan;
mod print;
mod roles;
mod size;
#[cfg(feature = "tools")]
mod skeleton;
mod structs;
mod tables;
mod types;

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

#[cfg(feature = "tools")]
pub use self::clients::{ClientModule, Language, Launch};
use self::docs::docs;
use self::facts::Facts;
use self::names::Names;
pub use self::names::is_keyword;
pub use self::options::Options;
use self::options::two_levels_down;
pub use self::print::format;
#[cfg(feature = "tools")]
pub use self::skeleton::{Skeleton, skeletons};
use self::types::Homes;
use crate::limits;
use crate::model::{Adornment, Message, Protocol, Shape, Type};

/// Why no code was generated.
#[derive(Debug, thiserror::Error)]
pub enum GenerateError {
    #[error("a Rust type is given for `{name}`, but there is no such parameter{}", .nearest.as_ref().map_or(String::new(), |nearest| format!("; did you mean `{nearest}`?")))]
    UnknownParameter {
        name: String,
        nearest: Option<String>,
    },
    #[error("the code for `{protocol}` would take more than the limit of {} MiB to generate; give it fewer messages, roles or references, or shorter names", limits::MODULE_BYTES >> 20)]
    TooLarge { protocol: String },
}

/// A module for each protocol. Each is made only when it is taken, since together they can be large.
///
/// # Errors
///
/// If the options name a parameter that none of them has, or a module would be too large.
pub fn generate<'a>(
    protocols: &'a [Protocol],
    options: &'a Options,
) -> Result<impl Iterator<Item = TokenStream>, GenerateError> {
    let parameters = || {
        protocols
            .iter()
            .flat_map(|protocol| &protocol.parameters)
            .map(|parameter| parameter.name.as_str())
    };
    if let Some((name, _)) = options
        .types
        .iter()
        .find(|(name, _)| !parameters().any(|known| known == name))
    {
        let nearest = crate::diagnostic::wording::nearest(name, parameters()).map(str::to_owned);
        return Err(GenerateError::UnknownParameter {
            name: name.clone(),
            nearest,
        });
    }
    protocols.iter().try_for_each(refuse_too_large)?;
    let mut homes = Homes::new();
    let modules = protocols.iter().zip(Names::all(protocols));
    Ok(modules.map(move |(protocol, names)| {
        Module {
            protocol,
            names,
            facts: Facts::of(protocol),
            type_positions: types::positions(protocol),
            options,
        }
        .tokens(&mut homes)
    }))
}

fn refuse_too_large(protocol: &Protocol) -> Result<(), GenerateError> {
    if size::is_too_large(protocol) {
        let protocol = protocol.name.clone();
        return Err(GenerateError::TooLarge { protocol });
    }
    Ok(())
}

/// What every part of the generator needs. Each adds its methods in a file of its own.
struct Module<'a> {
    protocol: &'a Protocol,
    names: Names,
    facts: Facts,
    type_positions: HashMap<&'a str, usize>,
    options: &'a Options,
}

impl Module<'_> {
    fn tokens(&self, homes: &mut Homes) -> TokenStream {
        let name = &self.names.module;
        let fragment = if self.protocol.is_fragment() {
            " It is a fragment: enact it through a protocol that references it."
        } else {
            ""
        };
        let docs = docs(
            &self.protocol.docs,
            &format!("The protocol `{}`.{fragment}", self.protocol.name),
        );
        let runtime = self
            .options
            .runtime
            .clone()
            .unwrap_or_else(|| quote!(::enact));
        let (types, parts) = self.declared_types(homes);
        let (commitments, commitment_conversions) = self.commitment_types();
        let (markers, structs, traits, mapped) = (
            self.role_markers(),
            self.structs(),
            self.role_traits(),
            self.mapped_types(),
        );
        let (tables, conversions, dispatch, checkers) = (
            self.tables(),
            self.conversions(),
            self.dispatch(),
            self.checkers(),
        );
        quote! {
            #docs
            // The protocol's author chose the names, the comments and the sizes, and an agent
            // uses only some of the items.
            #[allow(
                dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals, private_interfaces,
                unreachable_pub, unused_imports, rustdoc::bare_urls, clippy::doc_markdown, clippy::doc_link_with_quotes,
                clippy::match_single_binding, clippy::question_mark, clippy::module_inception, clippy::pub_underscore_fields, clippy::struct_excessive_bools,
                clippy::struct_field_names, clippy::enum_variant_names, clippy::too_many_lines, clippy::type_complexity, clippy::many_single_char_names, clippy::similar_names, clippy::unreadable_literal, clippy::upper_case_acronyms, clippy::wildcard_imports
            )]
            pub mod #name {
                use #runtime as enact;

                #markers
                #types
                #structs
                #commitments
                #traits
                #mapped

                /// What the runtime and the compiler check against.
                mod rules {
                    use super::enact::__private::{self as rt, serde};
                    use super::enact;
                    use super::{form, msg, out, role};

                    #tables
                    #parts
                    #conversions
                    #commitment_conversions
                    #dispatch
                    #checkers
                }
            }
        }
    }

    fn mapped_type(&self, parameter: usize) -> Option<&syn::Type> {
        let name = &self.protocol.parameters[parameter].name;
        self.options
            .types
            .iter()
            .rev()
            .find(|(mapped, _)| mapped == name)
            .map(|(_, ty)| ty)
    }

    /// The user's types, named where the user's imports apply and the protocol's names do not.
    fn mapped_types(&self) -> TokenStream {
        let aliases: Vec<_> = (0..self.protocol.parameters.len())
            .filter_map(|parameter| {
                let (alias, ty) = (
                    format_ident!("TypeOf{}", self.names.facts[parameter]),
                    two_levels_down(self.mapped_type(parameter)?),
                );
                Some(quote!(pub type #alias = #ty;))
            })
            .collect();
        if aliases.is_empty() {
            return TokenStream::new();
        }
        quote! {
            mod mapped {
                use super::super::*;
                #(#aliases)*
            }
        }
    }

    /// A parameter's type, as it is written in a submodule.
    fn rust_type(&self, parameter: usize) -> TokenStream {
        if self.mapped_type(parameter).is_some() {
            let alias = format_ident!("TypeOf{}", self.names.facts[parameter]);
            return quote!(super::mapped::#alias);
        }
        let shape = self.protocol.parameters[parameter].shape.as_ref();
        self.shape_type(shape.unwrap_or(&Type::Json.into()))
    }

    /// What a field must be wrapped in to become a value, and the maker of its `Param`.
    fn conversion(&self, parameter: usize) -> (Option<TokenStream>, TokenStream) {
        match self.protocol.parameters[parameter].shape {
            _ if self.mapped_type(parameter).is_some() => {
                (Some(quote!(rt::Mapped)), quote!(mapped_param))
            }
            None | Some(Shape::Plain(_) | Shape::Member(_)) => (None, quote!(param)),
            Some(_) => (Some(quote!(rt::Shaped)), quote!(shaped_param)),
        }
    }

    fn wrapped(&self, parameter: usize, field: TokenStream) -> TokenStream {
        match self.conversion(parameter).0 {
            Some(wrapper) => quote!(#wrapper(#field)),
            None => field,
        }
    }

    fn messages(&self) -> impl Iterator<Item = (usize, &Message)> {
        self.protocol.messages.iter().enumerate()
    }
}

fn adorned(message: &Message, adornment: Adornment) -> Vec<usize> {
    message
        .adorned(adornment)
        .map(|mention| mention.parameter)
        .collect()
}

/// The `out` parameters that a sender gives. Its own name is supplied for it.
fn chosen(message: &Message) -> Vec<usize> {
    let mut outs = adorned(message, Adornment::Out);
    outs.retain(|&it| Some(it) != message.from);
    outs
}

/// The recipient that a message binds as a key, if there is just one.
fn chosen_member(message: &Message) -> Option<usize> {
    let is_chosen = |it: &usize| message.to.contains(it) && Some(*it) != message.from;
    let mut members = out_keys(message).filter(is_chosen);
    members.next().filter(|_| members.next().is_none())
}

fn out_keys(message: &Message) -> impl Iterator<Item = usize> {
    message
        .adorned(Adornment::Out)
        .filter(|mention| mention.key)
        .map(|mention| mention.parameter)
}

/// Nested pairs, balanced so that rustc's recursion stays shallow.
fn tree(leaves: &[TokenStream]) -> TokenStream {
    match leaves {
        [] => quote!(()),
        [only] => only.clone(),
        _ => {
            let (left, right) = leaves.split_at(leaves.len() / 2);
            let (left, right) = (tree(left), tree(right));
            quote!((#left, #right))
        }
    }
}

fn number(position: usize) -> proc_macro2::Literal {
    proc_macro2::Literal::usize_unsuffixed(position)
}
