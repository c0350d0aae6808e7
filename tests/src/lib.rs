//! What the tests and benchmarks that cross packages share.

#![allow(
    missing_docs,
    clippy::must_use_candidate,
    clippy::missing_errors_doc,
    clippy::missing_panics_doc,
    clippy::unwrap_used
)]

pub mod haulage;
pub mod log;
pub mod mail;
pub mod meter;
pub mod model;
pub mod nats;
pub mod peer;
pub mod postgres;
pub mod released;
pub mod sellers;

enact::include_protocol!("../examples/protocols/purchase.bspl");
enact::include_protocol!("../examples/protocols/logistics.bspl");
enact::include_protocol!("protocols/tender.bspl");
enact::include_protocol!("protocols/peer-review.bspl");

use enact::{After, Agent, Builder, Config, Enactment, System};

/// Purchase between two agents.
pub fn purchase_system(buyer: &str, seller: &str) -> System {
    System::new("Purchase", [("Buyer", buyer), ("Seller", seller)])
}

/// An agent in the system `main`, where `bob` buys from `sally`.
pub fn shopper(name: &str) -> Builder {
    Agent::builder(Config::new(name).system("main", purchase_system("bob", "sally")))
}

/// Bob, who buys whatever he is quoted, and Sally, who quotes 4.
pub fn eager_pair() -> [Builder; 2] {
    [
        shopper("bob").role(purchase::role::Buyer, Eager),
        shopper("sally").role(purchase::role::Seller, FixedPrice(4)),
    ]
}

/// A seller with one price for everything.
pub struct FixedPrice(pub i64);

impl purchase::Seller for FixedPrice {
    async fn on_rfq(
        &self,
        _: &purchase::msg::Rfq,
        e: Enactment<'_, purchase::role::Seller, After<purchase::msg::Rfq>>,
    ) -> enact::Result<()> {
        e.send(purchase::out::Quote { price: self.0 })?;
        Ok(())
    }
}

/// A buyer that takes whatever it still can.
pub struct Eager;

impl purchase::Buyer for Eager {
    async fn on_quote(
        &self,
        _: &purchase::msg::Quote,
        e: Enactment<'_, purchase::role::Buyer, After<purchase::msg::Quote>>,
    ) -> enact::Result<()> {
        if e.can_send::<purchase::msg::Buy>() {
            e.send(purchase::out::Buy { done: true })?;
        } else {
            e.send(purchase::out::Reject { done: true })?;
        }
        Ok(())
    }
}

/// Asks for a quote in every system where the agent is the buyer.
pub async fn ask(buyer: &Agent, item: &str) -> enact::Result<Vec<enact::Ticket>> {
    let decision = buyer.decision();
    let forms = decision.forms::<purchase::msg::Rfq>().await?;
    let tickets = forms
        .iter()
        .map(|form| {
            decision.send(
                form,
                purchase::out::Rfq {
                    id: enact::fresh(),
                    item: item.into(),
                },
            )
        })
        .collect();
    decision.commit().await?;
    tickets
}

/// The path of a file in this package.
pub fn here(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// How many cases a property test tries: `usual`, unless `ENACT_CASES` says otherwise.
pub fn cases(usual: u64) -> u64 {
    std::env::var("ENACT_CASES").map_or(usual, |cases| cases.parse().unwrap())
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The most memory that this process has had. Only Linux says.
pub fn peak_megabytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM:"))?;
    let kibibytes: usize = line.split_whitespace().nth(1)?.parse().ok()?;
    Some((kibibytes * 1024).div_ceil(1_000_000))
}
