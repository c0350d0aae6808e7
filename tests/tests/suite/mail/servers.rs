//! Postfix and Dovecot, with TLS and logins.

use std::fs;

use enact::transport::{MailOptions, Transport};
use enact::{Agent, Config};
use enact_tests::log::Log;
use enact_tests::mail::{MailServers, PASSWORD};
use enact_tests::purchase_system;

use super::{SECRET, bind, mailto, parked, purchase, until};
use crate::nats::agents::{buyer, complete, order, seller};
use crate::nats::conformance;
use crate::nats::login::certify;

fn start(users: &[&str]) -> MailServers {
    MailServers::start(users, |folder| certify(folder, "server"))
}

fn options(servers: &MailServers, user: &str) -> MailOptions {
    MailOptions::new(servers.url("smtps"), servers.url("imaps"))
        .password(format!("{user}@example.test"), PASSWORD)
        .authority(servers.folder().join("server-authority.pem"))
}

/// From a file, as users have it. The `ending` of the schemes says how TLS begins.
fn config(servers: &MailServers, name: &str, other: &str, ending: &str) -> Config {
    let [smtp, imap] = ["smtp", "imap"].map(|it| servers.url(&format!("{it}{ending}")));
    fs::write(
        servers.folder().join("shared.secret"),
        format!("{SECRET}\n"),
    )
    .unwrap();
    let text = format!(
        "name = '{name}'
        store = '{name}.db'
        [agents]
        {name} = 'mailto:{name}@example.test'
        {other} = {{ address = 'mailto:{other}@example.test', secret = {{ file = 'shared.secret' }} }}
        [mail]
        smtp = '{smtp}'
        imap = '{imap}'
        user = '{name}@example.test'
        password = '{PASSWORD}'
        authority = 'server-authority.pem'
        resend_seconds = 5"
    );
    let config = Config::from_toml(&text, servers.folder().join("agent.toml")).unwrap();
    config.system("main", purchase_system("bob", "sally"))
}

#[tokio::test]
#[ignore = "needs Postfix, Dovecot and root"]
async fn purchases_complete_across_a_restart_of_the_servers() {
    let (mut servers, log) = (start(&["bob", "sally"]), Log::capture());
    let bob = buyer(config(&servers, "bob", "sally", "")).await;
    let sally = seller(config(&servers, "sally", "bob", "s")).await;
    let mut tickets = order(&bob, 20).await;
    until(|| sally.counts().received > 0).await;
    servers.stop();
    tickets.extend(order(&bob, 20).await);
    until(|| {
        ["mail waits for", "mail cannot be read"]
            .iter()
            .all(|it| log.text().contains(it))
    })
    .await;
    servers.resume();
    complete(&bob, &tickets).await;
    assert_eq!((sally.counts().received, sally.counts().rejected), (80, 0));
    until(|| servers.inbox("bob").is_empty() && servers.inbox("sally").is_empty()).await;
    assert!(!log.text().contains("hunter2"));
}

#[tokio::test]
#[ignore = "needs Postfix, Dovecot and root"]
async fn a_bounce_and_a_refusal_to_relay_each_park_the_message() {
    let servers = start(&["bob"]);
    for (sally, cause) in [
        ("mailto:sally@example.test", "the mail bounced: 550 5.1.1"),
        ("mailto:sally@elsewhere.test", "Relay access denied"),
    ] {
        let options = options(&servers, "bob").secret("sally", SECRET);
        let bob = buyer(purchase("bob").agent("sally", sally).mail(options)).await;
        order(&bob, 1).await;
        let parked = parked(&bob).await;
        assert!(parked.error.contains(cause), "{parked}");
        bob.shutdown().await;
    }
    let inbox = servers.inbox("bob");
    assert!(
        inbox.len() == 1 && inbox[0].ends_with(":2,"),
        "the bounce is unread: {inbox:?}"
    );
}

#[tokio::test]
#[ignore = "needs Postfix, Dovecot and root"]
async fn a_wrong_password_or_an_unknown_authority_stops_the_start() {
    let servers = start(&["bob"]);
    certify(servers.folder(), "other");
    let (sound, user) = (options(&servers, "bob"), "bob@example.test");
    for (options, server, reason) in [
        (
            sound.clone().smtp_password(user, "wrong"),
            "SMTP",
            "refused the login",
        ),
        (
            sound
                .clone()
                .password(user, "wrong")
                .smtp_password(user, PASSWORD),
            "IMAP",
            "refused the login",
        ),
        (
            sound.authority(servers.folder().join("other-authority.pem")),
            "SMTP",
            "TLS failed",
        ),
    ] {
        let config = Config::new("bob").agent("bob", mailto("bob")).mail(options);
        let refusal = Agent::builder(config)
            .start()
            .await
            .err()
            .unwrap()
            .to_string();
        assert!(
            refusal.contains(server) && refusal.contains(reason),
            "{refusal}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Postfix, Dovecot and root"]
async fn the_transport_conforms() {
    // Each check has mailboxes of its own, since it may leave mail.
    let users: Vec<_> = (0..32).map(|it| format!("user{it}")).collect();
    let users: Vec<_> = users.iter().map(String::as_str).collect();
    let (servers, mut pairs) = (start(&users), users.chunks(2));
    macro_rules! check {
        ($check:ident) => {
            let both = pairs.next().unwrap();
            let near = bind(both[0], options(&servers, both[0]), both).await;
            let far = bind(both[1], options(&servers, both[1]), both).await;
            conformance::$check(&near, &far).await;
            tokio::join!(near.close(), far.close());
        };
    }
    conformance::each_check!(check);
}
