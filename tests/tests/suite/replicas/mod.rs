//! Replicas of one agent, on a PostgreSQL server of their own.

mod connecting;
mod facilitator;
mod failures;
mod members;
mod processes;
mod races;
mod store;

use enact::{Agent, Builder, Config, Uuid};
use enact_tests::peer::{PATIENCE, RawPeer};
use enact_tests::purchase_system;

/// A replica of `name`, at a UDP address of its own, whose only peer is that socket.
fn replica(name: &str, store: &str, peer: &RawPeer) -> Builder {
    Agent::builder(config(name, store, peer))
}

fn config(name: &str, store: &str, peer: &RawPeer) -> Config {
    let other = if name == "bob" { "sally" } else { "bob" };
    Config::new(name)
        .store(store)
        .agent(other, peer.address())
        .system("main", purchase_system("bob", "sally"))
}

fn rfq(number: u128) -> String {
    format!(r#"RFQ :ID "{}" :item "fig""#, Uuid::from_u128(number))
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap()
}

/// What one replica learns of the others comes with no event.
pub(crate) async fn until(is_so: impl AsyncFn() -> bool) {
    soon(async {
        while !is_so().await {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    })
    .await;
}
