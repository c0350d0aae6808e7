//! The `commitment` module, and the commitments among the tables.

use enact_core::schema::{self, Bound, Condition, Event, Moment, Party};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::docs::docs;
use super::{Module, number};
use crate::lower::lower;

impl Module<'_> {
    /// The module, and the conversions of its types. A protocol with no commitments has neither.
    pub(super) fn commitment_types(&self) -> (TokenStream, TokenStream) {
        let (mut structs, mut conversions) = (TokenStream::new(), TokenStream::new());
        if self.protocol.commitments.is_empty() {
            return (structs, conversions);
        }
        let schema = lower(self.protocol);
        let derives = vec![quote!(Debug), quote!(Clone), quote!(PartialEq)];
        let derives = self.with_users_derives(derives, &[]);
        for (id, it) in schema.commitments.iter().enumerate() {
            let (name, index) = (&self.names.commitments[id], number(id));
            let docs = docs(&it.docs, &declaration(&schema, it));
            let fields = it.keys.iter().map(|&key| {
                let (docs, ty) = (self.parameter_docs(key), self.rust_type(key));
                let field = &self.names.fields[key];
                quote!(#docs pub #field: #ty)
            });
            structs.extend(quote! {
                #docs
                #[derive(#(#derives),*)]
                pub struct #name { #(#fields,)* }
            });
            let read = self.read(&quote!(super::commitment::#name), &it.keys);
            conversions.extend(quote! {
                impl enact::Commitment for super::commitment::#name {
                    type Protocol = Protocol;
                    const INDEX: usize = #index;
                }
                #read
            });
        }
        let users_imports = self.users_imports();
        let module = quote! {
            /// The commitments, each with the keys that tell its instances apart.
            pub mod commitment {
                #users_imports
                use super::enact;
                #structs
            }
        };
        (module, conversions)
    }
}

fn declaration(protocol: &schema::Protocol, it: &schema::Commitment) -> String {
    let [debtor, creditor] = [it.debtor, it.creditor].map(|party| match party.member {
        Some(parameter) => &protocol.parameters[parameter].name,
        None => &protocol.roles[party.role],
    });
    let clauses = it.clauses();
    let clauses: Vec<_> = clauses
        .map(|(keyword, condition)| format!("{keyword} {}", condition.spell(protocol)))
        .collect();
    let (name, clauses) = (&it.name, clauses.join(" "));
    format!("`commitment {name} {debtor} to {creditor} {clauses}`")
}

/// Adds a protocol's commitments, if it has any, to the expression for the rest of its tables.
pub(super) fn with_commitments(tables: TokenStream, protocol: &schema::Protocol) -> TokenStream {
    if protocol.commitments.is_empty() {
        return tables;
    }
    let commitments = protocol.commitments.iter().map(|it| {
        let (name, docs) = (&it.name, &it.docs);
        let [debtor, creditor] = [it.debtor, it.creditor].map(party);
        let keys = it.keys.iter().copied().map(number);
        let [create, discharge] = [&it.create, &it.discharge].map(condition);
        let detach = optional(it.detach.as_ref().map(condition));
        quote!(rt::schema::Commitment {
            name: #name.into(),
            docs: [#(#docs.into()),*].into(),
            debtor: #debtor,
            creditor: #creditor,
            keys: [#(#keys),*].into(),
            create: #create,
            detach: #detach,
            discharge: #discharge,
        })
    });
    quote!(rt::with_commitments(#tables, [#(#commitments),*].into()))
}

fn optional(it: Option<TokenStream>) -> TokenStream {
    it.map_or(quote!(None), |it| quote!(Some(#it)))
}

fn party(it: Party) -> TokenStream {
    let member = it.member.map(number).map(|it| quote!(#it));
    let (role, member) = (number(it.role), optional(member));
    quote!(rt::schema::Party { role: #role, member: #member })
}

fn condition(it: &Condition) -> TokenStream {
    match it {
        Condition::Event {
            event: happening,
            from,
            until,
        } => {
            let [from, until] = [from, until].map(|it| optional(it.as_ref().map(bound)));
            let event = event(happening);
            quote!(rt::schema::Condition::Event { event: #event, from: #from, until: #until })
        }
        Condition::Joined(connective, parts) => {
            let (connective, parts) = (
                format_ident!("{}", format!("{connective:?}")),
                parts.iter().map(condition),
            );
            quote!(rt::schema::Condition::Joined(rt::schema::Connective::#connective, [#(#parts),*].into()))
        }
    }
}

fn event(it: &Event) -> TokenStream {
    match it {
        Event::Message(messages) => {
            let messages = messages.iter().copied().map(number);
            quote!(rt::schema::Event::Message([#(#messages),*].into()))
        }
        Event::State(state, commitment) => {
            let (state, commitment) = (
                format_ident!("{}", format!("{state:?}")),
                number(*commitment),
            );
            quote!(rt::schema::Event::State(enact::CommitmentState::#state, #commitment))
        }
    }
}

fn bound(it: &Bound) -> TokenStream {
    let moment = match &it.moment {
        Moment::Event(it) => {
            let event = event(it);
            quote!(Event(#event))
        }
        Moment::Parameter(parameter) => {
            let parameter = number(*parameter);
            quote!(Parameter(#parameter))
        }
    };
    let seconds = proc_macro2::Literal::i64_unsuffixed(it.seconds);
    quote!(rt::schema::Bound { moment: rt::schema::Moment::#moment, seconds: #seconds })
}
