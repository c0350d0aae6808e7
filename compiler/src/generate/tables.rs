//! The tables that drive the adapter.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::commitments::with_commitments;
use super::{Module, number};
use crate::lower::lower;
use crate::model::Shape;

impl Module<'_> {
    pub(super) fn tables(&self) -> TokenStream {
        let schema = lower(self.protocol);
        let parameters = schema.parameters.iter().enumerate().map(|(id, it)| {
            let (name, required, rust_type) = (&it.name, it.required, self.rust_type(id));
            let shape = self.shape_row(&it.shape);
            let default = it
                .default
                .as_ref()
                .map_or(quote!(None), |it| quote!(Some(#it)));
            let fits = self
                .mapped_type(id)
                .map_or(quote!(None), |_| quote!(Some(rt::fits::<#rust_type>)));
            quote!((#name, #shape, #required, #default, #fits))
        });
        let messages = schema.messages.iter().map(|it| {
            let (name, sender) = (&it.name, number(it.sender));
            let from = it.from.as_slice();
            let lists = [
                &it.recipients,
                from,
                &it.to,
                &it.ins,
                &it.outs,
                &it.nils,
                &it.keys,
            ]
            .map(list);
            quote!((#name, #sender, [#(#lists),*]))
        });
        let types = self
            .protocol
            .types
            .iter()
            .filter_map(|it| self.declared_row(&it.shape));
        let comments = (schema.comments.rows()).map(|(subject, text)| quote!((#subject, #text)));
        let (name, roles, many) = (&schema.name, &schema.roles, list(&schema.many));
        let tables = quote! {
            rt::tables(#name, (&[#(#roles),*], #many), &[#(#types),*], &[#(#parameters),*], &[#(#messages),*], &[#(#comments),*])
        };
        let tables = with_commitments(tables, &schema);
        quote! {
            pub enum Protocol {}

            impl rt::Tables for Protocol {
                const TABLES: &'static rt::LazyTables = &TABLES;
            }

            static TABLES: rt::LazyTables = rt::LazyTables::new(|| #tables);
        }
    }

    fn shape_row(&self, shape: &Shape) -> TokenStream {
        let declared = |name: &str| {
            let position = number(self.type_positions[name]);
            quote!(rt::ShapeRow::Declared(#position))
        };
        match shape {
            Shape::Plain(ty) => {
                let ty = format_ident!("{}", format!("{ty:?}"));
                quote!(rt::ShapeRow::Plain(rt::Type::#ty))
            }
            Shape::Member(role) => {
                let role = number(*role);
                quote!(rt::ShapeRow::Member(#role))
            }
            Shape::Enum(it) => declared(&it.name),
            Shape::Record(it) => declared(&it.name),
            Shape::List(item) => {
                let item = self.shape_row(item);
                quote!(rt::ShapeRow::List(&#item))
            }
        }
    }

    fn declared_row(&self, shape: &Shape) -> Option<TokenStream> {
        match shape {
            Shape::Enum(it) => {
                let (name, variants) = (&it.name, &it.variants);
                Some(quote!(rt::DeclaredRow::Enum(#name, &[#(#variants),*])))
            }
            Shape::Record(it) => {
                let fields = it.fields.iter().map(|field| {
                    let (name, shape, optional) =
                        (&field.name, self.shape_row(&field.shape), field.optional);
                    quote!((#name, #shape, #optional))
                });
                let name = &it.name;
                Some(quote!(rt::DeclaredRow::Record(#name, &[#(#fields),*])))
            }
            _ => None,
        }
    }
}

fn list(positions: &[usize]) -> TokenStream {
    let positions = positions.iter().copied().map(number);
    quote!(&[#(#positions),*])
}
