//! Crashes at every commit boundary, on a network that does its worst.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use enact::sim::{Network, Simulation};
use enact::{
    After, Agent, Builder, Config, Decision, Enactment, Json, Ready, Seen, System, Trigger,
};
use enact_tests::{cases, logistics, purchase};

/// Chooses by chance, and takes its time.
#[derive(Clone)]
struct Fickle(Network);

impl Fickle {
    async fn pick(&self, limit: u64) -> u64 {
        if self.0.random(2) == 0 {
            tokio::time::sleep(Duration::from_millis(self.0.random(300))).await;
        }
        self.0.random(limit)
    }
}

mod shop {
    use purchase::{form, msg, out, param, role};

    use super::{After, Decision, Enactment, Fickle, Ready, Seen, purchase};

    impl purchase::Buyer for Fickle {
        async fn when_rfq(
            &self,
            _: &form::Rfq,
            e: Enactment<'_, role::Buyer, Ready<msg::Rfq>>,
        ) -> enact::Result<()> {
            for _ in 0..6 {
                e.open(out::Rfq {
                    id: enact::fresh(),
                    item: self.pick(99).await.to_string(),
                })?;
            }
            Ok(())
        }

        async fn on_quote(
            &self,
            _: &msg::Quote,
            e: Enactment<'_, role::Buyer, After<msg::Quote>>,
        ) -> enact::Result<()> {
            let can_buy = e.can_send::<msg::Buy>();
            match self.pick(4).await {
                choice @ (0 | 1) if can_buy => drop(e.send(out::Buy { done: choice == 0 })?),
                choice => drop(e.send(out::Reject { done: choice == 2 })?),
            }
            Ok(())
        }
    }

    impl purchase::Seller for Fickle {
        async fn on_rfq(
            &self,
            _: &msg::Rfq,
            e: Enactment<'_, role::Seller, After<msg::Rfq>>,
        ) -> enact::Result<()> {
            e.send(out::Quote {
                price: self.pick(1 << 40).await.cast_signed(),
            })?;
            Ok(())
        }
    }

    pub(super) async fn rescind(d: Decision, quote: Seen<msg::Quote>) -> enact::Result<()> {
        for form in d.forms::<msg::Rescind>().with(param::ID, quote.id).await? {
            d.send(&form, out::Rescind { rescinded: true })?;
        }
        Ok(())
    }
}

mod depot {
    use logistics::{form, msg, out, role};

    use super::{Decision, Enactment, Fickle, Ready, logistics};

    impl logistics::Merchant for Fickle {
        async fn when_request_label(
            &self,
            _: &form::RequestLabel,
            e: Enactment<'_, role::Merchant, Ready<msg::RequestLabel>>,
        ) -> enact::Result<()> {
            for _ in 0..3 {
                e.open(out::RequestLabel {
                    order_id: enact::fresh(),
                    address: self.pick(99).await.to_string(),
                })?;
            }
            Ok(())
        }

        async fn when_request_wrapping(
            &self,
            _: &form::RequestWrapping,
            e: Enactment<'_, role::Merchant, Ready<msg::RequestWrapping>>,
        ) -> enact::Result<()> {
            for item_id in 0..2 {
                e.open(out::RequestWrapping {
                    item_id,
                    item: self.pick(99).await.to_string(),
                })?;
            }
            Ok(())
        }
    }

    impl logistics::Labeler for Fickle {
        async fn when_labeled(
            &self,
            _: &form::Labeled,
            e: Enactment<'_, role::Labeler, Ready<msg::Labeled>>,
        ) -> enact::Result<()> {
            e.send(out::Labeled {
                label: self.pick(1 << 40).await.to_string(),
            })?;
            Ok(())
        }
    }

    impl logistics::Packer for Fickle {
        async fn when_packed(
            &self,
            _: &form::Packed,
            e: Enactment<'_, role::Packer, Ready<msg::Packed>>,
        ) -> enact::Result<()> {
            e.send(out::Packed {
                status: self.pick(1 << 40).await.to_string(),
            })?;
            Ok(())
        }
    }

    pub(super) async fn wrap(d: Decision, (): ()) -> enact::Result<()> {
        for form in d.forms::<msg::Wrapped>().await? {
            d.send(
                &form,
                out::Wrapped {
                    wrapping: enact::fresh(),
                },
            )?;
        }
        Ok(())
    }
}

