//! Runs of messages, as a peer with only a socket sees them.

use enact::kqml::{Expr, Message};
use enact::{Agent, Uuid};
use enact_tests::peer::{RawPeer, field, tell};
use enact_tests::purchase::{msg, out};

use super::wire::with_raw_peer;

fn id(number: u128) -> String {
    format!("\"{}\"", Uuid::from_u128(number))
}

fn run(system: &str, first: u64, rows: &str) -> String {
    format!(
        "(tell-run :sender bob :language bspl :system {system} :reply-with r{first}
           :messages (list (RFQ :item :ID) (Haggle :ID)) :content (list {rows}))"
    )
}

fn rfqs(numbers: std::ops::Range<u128>) -> String {
    let rows: Vec<_> = numbers
        .map(|it| format!("(0 \"fig\" {})", id(it)))
        .collect();
    rows.join(" ")
}

/// An answer's performative, range and code.
fn summary(answer: &Message) -> String {
    let fields = ["in-reply-to", "through", "code"].into_iter();
    let fields = fields.filter_map(|it| answer.get(it));
    fields.fold(answer.performative().to_owned(), |all, it| {
        format!("{all} {it}")
    })
}

#[tokio::test]
async fn only_a_label_that_offers_runs_draws_an_acceptance() -> enact::Result<()> {
    let (sally, mut bob) = with_raw_peer("sally", "bob").await?;
    let rfq = format!("RFQ :ID {} :item \"fig\"", id(1));
    for (label, ending) in [
        ("m007", ""),
        ("m00000000000000000007", " :accepts tell-run"),
    ] {
        assert_eq!(
            bob.ask(&sally, tell("bob", label, &rfq)).await.to_string(),
            format!("(reply :sender sally :receiver bob :in-reply-to {label}{ending})")
        );
    }
    Ok(())
}

#[tokio::test]
async fn the_reply_to_many_offers_needs_no_fragments() -> enact::Result<()> {
    let (sally, mut bob) = with_raw_peer("sally", "bob").await?;
    let offer = |number: u128| {
        let rfq = format!("RFQ :ID {} :item \"fig\"", id(number));
        tell("bob", &format!("m{number:020}"), &rfq)
    };
    let packet: Vec<_> = (0..64).map(offer).collect();
    bob.send(&sally, packet.concat()).await;
    let mut acknowledged = 0;
    while acknowledged < packet.len() {
        let reply = bob.next(&["reply"]).await;
        assert!(reply.to_string().len() < 1452, "{reply}");
        let also = reply.get("also").and_then(Expr::as_list);
        acknowledged += 1 + also.map_or(0, <[Expr]>::len);
    }
    assert_eq!(acknowledged, packet.len());
    Ok(())
}

#[tokio::test]
async fn each_message_of_a_run_gets_its_own_verdict_in_a_range() -> enact::Result<()> {
    let (sally, mut bob) = with_raw_peer("sally", "bob").await?;
    let faults = format!("(0 \"jam\" {0}) (1 {0}) (2 {0})", id(1));
    let packet = [
        run(
            "main",
            10,
            &format!("{} {faults} {}", rfqs(0..3), rfqs(3..5)),
        ),
        run("main", 18, &rfqs(4..6)),
        run("other", 20, &rfqs(0..200)),
        run("main", 300, ""),
    ];
    bob.send(&sally, packet.concat()).await;
    for expected in [
        "reply r10 r12",
        "error r13 r13",
        "error r14 r14 other-version",
        "error r15 r15",
        "reply r16 r19",
        "error r20 r219 unknown-system",
        "error r300",
    ] {
        assert_eq!(summary(&bob.next(&["reply", "error"]).await), expected);
    }
    assert_eq!((sally.counts().received, sally.counts().duplicates), (6, 1));
    Ok(())
}

