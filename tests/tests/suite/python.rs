//! Enactments with real agents of Python's `bspl` 1.1.0, on loopback.

use std::process::Stdio;

use enact::{After, Agent, Codec, Config, Enactment, Json, Peer, Ready, System, json};
use enact_tests::peer::PATIENCE;
use enact_tests::purchase::{msg, role};
use enact_tests::{Eager, FixedPrice, ask, here, logistics};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

struct Python {
    output: Lines<BufReader<ChildStdout>>,
    _child: Child,
}

impl Python {
    /// Forms a system in which Python plays `its_roles`, and each Rust agent the role that it is named for.
    async fn join(
        file: &str,
        protocol: &str,
        its_roles: &[&str],
        agents: &[&Agent],
    ) -> enact::Result<Self> {
        let ports = agents.iter().map(|agent| {
            (
                agent.name(),
                json!(agent.address().socket().unwrap().port()),
            )
        });
        let ports: Json = ports
            .chain(its_roles.iter().map(|role| (*role, Json::Null)))
            .collect();
        let mut command =
            Command::new(std::env::var("ENACT_PYTHON").unwrap_or_else(|_| "python3".into()));
        command
            .arg(here("python/peer.py"))
            .arg(here(file))
            .args([protocol, &ports.to_string()]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let mut input = child.stdin.take().unwrap();
        let mut python = Self {
            output: BufReader::new(child.stdout.take().unwrap()).lines(),
            _child: child,
        };

        let address = format!("udp://127.0.0.1:{}", python.next().await);
        let roles = agents
            .iter()
            .map(|agent| (agent.name(), agent.name()))
            .chain(its_roles.iter().map(|role| (*role, "python")));
        let system = System::new(protocol, roles);
        for agent in agents {
            agent.add_peer("python", Peer::new(&address).codec(Codec::Json))?;
            agents
                .iter()
                .try_for_each(|other| agent.add_peer(other.name(), other.address()))?;
            agent.add_system("main", &system)?;
        }
        input.write_all(b"go\n").await?;
        Ok(python)
    }

    async fn next(&mut self) -> Json {
        let line = tokio::time::timeout(PATIENCE, self.output.next_line())
            .await
            .unwrap()
            .unwrap();
        line.expect("Python is still running").parse().unwrap()
    }
}

const PURCHASE: &str = "../examples/protocols/purchase.bspl";

fn named(role: &str) -> enact::Builder {
    Agent::builder(Config::new(role))
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_rust_buyer_buys_from_a_python_seller() -> enact::Result<()> {
    let buyer = named("Buyer").role(role::Buyer, Eager).start().await?;
    let mut python = Python::join(PURCHASE, "Purchase", &["Seller"], &[&buyer]).await?;
    let ticket = ask(&buyer, "truffle").await?.remove(0);
    assert_eq!(python.next().await[0], "RFQ");
    let id = buyer.wait_for::<msg::Quote>(&ticket).await?.id;
    assert_eq!(
        python.next().await,
        json!(["Buy", {"ID": id, "item": "truffle", "price": 90, "done": true}])
    );
    Ok(())
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_python_buyer_buys_from_a_rust_seller() -> enact::Result<()> {
    let (builder, mut seen) =
        crate::agent::observed(named("Seller").role(role::Seller, FixedPrice(7)));
    let seller = builder.start().await?;
    let _python = Python::join(PURCHASE, "Purchase", &["Buyer"], &[&seller]).await?;
    for _ in 0..6 {
        tokio::time::timeout(PATIENCE, seen.recv()).await?;
    }
    let bought = seller.decision().received::<msg::Buy>().await?;
    assert_eq!(
        bought
            .iter()
            .map(|buy| (buy.item.as_str(), buy.price))
            .collect::<Vec<_>>(),
        [("fig", 7), ("truffle", 7)]
    );
    Ok(())
}

struct Depot;

impl logistics::Merchant for Depot {
    async fn when_request_label(
        &self,
        _: &logistics::form::RequestLabel,
        e: Enactment<'_, logistics::role::Merchant, Ready<logistics::msg::RequestLabel>>,
    ) -> enact::Result<()> {
        let order = e.open(logistics::out::RequestLabel {
            order_id: "A".into(),
            address: "oslo".into(),
        })?;
        for item_id in 0..5 {
            order.open(logistics::out::RequestWrapping {
                item_id,
                item: format!("cup {item_id}"),
            })?;
        }
        Ok(())
    }
}

impl logistics::Packer for Depot {
    async fn when_packed(
        &self,
        form: &logistics::form::Packed,
        e: Enactment<'_, logistics::role::Packer, Ready<logistics::msg::Packed>>,
    ) -> enact::Result<()> {
        e.send(logistics::out::Packed {
            status: format!("{} to {}", form.wrapping, form.label),
        })?;
        Ok(())
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn logistics_runs_with_mixed_roles() -> enact::Result<()> {
    let packer = named("Packer")
        .role(logistics::role::Packer, Depot)
        .start()
        .await?;
    let (builder, mut seen) =
        crate::agent::observed(named("Merchant").role(logistics::role::Merchant, Depot));
    let merchant = builder.start().await?;
    let _python = Python::join(
        "../examples/protocols/logistics.bspl",
        "Logistics",
        &["Wrapper", "Labeler"],
        &[&packer, &merchant],
    )
    .await?;
    for _ in 0..11 {
        tokio::time::timeout(PATIENCE, seen.recv()).await?;
    }
    let parcels = merchant
        .decision()
        .received::<logistics::msg::Packed>()
        .await?;
    assert_eq!(parcels.len(), 5);
    assert!(
        parcels
            .iter()
            .all(|packed| packed.status == format!("box of cup {} to OSLO", packed.item_id))
    );
    Ok(())
}

enact::include_protocol!("protocols/meal.bspl");

struct Cafe;

impl meal::Cafe for Cafe {
    async fn when_bill(
        &self,
        _: &meal::form::Bill,
        e: Enactment<'_, meal::role::Cafe, Ready<meal::msg::Bill>>,
    ) -> enact::Result<()> {
        e.open(meal::out::Bill { table: 7.into() })?;
        Ok(())
    }

    async fn on_pay_2_transfer(
        &self,
        _: &meal::msg::Pay2Transfer,
        e: Enactment<'_, meal::role::Cafe, After<meal::msg::Pay2Transfer>>,
    ) -> enact::Result<()> {
        e.unchecked().send(meal::out::Bill2 {
            thanks: json!({"words": ["come", "again"]}),
        })?;
        Ok(())
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn references_and_repeated_names_take_pythons_spelling() -> enact::Result<()> {
    let cafe = named("Cafe").role(meal::role::Cafe, Cafe).start().await?;
    let mut python = Python::join("protocols/meal.bspl", "Meal", &["Guest"], &[&cafe]).await?;
    assert_eq!(python.next().await, json!(["Bill", {"table": 7}]));
    assert_eq!(
        python.next().await,
        json!(["Bill2", {"table": 7, "paid": 10, "tip": 2, "thanks": {"words": ["come", "again"]}}])
    );
    assert_eq!(
        cafe.decision()
            .received::<meal::msg::RateReview>()
            .one()
            .await?
            .rate_stars,
        5
    );
    Ok(())
}
