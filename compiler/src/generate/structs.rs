//! The `msg`, `form`, `out` and `param` modules, and the conversions of their types.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::docs::{declaration, docs};
use super::options::two_levels_down;
use super::{Module, adorned, number, out_keys};
use crate::model::{Adornment, Message};

impl Module<'_> {
    pub(super) fn structs(&self) -> TokenStream {
        let carried =
            |message: &Message| message.carried().map(|mention| mention.parameter).collect();
        let messages = self.struct_module(true, carried);
        let forms = self.struct_module(false, |message| adorned(message, Adornment::In));
        let outs = self.struct_module(false, |message| adorned(message, Adornment::Out));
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
        serde: bool,
        parameters: impl Fn(&Message) -> Vec<usize>,
    ) -> TokenStream {
        let mut derives = vec![quote!(Debug), quote!(Clone), quote!(PartialEq)];
        if serde {
            derives.extend([
                quote!(enact::__private::serde::Serialize),
                quote!(enact::__private::serde::Deserialize),
            ]);
        }
        let last_name =
            |path: &TokenStream| path.clone().into_iter().last().map(|name| name.to_string());
        for derive in self.options.derives.iter().map(two_levels_down) {
            if !derives
                .iter()
                .any(|known| last_name(known) == last_name(&derive))
            {
                derives.push(derive);
            }
        }
        let users_imports = (!self.options.derives.is_empty()).then(|| {
            quote!(
                use super::super::*;
            )
        });
        let serde_crate = serde.then(|| quote!(#[serde(crate = "enact::__private::serde")]));

        let structs = self.messages().map(|(id, message)| {
            let (name, docs) = (
                &self.names.messages[id],
                docs(&message.docs, &declaration(self.protocol, message)),
            );
            let fields = parameters(message)
                .into_iter()
                .map(|parameter| self.field(parameter, serde));
            quote! {
                #docs
                #[derive(#(#derives),*)]
                #serde_crate
                pub struct #name { #(#fields,)* }
            }
        });
        quote! {
            #users_imports
            use super::enact;
            #(#structs)*
        }
    }

    fn field(&self, parameter: usize, serde: bool) -> TokenStream {
        let (field, ty, spelling) = (
            &self.names.fields[parameter],
            self.rust_type(parameter),
            &self.protocol.parameters[parameter].name,
        );
        let rename = (serde && field != spelling).then(|| quote!(#[serde(rename = #spelling)]));
        let docs = self.parameter_docs(parameter);
        quote!(#docs #rename pub #field: #ty)
    }

    fn parameter_docs(&self, parameter: usize) -> TokenStream {
        let parameter = &self.protocol.parameters[parameter];
        docs(
            &parameter.docs,
            &if parameter.docs.is_empty() {
                format!("`{}`", parameter.name)
            } else {
                String::new()
            },
        )
    }

    fn parameter_constants(&self) -> impl Iterator<Item = TokenStream> {
        self.names.constants.iter().enumerate().map(|(parameter, name)| {
            let (docs, ty, index) = (self.parameter_docs(parameter), self.rust_type(parameter), number(parameter));
            let make = if self.mapped_type(parameter).is_some() { quote!(mapped_param) } else { quote!(param) };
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
                self.mapped_type(parameter)
                    .map_or(quote!(self.#field), |_| quote!(rt::Mapped(self.#field)))
            });
            let way = if out_keys(message).next().is_some() {
                quote!(BindsKey)
            } else {
                quote!(BindsNoKey)
            };
            quote! {
                impl enact::Message for msg::#name {
                    type Protocol = Protocol;
                    type Form = form::#name;
                    const INDEX: usize = #index;
                }
                impl rt::#way for msg::#name {}
                #read_message
                #read_form
                impl enact::Out for out::#name {
                    type Message = msg::#name;
                    fn write(self, #values: &mut rt::Writer) {
                        #(values.put(#puts);)*
                    }
                }
            }
        });
        conversions.collect()
    }

    fn read(&self, ty: &impl ToTokens, parameters: &[usize]) -> TokenStream {
        let values = if parameters.is_empty() {
            quote!(_)
        } else {
            quote!(values)
        };
        let fields = parameters.iter().map(|&parameter| {
            let field = &self.names.fields[parameter];
            self.mapped_type(parameter).map_or(
                quote!(#field: values.take()?),
                |_| quote!(#field: values.take::<rt::Mapped<_>>()?.0),
            )
        });
        quote! {
            impl rt::Read for #ty {
                fn read(#values: &mut rt::Reader<'_>) -> Option<Self> {
                    Some(Self { #(#fields),* })
                }
            }
        }
    }
}
