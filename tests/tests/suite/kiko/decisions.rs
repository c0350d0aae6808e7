//! Queries, sets, staleness and waiting.

use enact::{Agent, Config, Group, Reason, System};
use enact_tests::purchase::{msg, out, param, role};
use enact_tests::{FixedPrice, ask, logistics, purchase_system, shopper};
use futures_util::FutureExt;

/// A buyer that holds a quote for figs.
async fn quoted() -> enact::Result<Group> {
    let group = Group::start([
        shopper("bob").role(role::Buyer, ()),
        shopper("sally").role(role::Seller, FixedPrice(4)),
    ])
    .await?;
    ask(&group["bob"], "fig").await?;
    group.idle().await;
    Ok(group)
}

async fn rescind(group: &Group) -> enact::Result<()> {
    group["sally"]
        .decide(async |d| {
            d.send(
                &d.forms::<msg::Rescind>().one().await?,
                out::Rescind { rescinded: true },
            )
        })
        .await?;
    group.idle().await;
    Ok(())
}

#[tokio::test]
async fn a_set_that_conflicts_with_itself_is_refused_whole_naming_both_messages()
-> enact::Result<()> {
    let group = quoted().await?;
    let d = group["bob"].decision();
    d.send(&d.forms::<msg::Buy>().one().await?, out::Buy { done: true })?;
    d.send(
        &d.forms::<msg::Reject>().one().await?,
        out::Reject { done: true },
    )?;
    let error = d.commit().await.unwrap_err();
    let refusal = error.refusal().unwrap();
    assert_eq!(
        (
            refusal.message(),
            refusal.conflicts_with(),
            refusal.parameter()
        ),
        ("Reject", Some("Buy"), Some("done"))
    );
    assert_eq!(
        error.to_string(),
        "`Reject` cannot be sent: `done` is already bound, in `Buy`, which is being sent with it"
    );
    assert!(!refusal.is_stale());

    let (d, id) = (group["bob"].decision(), enact::fresh());
    for item in ["jam", "tea"] {
        d.send(
            &d.forms::<msg::Rfq>().one().await?,
            out::Rfq {
                id,
                item: item.into(),
            },
        )?;
    }
    assert_eq!(
        d.commit().await.unwrap_err().refusal().unwrap().reason(),
        Reason::Bound
    );
    assert_eq!(group["bob"].counts().sent, 1);
    Ok(())
}

#[tokio::test]
async fn a_set_that_went_stale_is_refused() -> enact::Result<()> {
    let group = quoted().await?;
    let d = group["bob"].decision();
    d.send(&d.forms::<msg::Buy>().one().await?, out::Buy { done: true })?;
    rescind(&group).await?;
    let error = d.commit().await.unwrap_err();
    assert!(
        error.refusal().is_some_and(
            |refusal| refusal.is_stale() && refusal.conflicts_with() == Some("Rescind")
        )
    );
    Ok(())
}

