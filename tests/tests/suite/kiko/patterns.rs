//! Each pattern of the Kiko paper (Christie, Singh and Chopra), on a network that loses, repeats
//! and reorders.

use enact::{Agent, Builder, Config, Decision, Group, Seen, System, Trigger};
use enact_tests::peer::{RawPeer, field, tell};
use enact_tests::purchase::{msg, out, param, role};
use enact_tests::{Eager, FixedPrice, ask, logistics, purchase_system};

use super::rough;

enact::include_protocol!("protocols/approval.bspl");

/// The adapter joins each wrapping with its order's label, so the packer only fills in forms.
#[test]
fn correlation() {
    use logistics::{msg, out, role};

    async fn merchant(d: Decision, (): ()) -> enact::Result<()> {
        for form in d.added::<msg::RequestLabel>().await? {
            for order in ["A", "B"] {
                d.send(
                    &form,
                    out::RequestLabel {
                        order_id: order.into(),
                        address: format!("street {order}"),
                    },
                )?;
            }
        }
        for form in d.added::<msg::RequestWrapping>().await? {
            for item_id in 0..5 {
                d.send(
                    &form,
                    out::RequestWrapping {
                        item_id,
                        item: format!("{}{item_id}", form.order_id),
                    },
                )?;
            }
        }
        Ok(())
    }

    async fn worker(d: Decision, (): ()) -> enact::Result<()> {
        for form in d.forms::<msg::Labeled>().await? {
            d.send(
                &form,
                out::Labeled {
                    label: form.address.clone(),
                },
            )?;
        }
        for form in d.forms::<msg::Wrapped>().await? {
            d.send(
                &form,
                out::Wrapped {
                    wrapping: format!("box of {}", form.item),
                },
            )?;
        }
        for form in d.forms::<msg::Packed>().await? {
            d.send(
                &form,
                out::Packed {
                    status: format!("{} to {}", form.wrapping, form.label),
                },
            )?;
        }
        Ok(())
    }

    rough().run(async |network| {
        let system = System::new(
            "Logistics",
            ["Merchant", "Labeler", "Wrapper", "Packer"].map(|role| (role, role)),
        );
        let agent = |name| Agent::builder(Config::new(name).system("main", system.clone()));
        let group = network
            .start([
                agent("Merchant")
                    .role(role::Merchant, ())
                    .decide_on(Trigger::change(), merchant),
                agent("Labeler")
                    .role(role::Labeler, ())
                    .decide_on(Trigger::change(), worker),
                agent("Wrapper")
                    .role(role::Wrapper, ())
                    .decide_on(Trigger::change(), worker),
                agent("Packer")
                    .role(role::Packer, ())
                    .decide_on(Trigger::change(), worker),
            ])
            .await?;
        group.idle().await;

        let packed = group["Merchant"]
            .decision()
            .received::<msg::Packed>()
            .await?;
        assert_eq!(packed.len(), 10);
        for packed in packed {
            assert_eq!(
                packed.status,
                format!(
                    "box of {0}{1} to street {0}",
                    packed.order_id, packed.item_id
                )
            );
        }
        Ok(())
    });
}

#[test]
fn the_cheapest_quote_across_systems() {
    const SELLERS: [(&str, i64); 3] = [("sally", 5), ("sam", 3), ("sue", 8)];

    async fn buy_cheapest(d: Decision, quote: Seen<msg::Quote>) -> enact::Result<()> {
        let mut offers = d.forms::<msg::Buy>().with(param::ITEM, &quote.item).await?;
        if offers.len() == SELLERS.len() {
            offers.sort_by_key(|offer| offer.price);
            d.send(&offers[0], out::Buy { done: true })?;
            for loser in &offers[1..] {
                d.send(
                    &d.forms::<msg::Reject>()
                        .with(param::ID, loser.id)
                        .one()
                        .await?,
                    out::Reject { done: true },
                )?;
            }
        }
        Ok(())
    }

    rough().run(async |network| {
        let config = |name| {
            SELLERS
                .iter()
                .fold(Config::new(name), |config, (seller, _)| {
                    config.system(*seller, purchase_system("bob", seller))
                })
        };
        let bob = Agent::builder(config("bob"))
            .role(role::Buyer, ())
            .decide_on(Trigger::received(), buy_cheapest);
        let sellers = SELLERS.map(|(name, price)| {
            Agent::builder(config(name)).role(role::Seller, FixedPrice(price))
        });
        let group = network.start(sellers.into_iter().chain([bob])).await?;
        ask(&group["bob"], "fig").await?;
        ask(&group["bob"], "jam").await?;
        group.idle().await;

        for (name, _) in SELLERS {
            let d = group[name].decision();
            let outcome = (
                d.received::<msg::Buy>().await?.len(),
                d.received::<msg::Reject>().await?.len(),
            );
            assert_eq!(outcome, if name == "sam" { (2, 0) } else { (0, 2) });
        }
        Ok(())
    });
}

