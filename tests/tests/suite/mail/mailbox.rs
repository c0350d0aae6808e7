//! What stays in a mailbox, and what is removed.

use std::sync::Arc;

use enact::store::{MemoryStore, Row, Search, Store, Write};
use enact::transport::{Event, Transport};
use enact::{Agent, Builder};
use enact_tests::FixedPrice;
use enact_tests::log::Log;
use enact_tests::purchase::role;
use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::{NEVER, Post, SECRET, bind, config, mailto, purchase, rfq, written};
use crate::nats::agents::seller;
use crate::nats::conformance::{event, message, receive, soon};

/// It never commits a message, and says when it has been given one.
struct Stuck(MemoryStore, tokio::sync::mpsc::UnboundedSender<()>);

impl Store for Stuck {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, enact::Result<()>> {
        if writes.iter().any(|it| matches!(it, Write::AddMessage(_))) {
            self.1.send(()).unwrap();
            return Box::pin(std::future::pending());
        }
        self.0.commit(writes)
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, enact::Result<Vec<Vec<Row>>>> {
        self.0.search(searches)
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, enact::Result<Vec<(String, String)>>> {
        self.0.notes(prefix)
    }
}

/// Runs an agent until `killed`. Its tasks then end wherever they are.
async fn run_until(builder: Builder, killed: impl Future<Output = ()>) {
    let (kill, is_killed) = oneshot::channel::<()>();
    let process = tokio::task::spawn_blocking(|| {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        runtime.unwrap().block_on(async {
            let agent = builder.start().await.unwrap();
            _ = is_killed.await;
            agent
        })
    });
    killed.await;
    drop(kill);
    process.await.unwrap();
}

#[tokio::test]
async fn a_mail_outlasts_a_kill_before_its_commit() {
    let (post, store) = (Post::start(), MemoryStore::default());
    let sally = || Agent::builder(config(&post, "sally", NEVER)).role(role::Seller, FixedPrice(4));
    let mails = [
        written("bob", "sally", &rfq("bob", 1)).await,
        "Subject: enact\r\n\r\n".to_owned(),
    ];
    let (tell, mut commits) = tokio::sync::mpsc::unbounded_channel();
    post.deliver("sally", &mails[0]);
    run_until(sally().store(Stuck(store.clone(), tell)), async {
        soon(commits.recv()).await.unwrap();
        // A later mail shows that the folder has been tended since.
        post.deliver("sally", &mails[1]);
        post.until(|it| it.delivered[1].fetches > 0).await;
    })
    .await;
    assert!(!post.state().delivered[0].is_marked && post.state().submitted.is_empty());

    let sally = sally().store(store).start().await.unwrap();
    post.until(|it| it.delivered[0].is_expunged).await;
    assert_eq!(sally.counts().received, 1);
}

#[tokio::test]
async fn a_packet_comes_until_it_is_confirmed_and_a_replay_does_not() {
    let post = Post::start();
    let sally = bind("sally", post.options("sally"), &["bob"]).await;
    let mail = written("bob", "sally", "(first)").await;
    post.deliver("sally", &mail);
    assert!(matches!(event(&sally).await, Event::Packet(it) if it.bytes == b"(first)"));
    assert_eq!(receive(&sally, 1).await.1, [message("(first)")]);
    post.deliver(
        "sally",
        &mail.replace("Message-ID: <", "Message-ID: <replay."),
    );
    post.deliver("sally", &written("bob", "sally", "(second)").await);
    assert_eq!(receive(&sally, 1).await.1, [message("(second)")]);
    sally.close().await;
    assert_eq!(post.state().count("sally"), 0);
}

#[tokio::test]
async fn other_mail_is_neither_touched_nor_answered() {
    let (post, log) = (Post::start(), Log::capture());
    let true_one = written("bob", "sally", &rfq("bob", 1)).await;
    let others = [
        "From: friend@example.test\r\nSubject: Lunch?\r\n\r\nAt noon.\r\n".to_owned(),
        format!(
            "From: bob@example.test\r\nSubject: KQML\r\n\r\n{}\r\n",
            rfq("bob", 2)
        ),
        written("mallory", "sally", &rfq("bob", 3)).await,
        // Its secret is not the one that Sally has for Pat.
        written("pat", "sally", &rfq("pat", 4)).await,
        written("bob", "carl", &rfq("bob", 5)).await,
        written("sally", "bob", &rfq("sally", 6)).await,
        format!("Auto-Submitted: auto-replied\r\n{true_one}"),
        format!("In-Reply-To: <a@example.test>\r\n{true_one}"),
        true_one[..true_one.len() - 50].to_owned(),
    ];
    for mail in &others {
        post.deliver("sally", mail);
    }
    post.deliver("sally", &written("bob", "sally", &rfq("bob", 7)).await);

    let options = post
        .options("sally")
        .secret("bob", SECRET)
        .secret("pat", "what pat does not have");
    let sally = seller(purchase("sally").agent("pat", mailto("pat")).mail(options)).await;
    post.until(|it| it.delivered[others.len()].is_expunged && !it.submitted.is_empty())
        .await;
    let counts = sally.counts();
    assert_eq!(
        (counts.received, counts.duplicates, counts.rejected),
        (1, 0, 0)
    );
    sally.shutdown().await;

    let state = post.state();
    assert!(
        state.delivered[..others.len()]
            .iter()
            .all(|it| !it.is_marked)
    );
    assert_eq!(state.delivered[0].fetches, 0);
    assert!(state.submitted.iter().all(|it| it.user == "bob"));
    for reason in [
        "no peer is at mallory@example.test",
        "does not prove the secret for `pat`",
        "is meant for carl@example.test",
        "is meant for bob@example.test",
        "it is a reply",
        "it is damaged",
    ] {
        log.assert_has(reason);
    }
}

#[tokio::test]
async fn a_server_that_cannot_expunge_single_mails_has_them_only_marked() {
    let post = Post::start();
    post.change(|it| it.is_basic = true);
    post.deliver("sally", &written("bob", "sally", "(a)").await);
    let sally = bind("sally", post.options("sally"), &["bob"]).await;
    receive(&sally, 1).await;
    sally.close().await;
    let mail = post.state().delivered[0].clone();
    assert!(mail.is_marked && !mail.is_expunged);
}
