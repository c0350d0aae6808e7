//! Agents and routers that talk through NATS.

use std::path::Path;

use enact::kqml::{Expr, FactBase, Router, Topic};
use enact::transport::{self, Transport};
use enact::{Agent, Config, Ticket};
use enact_tests::nats::Nats;
use enact_tests::purchase::{msg, role};
use enact_tests::{Eager, FixedPrice, ask, purchase_system};

use super::bind;
use super::conformance::{address, event, message, receive, soon};

pub(crate) fn config(name: &str, agents: [(&str, &str); 2]) -> Config {
    let [(buyer, _), (seller, _)] = agents;
    let config = Config::new(name).system("main", purchase_system(buyer, seller));
    agents
        .into_iter()
        .fold(config, |it, (name, at)| it.agent(name, at))
}

fn stored(name: &str, server: &Nats, folder: &Path) -> Config {
    let url = server.url();
    config(name, [("bob", &url), ("sally", &url)]).store(folder.join(name))
}

pub(crate) async fn buyer(config: Config) -> Agent {
    let builder = Agent::builder(config).role(role::Buyer, Eager);
    builder.start().await.unwrap()
}

pub(crate) async fn seller(config: Config) -> Agent {
    let builder = Agent::builder(config).role(role::Seller, FixedPrice(4));
    builder.start().await.unwrap()
}

pub(crate) async fn order(buyer: &Agent, count: usize) -> Vec<Ticket> {
    let mut tickets = Vec::new();
    for _ in 0..count {
        tickets.extend(ask(buyer, "fig").await.unwrap());
    }
    tickets
}

/// Waits until the seller has each `Buy`.
pub(crate) async fn complete(buyer: &Agent, tickets: &[Ticket]) {
    for ticket in tickets {
        let quote = soon(buyer.wait_for::<msg::Quote>(ticket)).await.unwrap();
        assert_eq!(quote.price, 4);
    }
    soon(buyer.idle()).await;
    assert_eq!(buyer.counts().rejected, 0);
}

