//! Enablement as trait bounds, so that an emission that is wrong in every history does not compile.
//!
//! `Knowledge` has an associated type for each parameter. Each bound is on a trait of its own,
//! because that is the only way to make rustc use the protocol's own names in its error.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{Module, adorned, out_keys};
use crate::model::{Adornment, Message};

impl Module<'_> {
    pub(super) fn checkers(&self) -> TokenStream {
        let facts = self.facts();
        let names: Vec<_> = facts
            .iter()
            .map(|&parameter| &self.names.facts[parameter])
            .collect();
        let per_message = self.messages().map(|(id, message)| {
            let (states, checker) = (self.states(&facts, id, message), self.checker(id, message));
            quote!(#states #checker)
        });
        quote! {
            /// Whether each parameter is certainly known.
            pub trait Knowledge { #(type #names;)* }

            impl Knowledge for enact::Nothing { #(type #names = rt::No;)* }

            impl Knowledge for enact::Unchecked { #(type #names = rt::Maybe;)* }

            #(#per_message)*
        }
    }

    /// The parameters that some message mentions.
    fn facts(&self) -> Vec<usize> {
        let mentions = self
            .protocol
            .messages
            .iter()
            .flat_map(|message| &message.parameters);
        let mut facts: Vec<usize> = mentions.map(|mention| mention.parameter).collect();
        facts.sort_unstable();
        facts.dedup();
        facts
    }

    /// Whether a parameter is bound under a key that `message` binds, and so starts afresh with it.
    fn starts_afresh(&self, message: &Message, parameter: usize) -> bool {
        let mut binders = self.protocol.messages.iter().filter(|other| {
            other
                .adorned(Adornment::Out)
                .any(|out| out.parameter == parameter)
        });
        binders.any(|binder| {
            out_keys(message).any(|key| binder.keys().any(|other| other.parameter == key))
        })
    }

    fn states(&self, facts: &[usize], id: usize, message: &Message) -> TokenStream {
        let (name, ins) = (&self.names.messages[id], adorned(message, Adornment::In));
        let carried: Vec<usize> = message.carried().map(|mention| mention.parameter).collect();
        let state = |state: TokenStream, known: &[usize], opened: bool| {
            let types = facts.iter().map(|&parameter| {
                let fact = &self.names.facts[parameter];
                if known.contains(&parameter) {
                    quote!(type #fact = rt::Yes;)
                } else if opened && self.starts_afresh(message, parameter) {
                    quote!(type #fact = rt::No;)
                } else {
                    quote!(type #fact = S::#fact;)
                }
            });
            quote!(impl<S: Knowledge> Knowledge for enact::#state<msg::#name, S> { #(#types)* })
        };
        let (after, ready) = (
            state(quote!(After), &carried, false),
            state(quote!(Ready), &ins, false),
        );
        let opened = out_keys(message)
            .next()
            .map(|_| state(quote!(Opened), &carried, true));
        quote!(#after #ready #opened)
    }

    fn checker(&self, id: usize, message: &Message) -> TokenStream {
        let (name, spelling) = (&self.names.messages[id], &message.name);
        let mut traits = TokenStream::new();
        let mut bounds = Vec::new();
        for mention in &message.parameters {
            let (fact, parameter) = (
                &self.names.facts[mention.parameter],
                &self.protocol.parameters[mention.parameter].name,
            );
            let (bound, passes, error, label) = if mention.adornment == Adornment::In {
                let label = "learn it first, or check at run time with `ready`";
                (
                    format_ident!("Needs{id}{fact}", fact = fact),
                    quote!(Yes),
                    format!("`{spelling}` needs `{parameter}`, which is not known here"),
                    label,
                )
            } else if self.starts_afresh(message, mention.parameter) {
                continue;
            } else {
                let label = "a parameter is bound once, and `nil` needs it unbound";
                (
                    format_ident!("Lacks{id}{fact}", fact = fact),
                    quote!(No),
                    format!("`{spelling}` cannot be sent: `{parameter}` is already bound"),
                    label,
                )
            };
            traits.extend(quote! {
                #[diagnostic::on_unimplemented(message = #error, label = #label)]
                pub trait #bound {}
                impl #bound for rt::#passes {}
                impl #bound for rt::Maybe {}
            });
            bounds.push(quote!(S::#fact: #bound));
        }

        let sender = &self.protocol.roles[message.sender].name;
        let roles = self.protocol.roles.iter().zip(&self.names.roles).enumerate().map(|(role_id, (role, marker))| {
            if role_id == message.sender {
                return quote!(impl<S: Knowledge> rt::Emit<role::#marker, S> for msg::#name where #(#bounds),* {});
            }
            let never = format_ident!("Sends{id}As{role_id}");
            let (error, label) = (format!("`{}` does not send `{spelling}`", role.name), format!("only `{sender}` does"));
            quote! {
                #[diagnostic::on_unimplemented(message = #error, label = #label)]
                pub trait #never {}
                impl<S: #never> rt::Emit<role::#marker, S> for msg::#name {}
            }
        });
        quote!(#traits #(#roles)*)
    }
}