#[tokio::test]
async fn a_datagram_of_alternating_verdicts_draws_only_its_share_of_answers() -> enact::Result<()> {
    let (sally, mut bob) = with_raw_peer("sally", "bob").await?;
    let packet = run("main", 1, &format!("{} () ", rfqs(0..1)).repeat(128));
    bob.send(&sally, &packet).await;
    bob.send(&sally, run("main", 1000, &rfqs(0..1))).await;
    let mut answers = 0;
    while summary(&bob.next(&["reply", "error"]).await) != "reply r1000 r1000" {
        answers += 1;
    }
    assert_eq!(answers, 8 + packet.len() / 128);
    Ok(())
}

async fn ask_for(bob: &Agent, items: &[&str]) -> enact::Result<()> {
    let decision = bob.decision();
    let form = decision.forms::<msg::Rfq>().one().await?;
    for item in items {
        let (id, item) = (enact::fresh(), (*item).into());
        decision.send(&form, out::Rfq { id, item })?;
    }
    decision.commit().await
}

/// Sally accepts runs, and is sent one of three items. Returns its first number, and the key
/// of its second message.
async fn agree(bob: &Agent, sally: &mut RawPeer) -> enact::Result<(u64, String)> {
    ask_for(bob, &["yam"]).await?;
    let label = field(&sally.next(&["tell"]).await, "reply-with");
    let acceptance = format!("(reply :sender sally :in-reply-to {label} :accepts tell-run)");
    sally.send(bob, acceptance).await;
    bob.idle().await;
    ask_for(bob, &["fig", "jam", "tea"]).await?;
    let run = sally.next(&["tell-run"]).await;
    assert_eq!(field(&run, "messages"), "(list (RFQ :ID :item))");
    let [_, _, jam, _] = run.content().and_then(Expr::as_list).unwrap() else {
        panic!("{run}");
    };
    let key = jam.as_list().unwrap()[1].as_string().unwrap().to_owned();
    Ok((field(&run, "reply-with")[1..].parse()?, key))
}

// The clock stands still for as long as the test keeps a blocking task waiting, so nothing is sent
// again for want of an answer.
fn stop_the_clock() -> impl Sized {
    let (guard, released) = std::sync::mpsc::channel::<()>();
    tokio::time::pause();
    tokio::task::spawn_blocking(move || released.recv_timeout(enact_tests::peer::PATIENCE));
    guard
}

#[tokio::test]
async fn a_refusal_in_a_run_parks_that_message_alone() -> enact::Result<()> {
    let (bob, mut sally) = with_raw_peer("bob", "sally").await?;
    let _stopped = stop_the_clock();
    let (first, key) = agree(&bob, &mut sally).await?;
    let answers = [("reply", 0), ("error", 1), ("reply", 2)].map(|(verb, position)| {
        let number = first + position;
        format!("({verb} :sender sally :in-reply-to r{number} :through r{number})")
    });
    sally.send(&bob, answers.concat()).await;
    bob.idle().await;
    let parked = bob.parked();
    assert_eq!((parked.len(), &parked[0].keys["ID"]), (1, &key.into()));
    Ok(())
}

#[tokio::test]
async fn whatever_a_peer_says_to_a_run_that_it_has_not_read_its_messages_follow_as_tells()
-> enact::Result<()> {
    let _stopped = stop_the_clock();
    for verb in ["error", "sorry", "reply"] {
        let (bob, mut sally) = with_raw_peer("bob", "sally").await?;
        let (first, _) = agree(&bob, &mut sally).await?;
        let answer = format!("({verb} :sender sally :in-reply-to r{first})");
        sally.send(&bob, answer).await;
        for item in ["fig", "jam", "tea"] {
            let tell = sally.next(&["tell", "tell-run"]).await;
            assert!(tell.is("tell") && field(&tell, "content").contains(item));
        }
        assert_eq!((bob.counts().refused, bob.counts().outbox), (0, 3));
    }
    Ok(())
}