#[tokio::test]
async fn decide_runs_a_stale_decision_maker_again() -> enact::Result<()> {
    let group = &quoted().await?;
    let choice = group["bob"].decide(async |d| {
        if let Some(form) = d.forms::<msg::Buy>().await?.pop() {
            rescind(group).await?;
            d.send(&form, out::Buy { done: true }).map(|_| "bought")
        } else {
            d.send(
                &d.forms::<msg::Reject>().one().await?,
                out::Reject { done: true },
            )
            .map(|_| "rejected")
        }
    });
    assert_eq!(choice.await?, "rejected");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn of_concurrent_decision_makers_exactly_one_binds_a_parameter() -> enact::Result<()> {
    let group = Group::start([
        shopper("bob").role(role::Buyer, ()),
        shopper("sally").role(role::Seller, ()),
    ])
    .await?;
    for _ in 0..20 {
        ask(&group["bob"], "fig").await?;
    }
    group.idle().await;
    let quote_all = |price| {
        let sally = group["sally"].clone();
        tokio::spawn(async move {
            let quote = move |d: enact::Decision| async move {
                let forms = d.forms::<msg::Quote>().await?;
                tokio::task::yield_now().await;
                forms
                    .iter()
                    .try_for_each(|form| d.send(form, out::Quote { price }).map(drop))
                    .map(|()| forms.len())
            };
            sally.decide(quote).await.unwrap()
        })
    };
    let mut quoted = futures_util::future::try_join_all((0..8).map(quote_all)).await?;
    quoted.sort_unstable();
    assert_eq!(quoted, [0, 0, 0, 0, 0, 0, 0, 20]);
    Ok(())
}

#[tokio::test]
async fn systems_are_added_while_it_runs_and_selected_by_name_or_value() -> enact::Result<()> {
    let bob = Agent::builder(Config::new("bob"))
        .role(role::Buyer, ())
        .start()
        .await?;
    let sally = Agent::builder(Config::new("sally").agent("bob", bob.address()))
        .role(role::Seller, FixedPrice(4))
        .start()
        .await?;
    bob.add_peer("sally", sally.address())?;
    let names: Vec<String> = (0..30).map(|number| format!("s{number}")).collect();
    for name in &names {
        bob.add_system(name, &purchase_system("bob", "sally"))?;
    }
    // Sally learns of the systems only after she has been asked in them.
    let tickets = [ask(&bob, "fig").await?, ask(&bob, "jam").await?].concat();
    for name in &names {
        sally.add_system(name, &purchase_system("bob", "sally"))?;
    }
    for ticket in &tickets {
        assert_eq!(
            bob.wait_for::<msg::Quote>(ticket).await?.system(),
            ticket.system()
        );
    }

    let d = bob.decision();
    assert_eq!(
        d.forms::<msg::Buy>().with(param::ITEM, "jam").await?.len(),
        30
    );
    assert_eq!(d.forms::<msg::Buy>().in_system("s7").await?.len(), 2);
    let form = d
        .forms::<msg::Buy>()
        .in_system("s7")
        .with(param::ITEM, "jam")
        .one()
        .await?;
    assert_eq!(
        d.sent::<msg::Rfq>()
            .with(param::ID, form.id)
            .one()
            .await?
            .system(),
        "s7"
    );
    assert!(d.received::<msg::Rfq>().await?.is_empty());
    assert_eq!(
        d.forms::<msg::Buy>()
            .in_system("s99")
            .await
            .unwrap_err()
            .to_string(),
        "`bob` has no system `s99`"
    );
    assert_eq!(
        d.forms::<msg::Buy>()
            .with(param::DONE, true)
            .await
            .unwrap_err()
            .to_string(),
        "`Buy` has no value for `done` to select by"
    );
    assert!(
        sally
            .decision()
            .send(&form, out::Buy { done: true })
            .unwrap_err()
            .to_string()
            .contains("another agent")
    );
    Ok(())
}

#[tokio::test]
async fn a_caller_awaits_a_later_message_and_then_completion() -> enact::Result<()> {
    let group = Group::start(enact_tests::eager_pair()).await?;
    let bob = group["bob"].clone();
    let web_handler = tokio::spawn(async move {
        let ticket = bob
            .decide(async |d| {
                d.send(
                    &d.forms::<msg::Rfq>().one().await?,
                    out::Rfq {
                        id: enact::fresh(),
                        item: "fig".into(),
                    },
                )
            })
            .await?;
        let price = bob.wait_for::<msg::Quote>(&ticket).await?.price;
        bob.wait_until_complete(&ticket).await?;
        assert!(
            bob.wait_for::<logistics::msg::Packed>(&ticket)
                .await
                .is_err()
        );
        enact::Result::<_>::Ok((price, bob.counts().sent))
    });
    assert_eq!(web_handler.await??, (4, 2));
    Ok(())
}

#[tokio::test]
async fn an_order_is_complete_only_when_every_line_is() -> enact::Result<()> {
    use logistics::{msg, out, param, role};
    let system = System::new(
        "Logistics",
        ["Merchant", "Labeler", "Wrapper", "Packer"].map(|role| (role, "solo")),
    );
    let solo = Agent::builder(Config::new("solo").system("main", system));
    let solo = solo
        .role(role::Merchant, ())
        .role(role::Labeler, ())
        .role(role::Wrapper, ())
        .role(role::Packer, ())
        .start()
        .await?;
    let order = solo
        .decide(async |d| {
            d.send(
                &d.forms::<msg::RequestLabel>().one().await?,
                out::RequestLabel {
                    order_id: "A".into(),
                    address: "Oslo".into(),
                },
            )
        })
        .await?;
    let mut complete = Box::pin(solo.wait_until_complete(&order));

    for item_id in 0..5 {
        solo.decide(async |d| {
            d.send(
                &d.forms::<msg::RequestWrapping>().one().await?,
                out::RequestWrapping {
                    item_id,
                    item: "cup".into(),
                },
            )
        })
        .await?;
        solo.idle().await;
        solo.decide(async |d| {
            d.send(
                &d.forms::<msg::Wrapped>().one().await?,
                out::Wrapped {
                    wrapping: "foam".into(),
                },
            )
        })
        .await?;
    }
    assert!(solo.decision().forms::<msg::Packed>().await?.is_empty());
    solo.decide(async |d| {
        d.send(
            &d.forms::<msg::Labeled>().one().await?,
            out::Labeled { label: "N".into() },
        )
    })
    .await?;
    solo.idle().await;
    assert_eq!(
        solo.decision().forms::<msg::Packed>().await?.len(),
        5,
        "five items were wrapped before their label came"
    );

    for item_id in 0..5 {
        for _ in 0..2 {
            assert!((&mut complete).now_or_never().is_none());
            solo.idle().await;
        }
        solo.decide(async |d| {
            d.send(
                &d.forms::<msg::Packed>()
                    .with(param::ITEM_ID, item_id)
                    .one()
                    .await?,
                out::Packed {
                    status: "ok".into(),
                },
            )
        })
        .await?;
    }
    complete.await
}
