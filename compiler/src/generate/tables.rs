//! The static tables that drive the adapter.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{Module, adorned, number};
use crate::model::{Adornment, Type, Visibility};

impl Module<'_> {
    pub(super) fn tables(&self) -> TokenStream {
        let name = &self.protocol.name;
        let roles = self.protocol.roles.iter().map(|role| &role.name);
        let parameters = self.protocol.parameters.iter().enumerate().map(|(id, parameter)| {
            let (name, required) = (&parameter.name, parameter.visibility == Visibility::Out);
            let ty = format_ident!("{}", format!("{:?}", parameter.ty.unwrap_or(Type::Json)));
            let rust_type = self.rust_type(id);
            let fits = self.mapped_type(id).map_or(quote!(None), |_| quote!(Some(rt::fits::<#rust_type>)));
            quote!(rt::Parameter { name: #name, ty: rt::Type::#ty, required: #required, fits: #fits })
        });
        let messages = self.protocol.messages.iter().map(|message| {
            let (name, sender, recipients) = (&message.name, number(message.sender), list(&message.recipients));
            let [ins, outs, nils] = [Adornment::In, Adornment::Out, Adornment::Nil].map(|adornment| list(&adorned(message, adornment)));
            let keys = list(&message.keys().map(|key| key.parameter).collect::<Vec<_>>());
            quote!(rt::Message { name: #name, sender: #sender, recipients: #recipients, ins: #ins, outs: #outs, nils: #nils, keys: #keys })
        });
        quote! {
            pub enum Protocol {}

            impl rt::Tables for Protocol {
                const TABLES: &'static rt::Protocol = &TABLES;
            }

            static TABLES: rt::Protocol = rt::Protocol {
                name: #name,
                roles: &[#(#roles),*],
                parameters: &[#(#parameters),*],
                messages: &[#(#messages),*],
            };
        }
    }
}

fn list(positions: &[usize]) -> TokenStream {
    let positions = positions.iter().copied().map(number);
    quote!(&[#(#positions),*])
}
