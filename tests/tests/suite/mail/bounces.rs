//! Mail that does not arrive.

use enact::Agent;
use enact::transport::Transport;

use super::{NEVER, Post, bind, config, parked};
use crate::nats::agents::{buyer, complete, order, seller};
use crate::nats::conformance::receive;

/// It returns only the headers of the mail.
fn report(mail: &str, action: &str, status: &str) -> String {
    let head = mail.split_once("\r\n\r\n").unwrap().0;
    format!(
        "Return-Path: <>\r\nFrom: MAILER-DAEMON@example.test\r\n\
         Content-Type: multipart/report; report-type=delivery-status; boundary=b\r\n\r\n\
         --b\r\nContent-Type: message/delivery-status\r\n\r\nReporting-MTA: dns; example.test\r\n\r\n\
         Final-Recipient: rfc822; sally@example.test\r\nAction: {action}\r\nStatus: {status}\r\n\
         Diagnostic-Code: smtp; no \x1b[2J such user\r\n\r\n\
         --b\r\nContent-Type: text/rfc822-headers\r\n\r\n{head}\r\n\r\n--b--\r\n"
    )
}

/// Returns once Bob has read all that is in his mailbox.
async fn catch_up(post: &Post, bob: &Agent) {
    let sally = bind("sally", post.options("sally"), &["bob"]).await;
    sally.send(&bob.address(), b"(ping :reply-with p)").unwrap();
    receive(&sally, 1).await;
    sally.close().await;
}

#[tokio::test]
async fn only_a_permanent_bounce_of_the_very_mail_parks_its_message() {
    let post = Post::start();
    post.change(|it| it.is_losing = true);
    let bob = buyer(config(&post, "bob", NEVER)).await;
    let tickets = order(&bob, 1).await;
    post.until(|it| !it.submitted.is_empty()).await;
    post.change(|it| it.is_losing = false);
    let mail = post.state().submitted[0].text.clone();

    let guess = format!("Message-ID: <enact.{:032}@example.test>\r\n\r\n", 1);
    post.deliver("bob", &report(&guess, "failed", "5.1.1"));
    post.deliver("bob", &report(&mail, "delayed", "4.4.1"));
    post.deliver(
        "bob",
        &format!("Auto-Submitted: auto-replied\r\nSubject: Away\r\n\r\n{mail}"),
    );
    catch_up(&post, &bob).await;
    assert!(bob.parked().is_empty());
    assert_eq!(
        post.state().submitted.len(),
        3,
        "the RFQ, a ping and its answer"
    );

    let bounce = report(&mail, "failed", "5.1.1");
    post.deliver("bob", &bounce);
    let parked = parked(&bob).await;
    assert!(
        parked
            .error
            .ends_with("the mail bounced: no  [2J such user"),
        "{parked}"
    );

    assert!(bob.retry(parked.id));
    post.deliver("bob", &bounce);
    let _sally = seller(config(&post, "sally", NEVER)).await;
    complete(&bob, &tickets).await;
    assert_eq!((bob.parked().len(), bob.counts().refused), (0, 1));
    post.until(|it| it.count("bob") == 5).await;
}

#[tokio::test]
async fn a_refusal_by_the_agents_own_server_parks_the_message() {
    let post = Post::start();
    post.change(|it| it.refusals = ["550 5.1.1 no such user"].into());
    let bob = buyer(config(&post, "bob", NEVER)).await;
    order(&bob, 1).await;
    let parked = parked(&bob).await;
    assert!(parked.error.contains("5.1.1 no such user"), "{parked}");
}