/// Every value that any run of any agent has sent or accepted, by parameter and keys.
#[derive(Clone, Default)]
struct Ledger(Arc<Mutex<BTreeMap<String, Vec<Json>>>>);

impl Ledger {
    fn watch(&self, builder: Builder) -> Builder {
        let ledger = self.clone();
        builder.observe(move |message| {
            let bindings = message.bindings();
            for (name, value) in bindings
                .as_object()
                .unwrap()
                .iter()
                .filter(|(name, _)| !name.ends_with("ID"))
            {
                let line = if ["address", "label"].contains(&name.as_str()) {
                    &Json::Null
                } else {
                    &bindings["itemID"]
                };
                let key = format!(
                    "{name} of {} {} {line}",
                    bindings["ID"], bindings["orderID"]
                );
                ledger
                    .0
                    .lock()
                    .unwrap()
                    .entry(key)
                    .or_default()
                    .push(value.clone());
            }
        })
    }
}

/// Two protocols on three agents, one of which sends to itself. Each keeps one enactment in memory.
async fn trade(network: Network) -> enact::Result<()> {
    let ledger = Ledger::default();
    for name in ["ann", "ben", "cat"] {
        let (fickle, ledger) = (Fickle(network.clone()), ledger.clone());
        let build = move || {
            let depot = System::new(
                "Logistics",
                [
                    ("Merchant", "ann"),
                    ("Labeler", "ben"),
                    ("Wrapper", "cat"),
                    ("Packer", "cat"),
                ],
            );
            let config = Config::new(name)
                .system("shop", enact_tests::purchase_system("ann", "ben"))
                .system("depot", depot);
            let builder =
                Agent::builder(config.limits(|limits| (limits.resident, limits.backlog) = (1, 4)))
                    .role(purchase::role::Buyer, fickle.clone())
                    .role(purchase::role::Seller, fickle.clone())
                    .role(logistics::role::Merchant, fickle.clone())
                    .role(logistics::role::Labeler, fickle.clone())
                    .role(logistics::role::Wrapper, ())
                    .role(logistics::role::Packer, fickle.clone())
                    .decide_on(
                        Trigger::sent().delayed(Duration::from_millis(400)),
                        shop::rescind,
                    )
                    .decide_on(Trigger::change(), depot::wrap);
            ledger.watch(builder)
        };
        network.supervise(build).await?;
    }
    network.idle().await;

    for (key, values) in ledger.0.lock().unwrap().iter() {
        assert!(
            values.iter().all(|value| *value == values[0]),
            "{key} is {values:?}"
        );
    }
    for name in ["ann", "ben", "cat"] {
        let counts = network.agent(name).await.counts();
        assert_eq!(
            (counts.open, counts.parked, counts.rejected),
            (0, 0, 0),
            "{name}"
        );
    }
    let (ann, ben) = (
        network.agent("ann").await.decision(),
        network.agent("ben").await.decision(),
    );
    assert_eq!(ann.sent::<purchase::msg::Rfq>().await?.len(), 6);
    assert_eq!(
        ben.received::<purchase::msg::Buy>().await?.len()
            + ben.received::<purchase::msg::Reject>().await?.len(),
        6
    );
    assert_eq!(ann.received::<logistics::msg::Packed>().await?.len(), 6);
    Ok(())
}

fn worst() -> Simulation {
    Simulation::new()
        .loss(0.3)
        .repeats(0.2)
        .partitions(Duration::from_secs(2))
        .crashes(0.05)
}

#[test]
fn every_enactment_completes_and_no_parameter_has_two_values() {
    let conversations = (0..cases(25)).map(|seed| worst().run_seed(seed, trade).unwrap());
    let crashes = conversations
        .flatten()
        .filter(|line| line.ends_with("crashes"))
        .count();
    println!("{crashes} crashes");
    assert!(crashes > 100);
}

#[test]
fn a_run_with_crashes_follows_from_its_seed() {
    for seed in 0..3 {
        assert_eq!(
            worst().run_seed(seed, trade).unwrap(),
            worst().run_seed(seed, trade).unwrap()
        );
    }
}
