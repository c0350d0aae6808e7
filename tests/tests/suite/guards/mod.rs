//! Who may speak, and what bad input can cost.

pub(crate) mod authority;
mod caller;
mod facilitator;
mod flood;
mod idle;
mod settings;
mod tls;
mod tree;

use std::time::Duration;

use enact::Agent;
use enact_tests::ask;
use enact_tests::peer::{PATIENCE, tell};
use enact_tests::purchase::msg;

/// A request for a quote, always with the same key and the label `x`.
fn rfq(sender: &str) -> String {
    let content = r#"RFQ :ID "01930000-0000-7000-8000-000000000001" :item "fig""#;
    tell(sender, "x", content)
}

/// One whole purchase by an eager buyer.
async fn purchase(buyer: &Agent) {
    let ticket = ask(buyer, "fig").await.unwrap().remove(0);
    in_time(buyer.wait_for::<msg::Buy>(&ticket)).await.unwrap();
    in_time(buyer.idle()).await;
}

async fn in_time<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap()
}

/// Waits for what nothing announces, such as a line in the log.
async fn until(has_happened: impl Fn() -> bool) {
    in_time(async {
        while !has_happened() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}
