//! `Idempotency-Key`.

use enact_tests::postgres::Postgres;
use serde_json::json;
use tempfile::TempDir;

use super::gateway::{Gateway, assert_refused, beside_a_socket, each, serve};
use crate::support::purchase;

const KEY: &str = "Idempotency-Key";

#[test]
fn repeats_get_the_first_answer_at_the_same_time_and_after_a_kill() {
    let (config, _sally) = beside_a_socket("bob", "store = 'bob.db'");
    let folder = TempDir::new().unwrap();
    let start = || Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    let (gateway, fig) = (start(), json!({"item": "fig"}));
    let bob = gateway.client().with(KEY, "order 1");
    let answers = std::thread::scope(|scope| {
        let repeats = [(); 16].map(|()| scope.spawn(|| bob.try_send("RFQ", &fig)));
        repeats.map(|it| it.join().unwrap())
    });
    assert_eq!(answers[0].1["result"], "accepted");
    assert!(answers.iter().all(|it| *it == answers[0]), "{answers:?}");

    drop(gateway);
    let gateway = start();
    let bob = gateway.client().with(KEY, "order 1");
    assert_eq!(bob.try_send("RFQ", &fig), answers[0]);
    let other = bob.try_send("RFQ", &json!({"item": "pear"}));
    assert_refused(other, 422, "has been used for other messages");
    assert_refused(
        bob.with(KEY, &"k".repeat(256)).try_send("RFQ", &fig),
        422,
        "255",
    );
    assert_eq!(
        each(&bob.get("/v1/events")["events"], "/kind"),
        json!(["sent"])
    );
    assert_ne!(bob.with(KEY, "order 2").try_send("RFQ", &fig), answers[0]);
}

#[test]
fn a_rejection_is_kept_too_and_what_cannot_be_read_is_not() {
    let (folder, (config, bob)) = (TempDir::new().unwrap(), beside_a_socket("sally", ""));
    let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    let (sally, quote) = (gateway.client().with(KEY, "early"), json!({"price": 4}));
    let early = sally.try_send("Quote", &quote);
    assert_eq!(early.0, 409);
    let rfq = r#"(RFQ :ID "01930000-0000-7000-8000-000000000001" :item "fig")"#;
    gateway.hear(
        &bob,
        &format!("(tell :sender bob :language bspl :system main :content {rfq})"),
    );
    sally.wait_for(1, "received", "RFQ");
    assert_eq!(sally.try_send("Quote", &quote), early);

    let sally = sally.with(KEY, "later");
    assert_eq!(sally.try_send("Quote", &json!({"price": "4"})).0, 422);
    sally.send("Quote", &quote);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn repeats_that_reach_two_replicas_at_once_get_one_answer() {
    let (postgres, folder) = (Postgres::start().await, TempDir::new().unwrap());
    let (config, _sally) = beside_a_socket("bob", &format!("store = '{}'", postgres.url()));
    let replicas = [(); 2].map(|()| Gateway::start(&mut serve(&folder, &purchase(), &[&config])));
    let (clients, fig) = (
        replicas.each_ref().map(Gateway::client),
        json!({"item": "fig"}),
    );
    for key in 0..20 {
        let [one, other] = std::thread::scope(|scope| {
            let keyed = clients.each_ref().map(|it| it.with(KEY, &key.to_string()));
            let repeats = keyed.map(|bob| {
                let fig = &fig;
                scope.spawn(move || bob.send("RFQ", fig))
            });
            repeats.map(|it| it.join().unwrap())
        });
        assert_eq!(one, other);
    }
    let events = &clients[0].get("/v1/events")["events"];
    assert_eq!(events.as_array().unwrap().len(), 20);
}
