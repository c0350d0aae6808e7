//! Mistakes in a configuration for mail.

use enact::kqml::Facilitator;
use enact::transport::{MailOptions, Security};
use enact::{Agent, Config};
use enact_tests::log::Log;
use miette::Diagnostic;

use super::{Post, SECRET, mailto};
use crate::nats::conformance::address;

const FILE: &str = "name = 'sally'
[agents]
sally = 'mailto:sally@example.test'
bob = { address = 'mailto:bob@example.test', secret = 'hunter2 and then some' }
[mail]
smtp = 'smtps://mail.example.test'
imap = 'imaps://mail.example.test'
user = 'sally'
password = 'hunter2'
";

#[test]
fn each_mistake_in_a_file_is_named_and_no_secret_is_shown() {
    let config = Config::from_toml(FILE, "sally.toml").unwrap();
    assert!(!format!("{config:?}").contains("hunter2"));
    let table = &FILE[FILE.find("[mail]").unwrap()..];
    for (right, wrong, reason) in [
        (" and then some", "", "at least 16 characters"),
        ("secret =", "secrte =", "unknown field"),
        (
            "'hunter2 and then some'",
            "{ env = 'ENACT_UNSET' }",
            "`ENACT_UNSET` is not set",
        ),
        (
            "mailto:bob@example.test",
            "udp://:1",
            "only for a `mailto:` address",
        ),
        ("mailto:bob@", "bob@", "start with a scheme"),
        ("name = 'sally'", "name = 'bob'", "goes with the peer"),
        (table, "", "needs `[mail]`"),
        ("smtps://mail", "mail", "write `smtps://HOST`"),
        ("imaps://", "smtps://", "write `imaps://HOST`"),
        (
            "imaps://",
            "imaps://sally:hunter2@",
            "belongs in `user` and `password`",
        ),
        (
            "smtps://mail.example.test",
            "smtp://mail.example.test:465",
            "is for `smtps://`",
        ),
        ("user = 'sally'", "", "missing field `user`"),
        ("[mail]", "[mail]\nsmtp_password = 'hunter2'", "go together"),
        (
            "[mail]",
            "[mail]\naddress = 'mailto:sally'",
            "write one mailbox",
        ),
        (
            "[mail]",
            "[mail]\nresend_seconds = 0",
            "a whole number above 0",
        ),
    ] {
        let text = FILE.replace(right, wrong);
        let error = Config::from_toml(&text, "sally.toml").unwrap_err();
        let source = error
            .source_code()
            .unwrap()
            .read_span(&(0..text.len()).into(), 0, 0);
        let shown = format!(
            "{error:?}{}",
            str::from_utf8(source.unwrap().data()).unwrap()
        );
        assert!(
            shown.contains(reason) && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[tokio::test]
async fn what_waiting_will_not_mend_stops_the_start() {
    let post = Post::start();
    let (sally, bob) = (mailto("sally"), mailto("bob"));
    let (sally, bob, bare) = (&*sally, &*bob, post.options("sally"));
    let sound = || Some(bare.clone().secret("bob", SECRET));
    let changed = |change: fn(MailOptions) -> MailOptions| sound().map(change);
    for (own, peer, options, reason) in [
        (sally, bob, None, "needs servers and a login"),
        (sally, bob, Some(bare.clone()), "`bob` needs a secret"),
        (
            sally,
            bob,
            changed(|it| it.secret("bob", "short")),
            "at least 16",
        ),
        (
            sally,
            bob,
            changed(|it| it.password("sally", "wrong")),
            "refused the login",
        ),
        (
            sally,
            bob,
            changed(|it| it.folder("Agent")),
            "refused the folder `Agent`",
        ),
        (
            sally,
            bob,
            changed(|it| it.starttls(true)),
            "refused STARTTLS",
        ),
        (
            sally,
            bob,
            changed(|it| it.authority("absent.pem")),
            "absent.pem",
        ),
        (
            sally,
            bob,
            changed(|it| it.address(mailto("other"))),
            "one mailbox",
        ),
        (sally, sally, sound(), "`sally` has it"),
        (
            sally,
            "mailto://bob@example.test",
            sound(),
            "as in `mailto:sally@",
        ),
        (
            "mailto://sally@example.test",
            bob,
            sound(),
            "as in `mailto:sally@",
        ),
        ("local://", bob, sound(), "a mailbox of its own"),
    ] {
        let mut config = Config::new("sally").agent("sally", own).agent("bob", peer);
        if let Some(options) = options {
            config = config.mail(options);
        }
        let refusal = Agent::builder(config).start().await.expect_err(reason);
        assert!(refusal.to_string().contains(reason), "{refusal}");
    }
    let security = Security::default().mail(bare.clone());
    let refusal = Facilitator::bind_with(&address(sally), &security)
        .await
        .err()
        .unwrap();
    assert!(
        refusal.to_string().contains("a facilitator cannot"),
        "{refusal}"
    );
}

#[tokio::test]
async fn servers_that_are_away_do_not_stop_the_start() {
    // It holds a port on which nothing listens.
    let (log, socket) = (Log::capture(), tokio::net::TcpSocket::new_v4().unwrap());
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let away = socket.local_addr().unwrap();
    let options = MailOptions::new(format!("smtp://{away}"), format!("imap://{away}"));
    let config = Config::new("sally").agent("sally", mailto("sally"));
    let sally = Agent::builder(config.mail(options.password("sally", "hunter2")));
    sally.start().await.unwrap().shutdown().await;
    log.assert_has(&format!("the SMTP server at {away} is away"));
    log.assert_has(&format!("the IMAP server at {away} is away"));
    assert!(!log.text().contains("unfinished"));
}
