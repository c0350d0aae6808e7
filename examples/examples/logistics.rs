//! A join on two keys: the packer packs each item once its wrapping and its order's label have
//! both arrived, in whichever order. The protocol is compiled by `build.rs`.

use enact::{After, Agent, Config, Enactment, Group, Ready, System};
use logistics::{form, msg, out, role};

include!(concat!(env!("OUT_DIR"), "/logistics.rs"));

struct Merchant;

impl logistics::Merchant for Merchant {
    async fn when_request_label(
        &self,
        _: &form::RequestLabel,
        e: Enactment<'_, role::Merchant, Ready<msg::RequestLabel>>,
    ) -> enact::Result<()> {
        let orders = [
            ("A-1", "Oslo", &["cup", "bat"][..]),
            ("A-2", "Lima", &["pen"]),
        ];
        for (order_id, address, items) in orders {
            let order = e.open(out::RequestLabel {
                order_id: order_id.into(),
                address: address.into(),
            })?;
            for (item_id, &item) in (1..).zip(items) {
                order.open(out::RequestWrapping {
                    item_id,
                    item: item.into(),
                })?;
            }
        }
        Ok(())
    }
}

struct Labeler;

impl logistics::Labeler for Labeler {
    async fn on_request_label(
        &self,
        request: &msg::RequestLabel,
        e: Enactment<'_, role::Labeler, After<msg::RequestLabel>>,
    ) -> enact::Result<()> {
        e.send(out::Labeled {
            label: format!("TO {}", request.address.to_uppercase()),
        })?;
        Ok(())
    }
}

struct Wrapper;

impl logistics::Wrapper for Wrapper {
    async fn on_request_wrapping(
        &self,
        request: &msg::RequestWrapping,
        e: Enactment<'_, role::Wrapper, After<msg::RequestWrapping>>,
    ) -> enact::Result<()> {
        let wrapping = if request.item == "cup" {
            "foam"
        } else {
            "paper"
        };
        e.send(out::Wrapped {
            wrapping: wrapping.into(),
        })?;
        Ok(())
    }
}

struct Packer;

impl logistics::Packer for Packer {
    async fn when_packed(
        &self,
        form: &form::Packed,
        e: Enactment<'_, role::Packer, Ready<msg::Packed>>,
    ) -> enact::Result<()> {
        e.send(out::Packed {
            status: format!("in {}, marked {}", form.wrapping, form.label),
        })?;
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> enact::Result<()> {
    let roles = ["Merchant", "Labeler", "Wrapper", "Packer"];
    let system = System::new("Logistics", roles.map(|role| (role, role.to_lowercase())));
    let agent = |name| {
        Agent::builder(Config::new(name).system("main", system.clone()))
            .observe(enact_examples::print_sent)
    };

    let group = Group::start([
        agent("merchant").role(role::Merchant, Merchant),
        agent("labeler").role(role::Labeler, Labeler),
        agent("wrapper").role(role::Wrapper, Wrapper),
        agent("packer").role(role::Packer, Packer),
    ])
    .await?;
    group.idle().await;
    group.shutdown().await;
    Ok(())
}