/// Bob is the buyer in Purchase and the requester in Approval.
fn office(name: &str) -> Builder {
    let approval = System::new("Approval", [("Requester", "bob"), ("Approver", "alice")]);
    Agent::builder(
        Config::new(name)
            .system("main", purchase_system("bob", "sally"))
            .system("office", approval),
    )
}

#[test]
fn approval_is_asked_for_each_purchase() {
    async fn ask_approval(d: Decision, quote: Seen<msg::Quote>) -> enact::Result<()> {
        let form = d.forms::<approval::msg::Ask>().one().await?;
        d.send(
            &form,
            approval::out::Ask {
                a_id: enact::fresh(),
                request: quote.id,
            },
        )?;
        Ok(())
    }

    async fn follow_approval(
        d: Decision,
        answer: Seen<approval::msg::Approve>,
    ) -> enact::Result<()> {
        if answer.approved {
            d.send(
                &d.forms::<msg::Buy>()
                    .with(param::ID, answer.request)
                    .one()
                    .await?,
                out::Buy { done: true },
            )?;
        } else {
            d.send(
                &d.forms::<msg::Reject>()
                    .with(param::ID, answer.request)
                    .one()
                    .await?,
                out::Reject { done: true },
            )?;
        }
        Ok(())
    }

    rough().run(async |network| {
        let bob = office("bob")
            .role(role::Buyer, ())
            .role(approval::role::Requester, ());
        let bob = bob
            .decide_on(Trigger::received(), ask_approval)
            .decide_on(Trigger::received(), follow_approval);
        let group = network
            .start([
                bob,
                office("sally").role(role::Seller, FixedPrice(4)),
                office("alice").role(approval::role::Approver, ()),
            ])
            .await?;
        for item in ["fig", "jam", "tea"] {
            ask(&group["bob"], item).await?;
        }
        group.idle().await;
        assert_eq!(
            group["sally"].counts().received,
            3,
            "nothing is bought before it is approved"
        );

        let d = group["alice"].decision();
        let requests = d.forms::<approval::msg::Approve>().await?;
        for (position, request) in requests.iter().enumerate() {
            d.send(
                request,
                approval::out::Approve {
                    approved: position == 1,
                },
            )?;
        }
        d.commit().await?;
        group.idle().await;

        let d = group["sally"].decision();
        assert_eq!(
            d.received::<msg::Buy>().one().await?.id,
            requests[1].request
        );
        assert_eq!(d.received::<msg::Reject>().await?.len(), 2);
        Ok(())
    });
}

#[test]
fn an_emission_set_spans_protocols() {
    rough().run(async |network| {
        let bob = office("bob")
            .role(role::Buyer, ())
            .role(approval::role::Requester, ());
        let group = network
            .start([
                bob,
                office("sally").role(role::Seller, ()),
                office("alice").role(approval::role::Approver, ()),
            ])
            .await?;
        let ask_both = async |id, a_id| {
            let d = group["bob"].decision();
            d.send(
                &d.forms::<msg::Rfq>().one().await?,
                out::Rfq {
                    id,
                    item: "fig".into(),
                },
            )?;
            d.send(
                &d.forms::<approval::msg::Ask>().one().await?,
                approval::out::Ask { a_id, request: id },
            )?;
            d.commit().await
        };

        let a_id = enact::fresh();
        ask_both(enact::fresh(), a_id).await?;
        // The second RFQ is sound, but the Ask beside it reuses a key, so neither goes.
        let error = ask_both(enact::fresh(), a_id).await.unwrap_err();
        assert_eq!(error.refusal().unwrap().parameter(), Some("aID"));

        group.idle().await;
        assert_eq!(
            (
                group["sally"].counts().received,
                group["alice"].counts().received
            ),
            (1, 1)
        );
        Ok(())
    });
}

