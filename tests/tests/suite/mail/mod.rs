//! The mail transport, against a mock of a mail system and against real servers.

mod agents;
mod bounces;
mod mailbox;
mod mock;
mod servers;
mod settings;

use std::time::Duration;

use enact::__private::Mail;
use enact::transport::{MailOptions, Security, Transport};
use enact::{Agent, Config};

use self::mock::Post;
use crate::nats::conformance::{self, address};
use crate::nats::until;

const SECRET: &str = "what the two of them share";
/// Longer than any test, so that nothing is sent twice.
const NEVER: Duration = Duration::from_hours(1);
/// It makes the transport's own waits short too.
const SOON: Duration = Duration::from_secs(1);

fn mailto(user: &str) -> String {
    format!("mailto:{user}@example.test")
}

/// For `bob` or `sally`, with no account yet.
fn purchase(name: &str) -> Config {
    crate::nats::agents::config(name, [("bob", &mailto("bob")), ("sally", &mailto("sally"))])
}

/// For `bob` or `sally`, who share a secret.
fn config(post: &Post, name: &str, resend: Duration) -> Config {
    let other = if name == "bob" { "sally" } else { "bob" };
    purchase(name).mail(post.options(name).secret(other, SECRET).resend(resend))
}

/// A transport that has met these peers, and has one secret for them all.
async fn bind(name: &str, options: MailOptions, peers: &[&str]) -> Mail {
    let options = (peers.iter()).fold(options, |it, peer| it.secret(*peer, SECRET));
    let security = Security::default().mail(options);
    let mail = Box::pin(Mail::bind(name, &address(&mailto(name)), &security)).await;
    let mail = mail.unwrap();
    for peer in peers {
        _ = mail.meet(peer, address(&mailto(peer)));
    }
    mail
}

/// A mail as one transport writes it to another, which no mailbox gets.
async fn written(from: &str, to: &str, messages: &str) -> String {
    let post = Post::start();
    let writer = bind(from, post.options(from), &[to]).await;
    (writer.send(&address(&mailto(to)), messages.as_bytes())).unwrap();
    writer.close().await;
    post.state().submitted[0].text.clone()
}

/// A request for a quote, which differs for each number.
fn rfq(sender: &str, number: u8) -> String {
    format!(
        "(tell :sender {sender} :language bspl :system main :reply-with m{number} \
         :content (RFQ :ID \"01930000-0000-7000-8000-0000000000{number:02x}\" :item \"fig\"))"
    )
}

/// Waits until one message is parked.
async fn parked(agent: &Agent) -> enact::Parked {
    until(|| !agent.parked().is_empty()).await;
    let [parked] = agent.parked().try_into().unwrap();
    parked
}

macro_rules! check {
    ($check:ident) => {
        #[tokio::test]
        async fn $check() {
            let (post, both) = (Post::start(), ["near", "far"]);
            let near = bind("near", post.options("near"), &both).await;
            let far = bind("far", post.options("far"), &both).await;
            conformance::$check(&near, &far).await;
        }
    };
}

conformance::each_check!(check);
