//! The NATS transport, against a server of its own.

pub(crate) mod agents;
#[path = "../../../../runtime/tests/kqml/conformance.rs"]
pub(crate) mod conformance;
pub(crate) mod login;
mod permissions;
mod queues;
mod settings;

use std::time::Duration;

use enact::transport::{self, Security};
use enact_tests::nats::Nats;
use serde_json::Value;

use self::conformance::{address, soon};

async fn bind(server: &Nats, agent: &str) -> transport::Nats {
    let address = address(&format!("{}/{agent}", server.url()));
    let bound = transport::Nats::bind(&address, &Security::default()).await;
    bound.unwrap()
}

/// The pause between looks at what gives no event.
const GLANCE: Duration = Duration::from_millis(10);

pub(crate) async fn until(is_so: impl Fn() -> bool) {
    soon(async {
        while !is_so() {
            tokio::time::sleep(GLANCE).await;
        }
    })
    .await;
}

/// Asks `JetStream`, as an operator would.
async fn api(client: &async_nats::Client, subject: &str, request: &str) -> Value {
    let answer = client.request(format!("$JS.API.{subject}"), request.to_owned().into());
    serde_json::from_slice(&answer.await.unwrap().payload).unwrap()
}

async fn operator(server: &Nats) -> async_nats::Client {
    async_nats::connect(server.url()).await.unwrap()
}

async fn until_empty(server: &Nats, token: &str) {
    let (operator, subject) = (operator(server).await, format!("STREAM.INFO.enact-{token}"));
    soon(async {
        while api(&operator, &subject, "").await["state"]["messages"] != 0 {
            tokio::time::sleep(GLANCE).await;
        }
    })
    .await;
}

macro_rules! check {
    ($check:ident) => {
        #[tokio::test]
        #[ignore = "needs nats-server"]
        async fn $check() {
            let server = Nats::start();
            conformance::$check(&bind(&server, "near").await, &bind(&server, "far").await).await;
        }
    };
}

conformance::each_check!(check);