#[tokio::test]
async fn a_rescind_disables_buy_even_when_it_overtakes_the_quote() -> enact::Result<()> {
    let mut sally = RawPeer::bind().await;
    let config = Config::new("bob")
        .agent("sally", sally.address())
        .system("main", purchase_system("bob", "sally"));
    let bob = Agent::builder(config)
        .role(role::Buyer, Eager)
        .start()
        .await?;
    let ticket = ask(&bob, "fig").await?.remove(0);
    let id = bob.wait_for::<msg::Rfq>(&ticket).await?.id;

    assert!(
        sally
            .ask(
                &bob,
                tell(
                    "sally",
                    "second",
                    &format!(r#"Rescind :ID "{id}" :price 4 :rescinded true"#)
                )
            )
            .await
            .is("reply")
    );
    assert!(
        sally
            .ask(
                &bob,
                tell(
                    "sally",
                    "first",
                    &format!(r#"Quote :ID "{id}" :item "fig" :price 4"#)
                )
            )
            .await
            .is("reply")
    );

    bob.wait_until_complete(&ticket).await?;
    assert!(bob.decision().sent::<msg::Buy>().await?.is_empty());
    while !field(&sally.next(&["tell"]).await, "content").starts_with("(Reject ") {}
    Ok(())
}

/// The seller waits for `payment`, not for a message, so it does not care who brings it.
macro_rules! with_the_same_seller {
    ($module:ident, $file:literal) => {
        mod $module {
            enact::include_protocol!($file);

            pub(super) struct Shop;

            impl sale::Seller for Shop {
                async fn when_ship(
                    &self,
                    form: &sale::form::Ship,
                    e: enact::Enactment<'_, sale::role::Seller, enact::Ready<sale::msg::Ship>>,
                ) -> enact::Result<()> {
                    e.send(sale::out::Ship {
                        parcel: format!("{} for {}", form.item, form.payment),
                    })?;
                    Ok(())
                }
            }
        }
    };
}

with_the_same_seller!(direct, "protocols/pay-direct.bspl");
with_the_same_seller!(by_bank, "protocols/pay-by-bank.bspl");

#[test]
fn a_payment_is_rerouted_through_a_bank_with_the_sellers_code_unchanged() {
    let agent = |name: &str, roles: &[&str]| {
        Agent::builder(Config::new(name).system(
            "main",
            System::new("Sale", roles.iter().map(|role| (role, role))),
        ))
    };

    rough().run(async |network| {
        use direct::sale::{msg, out, role};
        let agent = |name| agent(name, &["Buyer", "Seller"]);
        let group = network
            .start([
                agent("Buyer").role(role::Buyer, ()),
                agent("Seller").role(role::Seller, direct::Shop),
            ])
            .await?;
        let buyer = &group["Buyer"];
        let order = buyer
            .decide(async |d| {
                d.send(
                    &d.forms::<msg::Order>().one().await?,
                    out::Order {
                        id: 1,
                        item: "fig".into(),
                    },
                )
            })
            .await?;
        buyer
            .decide(async |d| d.send(&d.forms::<msg::Pay>().one().await?, out::Pay { payment: 4 }))
            .await?;
        assert_eq!(
            buyer.wait_for::<msg::Ship>(&order).await?.parcel,
            "fig for 4"
        );
        Ok(())
    });

    rough().run(async |network| {
        use by_bank::sale::{msg, out, role};
        let agent = |name| agent(name, &["Buyer", "Seller", "Bank"]);
        let bank =
            agent("Bank")
                .role(role::Bank, ())
                .decide_on(Trigger::change(), async |d, ()| {
                    for form in d.added::<msg::Transfer>().await? {
                        d.send(
                            &form,
                            out::Transfer {
                                payment: form.authorised,
                            },
                        )?;
                    }
                    Ok(())
                });
        let group: Group = network
            .start([
                agent("Buyer").role(role::Buyer, ()),
                agent("Seller").role(role::Seller, by_bank::Shop),
                bank,
            ])
            .await?;
        let buyer = &group["Buyer"];
        let order = buyer
            .decide(async |d| {
                d.send(
                    &d.forms::<msg::Order>().one().await?,
                    out::Order {
                        id: 1,
                        item: "fig".into(),
                    },
                )
            })
            .await?;
        buyer
            .decide(async |d| {
                d.send(
                    &d.forms::<msg::Authorise>().one().await?,
                    out::Authorise { authorised: 4 },
                )
            })
            .await?;
        assert_eq!(
            buyer.wait_for::<msg::Ship>(&order).await?.parcel,
            "fig for 4"
        );
        Ok(())
    });
}
