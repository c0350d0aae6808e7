//! The `msg`, `form`, `out` and `param` modules, and the conversions of their types.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::docs::{declaration, docs};
use super::options::two_levels_down;
use super::{Module, adorned, chosen, chosen_member, number, out_keys, tree};
use crate::model::{Adornment, Message};

impl Module<'_> {
    pub(super) fn structs(&self) -> TokenStream {
        let carried =
            |message: &Message| message.carried().map(|mention| mention.parameter).collect();
        let messages = self.struct_module(true, carried);
        let forms = self.struct_module(false, |message| adorned(message, Adornment::In));
        let outs = self.struct_module(false, chosen);
        let parameters = self.parameter_constants();
        quote! {
            /// The messages, each with every parameter that it carries.
            pub mod msg { #messages }

            /// The `in` parameters of each message: what is known when it can be sent.
            pub mod form { #forms }

            /// The `out` parameters of each message: what its sender chooses.
            pub mod out { #outs }

            /// The parameters, by which a decision maker selects forms and history.
            pub mod param {
                use super::enact;
                use super::rules::Protocol;
                #(#parameters)*
            }
        }
    }

    fn struct_module(
        &self,
        is_message: bool,
        parameters: impl Fn(&Message) -> Vec<usize>,
    ) -> TokenStream {
        let has_extras = !self.options.derives.is_empty();
        let mut derives = vec![quote!(Debug), quote!(Clone)];
        // Extra derives such as `Eq` and `Ord` build on it.
        derives.extend((is_message || has_extras).then(|| quote!(PartialEq)));
        let implemented: &[_] = if is_message {
            &["Serialize", "Deserialize"]
        } else {
            &[]
        };
        let derives = self.with_users_derives(derives, implemented);
        let users_imports = self.users_imports();

        let structs = self.messages().map(|(id, message)| {
            let (name, docs) = (
                &self.names.messages[id],
                docs(&message.docs, &declaration(self.protocol, message)),
            );
            let fields = parameters(message).into_iter().map(|parameter| {
                let (docs, field, ty) = (
                    self.parameter_docs(parameter),
                    &self.names.fields[parameter],
                    self.rust_type(parameter),
                );
                quote!(#docs pub #field: #ty)
            });
            quote! {
                #docs
                #[derive(#(#derives),*)]
                pub struct #name { #(#fields,)* }
            }
        });
        quote! {
            #users_imports
            use super::enact;
            #(#structs)*
        }
    }

    /// Adds the derives of the options, but for those that are there or `implemented` already.
    pub(super) fn with_users_derives(
        &self,
        mut derives: Vec<TokenStream>,
        implemented: &[&str],
    ) -> Vec<TokenStream> {
        let last_name = |path: &TokenStream| {
            let last = path.clone().into_iter().last();
            last.map(|name| name.to_string()).unwrap_or_default()
        };
        for derive in self.options.derives.iter().map(two_levels_down) {
            let name = last_name(&derive);
            if !implemented.contains(&&*name) && derives.iter().all(|it| last_name(it) != name) {
                derives.push(derive);
            }
        }
        derives
    }

    /// What lets a submodule find those derives.
    pub(super) fn users_imports(&self) -> Option<TokenStream> {
        let import = quote!(
            use super::super::*;
        );
        (!self.options.derives.is_empty()).then_some(import)
    }

    pub(super) fn parameter_docs(&self, parameter: usize) -> TokenStream {
        let parameter = &self.protocol.parameters[parameter];
        let own = parameter
            .docs
            .is_empty()
            .then(|| format!("`{}`", parameter.name));
        let own = docs(&parameter.docs, &own.unwrap_or_default());
        let default = parameter.default.iter().map(|it| {
            let line = format!("A message that lacks it has the default, {it}.");
            docs(&[String::new(), line], "")
        });
        quote!(#own #(#default)*)
    }

    fn parameter_constants(&self) -> impl Iterator<Item = TokenStream> {
        self.names.constants.iter().enumerate().map(|(parameter, name)| {
            let (docs, ty, index) = (self.parameter_docs(parameter), self.rust_type(parameter), number(parameter));
            let make = self.conversion(parameter).1;
            quote!(#docs pub const #name: enact::Param<Protocol, #ty> = enact::__private::#make(#index);)
        })
    }

    pub(super) fn conversions(&self) -> TokenStream {
        let conversions = self.messages().map(|(id, message)| {
            let (name, index) = (&self.names.messages[id], number(id));
            let (ins, outs) = (
                adorned(message, Adornment::In),
                adorned(message, Adornment::Out),
            );
            let read_message = self.read(&quote!(msg::#name), &[&ins[..], &outs].concat());
            let read_form = self.read(&quote!(form::#name), &ins);
            let values = if outs.is_empty() {
                quote!(_)
            } else {
                quote!(values)
            };
            let puts = outs.iter().map(|&parameter| {
                let field = &self.names.fields[parameter];
                if message.from == Some(parameter) {
                    quote!(put_own_name())
                } else {
                    let field = self.wrapped(parameter, quote!(self.#field));
                    quote!(put(#field))
                }
            });
            let role =
                chosen_member(message).and_then(|it| self.protocol.parameters[it].member_of());
            let chooses = role.map(number).map(
                |role| quote!(impl rt::ChoosesMember for msg::#name { const ROLE: usize = #role; }),
            );
            let way = if out_keys(message).next().is_some() {
                quote!(BindsKey)
            } else {
                quote!(BindsNoKey)
            };
            let (sets, serde) = (self.parameter_sets(id, message), self.serde(id, message));
            quote! {
                impl enact::Message for msg::#name {
                    type Protocol = Protocol;
                    type Form = form::#name;
                    #sets
                    const INDEX: usize = #index;
                }
                #serde
                impl rt::#way for msg::#name {}
                #chooses
                #read_message
                #read_form
                impl enact::Out for out::#name {
                    type Message = msg::#name;
                    fn write(self, #values: &mut rt::Writer<'_>) {
                        #(values.#puts;)*
                    }
                }
            }
        });
        conversions.collect()
    }

    fn serde(&self, id: usize, message: &Message) -> TokenStream {
        let (name, carried) = (&self.names.messages[id], || {
            message.carried().map(|mention| mention.parameter)
        });
        let (spelling, spellings) = (
            name.to_string(),
            carried().map(|parameter| &self.protocol.parameters[parameter].name),
        );
        let names = quote!((#spelling, &[#(#spellings),*]));
        let fields: Vec<_> = carried()
            .map(|parameter| &self.names.fields[parameter])
            .collect();
        let values = tree(
            &fields
                .iter()
                .map(|field| quote!((&self.#field,)))
                .collect::<Vec<_>>(),
        );
        let (pattern, fields) = self.destructure(&carried().collect::<Vec<_>>(), false);
        quote! {
            impl serde::Serialize for msg::#name {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    rt::serialize(serializer, #names, &#values)
                }
            }
            impl<'de> serde::Deserialize<'de> for msg::#name {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    match rt::deserialize(deserializer, #names) {
                        Ok(#pattern) => Ok(Self { #fields }),
                        Err(error) => Err(error),
                    }
                }
            }
        }
    }

    /// One call for all the fields, since a `?` for each is slow to compile.
    pub(super) fn read(&self, ty: &impl ToTokens, parameters: &[usize]) -> TokenStream {
        let (pattern, fields) = self.destructure(parameters, true);
        quote! {
            impl rt::Read for #ty {
                fn read(values: &mut rt::Reader<'_>) -> Option<Self> {
                    let Some(#pattern) = values.take() else { return None };
                    Some(Self { #fields })
                }
            }
        }
    }

    /// A pattern for a tree of these parameters' values, and a struct's fields from its bindings.
    fn destructure(&self, parameters: &[usize], is_wrapped: bool) -> (TokenStream, TokenStream) {
        // A field may be named like a constant or a variant, so it cannot be a binding too.
        let bindings: Vec<_> = (0..parameters.len())
            .map(|position| format_ident!("v{position}"))
            .collect();
        let leaves = parameters
            .iter()
            .zip(&bindings)
            .map(|(&parameter, binding)| {
                let binding = quote!(#binding);
                let binding = if is_wrapped {
                    self.wrapped(parameter, binding)
                } else {
                    binding
                };
                quote!((#binding,))
            });
        let fields = parameters
            .iter()
            .map(|&parameter| &self.names.fields[parameter]);
        (
            tree(&leaves.collect::<Vec<_>>()),
            quote!(#(#fields: #bindings),*),
        )
    }
}