pub(crate) async fn trade(buyer: Agent, seller: Agent) {
    complete(&buyer, &order(&buyer, 3).await).await;
    assert_eq!((seller.counts().received, seller.counts().rejected), (6, 0));
    tokio::join!(buyer.shutdown(), seller.shutdown());
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn purchases_complete_across_a_restart_of_the_server() {
    let (mut server, folder) = (Nats::start(), tempfile::tempdir().unwrap());
    let bob = buyer(stored("bob", &server, folder.path())).await;
    let sally = seller(stored("sally", &server, folder.path())).await;
    let mut tickets = order(&bob, 100).await;
    server.stop();
    tickets.extend(order(&bob, 100).await);
    server.restart();
    complete(&bob, &tickets).await;
    assert_eq!(sally.counts().received, 400);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn the_server_and_the_recipient_may_start_late() {
    let (mut server, folder) = (Nats::start(), tempfile::tempdir().unwrap());
    server.stop();
    let bob = buyer(stored("bob", &server, folder.path())).await;
    let tickets = order(&bob, 5).await;
    server.restart();
    super::until_empty(&server, "bob").await;
    let sally = seller(stored("sally", &server, folder.path())).await;
    complete(&bob, &tickets).await;
    assert_eq!(sally.counts().received, 10);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_peer_on_udp_and_one_on_nats_reach_each_other() {
    let server = Nats::start();
    let url = server.url();
    let bob = buyer(config("bob", [("bob", "udp://:0"), ("sally", &url)])).await;
    let at = bob.address().to_string();
    let sally = seller(config("sally", [("bob", &at), ("sally", &url)])).await;
    trade(bob, sally).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn any_name_is_safe() {
    let server = Nats::start();
    let (url, long) = (server.url(), "long ".repeat(1000));
    for [one, other] in [
        ["sally", "Sally"],
        ["a.b", "a=2eb"],
        ["*", ">"],
        ["../a\\b c", "Zoë 売り手\r\n%s"],
        ["", "="],
        [&format!("{long}1"), &format!("{long}2")],
    ] {
        let agents = [(one, &*url), (other, &*url)];
        trade(
            buyer(config(one, agents)).await,
            seller(config(other, agents)).await,
        )
        .await;
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_sender_is_believed_only_if_it_is_the_subjects() {
    let server = Nats::start();
    let url = server.url();
    let bob = bind(&server, "bob").await;
    let sally = seller(config("sally", [("bob", &url), ("sally", &url)])).await;
    let rfq = b"(tell :sender bob :language bspl :system main :reply-with m \
                :content (RFQ :ID \"01930000-0000-7000-8000-000000000001\" :item \"fig\"))";
    let mallory = bind(&server, "mallory").await;
    for forger in [&mallory, &bind(&server, "Bob").await] {
        forger.send(&sally.address(), rfq).unwrap();
        let refusal = receive(forger, 1).await.1.remove(0).to_string();
        assert!(
            refusal.contains("has not proved the name `bob`"),
            "{refusal}"
        );
    }
    assert_eq!(sally.counts().received, 0);

    let to = address(&format!("{url}/sally?from=bob"));
    let client = bare_client(&to).unwrap();
    client.send(&to, rfq).unwrap();
    assert!(receive(&*client, 1).await.1[0].is("reply"));

    let (packet, quotes) = receive(&bob, 1).await;
    let label = quotes[0].get("reply-with").unwrap();
    let answer = format!("(reply :sender bob :in-reply-to {label})");
    mallory.send(&packet.from, answer.as_bytes()).unwrap();
    super::until(|| sally.counts().rejected == 3).await;
    assert_eq!(sally.counts().outbox, 1);
    bob.send(&packet.from, answer.as_bytes()).unwrap();
    soon(sally.idle()).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_router_answers_and_confirms() {
    let server = Nats::start();
    let at = address(&server.url());
    let depot = Router::builder("Depot").serve(Topic::any(), FactBase::new());
    let _depot = depot.listen(at.clone()).start().await.unwrap();
    let joe = Router::builder("joe").peer("Depot", at.clone());
    let joe = joe.start().await.unwrap();
    let answer = joe
        .ask(message("(ask-if :receiver depot :content x)"))
        .await;
    assert_eq!(answer.unwrap().content(), Some(&Expr::word("false")));
    super::until_empty(&server, "+depot").await;

    let refused = Router::builder("ann").facilitator(at).start().await;
    let refusal = refused.err().unwrap().to_string();
    assert!(
        refusal.contains("a facilitator cannot be on NATS"),
        "{refusal}"
    );
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_client_learns_that_there_is_no_queue_or_no_server() {
    let mut server = Nats::start();
    let to = address(&format!("{}/sally", server.url()));
    for _ in 0..2 {
        let client = bare_client(&to).unwrap();
        client.send(&to, b"(tell)").unwrap();
        assert_eq!(event(&*client).await, transport::Event::Closed(to.clone()));
        server.stop();
    }
    let unnamed = bare_client(&address(&server.url())).err().unwrap();
    assert!(unnamed.to_string().contains("names no agent"));
}

fn bare_client(to: &transport::Address) -> Result<std::sync::Arc<dyn Transport>, transport::Error> {
    Ok(enact::__private::client(&transport::Security::default(), "sally", to)?.0)
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_message_that_the_server_turns_out_not_to_take_is_parked_and_the_others_pass() {
    let account = "accounts { shop { jetstream: enabled, users: [{ user: all, password: all }], \
                   limits: { max_payload: 8192 } } }\nno_auth_user: all";
    for settings in ["max_payload: 8192", account] {
        let mut server = Nats::start_with(settings);
        let url = server.url();
        let config = |name| config(name, [("bob", &url), ("sally", &url)]);
        let _sally = seller(config("sally")).await;
        server.stop();
        let bob = buyer(config("bob")).await;
        ask(&bob, &"g".repeat(200_000)).await.unwrap();
        let tickets = order(&bob, 3).await;
        server.restart();
        complete(&bob, &tickets).await;
        let parked = bob.parked();
        assert!(parked.len() == 1 && parked[0].error.contains("8128"));
        let refused = ask(&bob, &"g".repeat(9000)).await.unwrap_err();
        assert_eq!(refused.refusal().unwrap().reason(), enact::Reason::TooLarge);
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn what_waits_in_an_absent_peers_queue_is_not_stored_again() {
    let server = Nats::start();
    let url = server.url();
    let config = |name| config(name, [("bob", &url), ("sally", &url)]);
    seller(config("sally")).await.shutdown().await;
    let bob = buyer(config("bob")).await;
    let tickets = order(&bob, 20).await;
    super::until(|| bob.counts().resent > 1).await;
    let operator = super::operator(&server).await;
    let stream = super::api(&operator, "STREAM.INFO.enact-sally", "").await;
    assert!(stream["state"]["messages"].as_u64().unwrap() <= 21);
    let _sally = seller(config("sally")).await;
    complete(&bob, &tickets).await;
}
