//! Bad messages in bulk, beside honest ones.

use enact::kqml::{MAX_DEPTH, MAX_SIZE};
use enact::{Agent, Config, Group};
use enact_tests::log::Log;
use enact_tests::peer::{RawPeer, field, tell};
use enact_tests::purchase::role;
use enact_tests::{Eager, FixedPrice, purchase_system};

use super::caller::Caller;
use super::{purchase, rfq};

const ROUNDS: u64 = 100;
const BAD_A_ROUND: usize = 1000;
/// A message beyond `MAX_SIZE` comes once in this many rounds.
const ROUNDS_A_GIANT: u64 = 20;
/// More than any `error` or line of the log takes.
const LONGEST_COMPLAINT: usize = 600;

/// `bob` is an honest buyer, and `mallory` is the buyer in the system `side`.
async fn market(listen: &str) -> enact::Result<Group> {
    let config = |name| {
        Config::new(name)
            .agent(name, listen)
            .system("main", purchase_system("bob", "sally"))
    };
    let sally = config("sally")
        .agent("mallory", "local://away")
        .system("side", purchase_system("mallory", "sally"));
    Ok(Group::start([
        Agent::builder(config("bob")).role(role::Buyer, Eager),
        Agent::builder(sally).role(role::Seller, FixedPrice(4)),
    ])
    .await?)
}

fn opening() -> String {
    rfq("mallory").replace("main", "side")
}

/// Each kind of bad message, with a part of the reason for its refusal.
fn bad_messages(round: u64) -> Vec<(Vec<u8>, &'static str)> {
    let good = opening();
    let fresh_key = format!("9{round:011}");
    let deep = "(".repeat(MAX_DEPTH) + &")".repeat(MAX_DEPTH);
    let buy = good
        .replace("RFQ", "Buy")
        .replace("))", " :price 1 :done true))");
    let texts = [
        (good.replace(":content", ""), "a parameter's name"),
        (good.replace("RFQ", "Steal"), "no message `Steal`"),
        (good.replace("\"fig\"", "4"), "expected a string"),
        (good.replace(":item \"fig\"", ""), "no value for `item`"),
        (good.replace("\"fig\"", &deep), "nested more than"),
        (good.replace("fig", &format!("jam {round}")), "`item`"),
        (buy.clone(), "`price`"),
        (buy.replace("000000000001", &fresh_key), "`price`"),
        (good.replace("side", "main"), "not from a peer called"),
        (good.replace("side", &fresh_key), "no system"),
        (
            good.replace(":language", ":receiver sam :language"),
            "not `sam`",
        ),
        (good.replace("mallory", "sally"), "not from a peer called"),
    ];
    let not_text = (
        [&good.as_bytes()[..good.len() - 3], b"\xff\"))"].concat(),
        "not UTF-8",
    );
    texts
        .into_iter()
        .map(|(text, why)| (text.into_bytes(), why))
        .chain([not_text])
        .collect()
}

/// Sends one round, and checks that each message is refused for its own reason.
async fn flood(mallory: &mut Caller, round: u64) {
    let kinds = bad_messages(round);
    let giant = round.is_multiple_of(ROUNDS_A_GIANT).then(|| {
        let text = opening().replace("fig", &"g".repeat(MAX_SIZE));
        (text.into_bytes(), "longer than")
    });
    let mut reasons = Vec::new();
    for (bytes, why) in giant.iter().chain(kinds.iter().cycle()).take(BAD_A_ROUND) {
        let place = bytes.windows(3).position(|it| it == b" x ").unwrap() + 2;
        let label = reasons.len().to_string();
        let labelled = [&bytes[..place], label.as_bytes(), &bytes[place..]].concat();
        labelled
            .chunks(MAX_SIZE)
            .for_each(|piece| mallory.send(piece));
        reasons.push(Some(why));
    }
    for _ in 0..BAD_A_ROUND {
        let answer = mallory.next().await.unwrap();
        assert!(answer.is("error"), "{answer}");
        let number: usize = field(&answer, "in-reply-to")[1..].parse().unwrap();
        let why = reasons[number].take().unwrap();
        assert!(field(&answer, "comment").contains(why), "{why}: {answer}");
    }
}

#[tokio::test]
async fn a_hundred_thousand_bad_messages_are_each_refused_while_purchases_complete()
-> enact::Result<()> {
    let (log, start) = (Log::capture(), std::time::Instant::now());
    let market = market("tcp://:0").await?;
    let mut mallory = Caller::plain(&market["sally"].address());
    mallory.assert_taken(&opening()).await;
    for round in 0..ROUNDS {
        tokio::join!(flood(&mut mallory, round), purchase(&market["bob"]));
    }

    let counts = market["sally"].counts();
    assert_eq!(
        (counts.rejected, counts.received),
        (100_000, 1 + 2 * ROUNDS)
    );
    // No refused message has left an enactment, a task or a message behind.
    assert_eq!((counts.resident, counts.open), (1 + ROUNDS, 1));
    assert_eq!((counts.outbox, counts.parked), (1, 0));
    assert!(
        mallory.bytes_heard < 100_000 * 200,
        "{}",
        mallory.bytes_heard
    );
    let periods = usize::try_from(start.elapsed().as_secs() / 10 + 1)?;
    // Mallory never answers her quote, which is reported once if this takes ten seconds.
    let (text, away) = (log.text(), "`mallory` does not answer");
    assert!(text.matches(away).count() <= 1);
    assert!(text.lines().filter(|it| !it.contains(away)).count() <= periods * 101);
    log.assert_has("left out");
    Ok(())
}

#[tokio::test]
async fn a_short_message_draws_a_short_answer_and_one_short_line() -> enact::Result<()> {
    let log = Log::capture();
    let market = market("tcp://:0").await?;
    let mut mallory = Caller::plain(&market["sally"].address());
    let lines = "g\n".repeat(50_000);
    mallory
        .assert_taken(&opening().replace("fig", &lines))
        .await;
    for wrong in [
        opening(),
        opening().replace("Purchase", &format!("\"{lines}\"")),
        opening().replace(":item", &format!(":|{lines}|")),
    ] {
        let answer = mallory.ask(wrong).await.unwrap();
        assert!(answer.is("error") && answer.to_string().len() < LONGEST_COMPLAINT);
    }
    let lengths: Vec<_> = log.text().lines().map(str::len).collect();
    assert!(
        lengths.len() == 3 && lengths.iter().all(|it| *it < LONGEST_COMPLAINT),
        "{lengths:?}"
    );
    Ok(())
}

#[tokio::test]
async fn a_datagram_of_faults_draws_less_than_twice_its_size() -> enact::Result<()> {
    let market = market("udp://:0").await?;
    let (sally, mallory) = (&market["sally"], RawPeer::bind().await);
    for (fault, times) in [
        ("()", 4000),
        ("(a)", 3000),
        ("(a :reply-with b)", 500),
        ("(a :reply-with b c)", 500),
    ] {
        let faults = fault.repeat(times);
        mallory.send(sally, &faults).await;
        // The agent and its router each answer in order.
        mallory
            .send(sally, opening() + "(a :reply-with last)")
            .await;
        let mut heard = String::new();
        while !heard.contains("(reply") || !heard.contains("last") {
            heard += str::from_utf8(&mallory.packet().await)?;
        }
        assert!(heard.len() < 2 * faults.len(), "{fault}: {}", heard.len());
    }
    Ok(())
}

#[tokio::test]
async fn an_answer_is_never_answered() -> enact::Result<()> {
    let market = market("tcp://:0").await?;
    let mut mallory = Caller::plain(&market["sally"].address());
    for performative in ["error", "sorry", "ERROR"] {
        for rest in [
            "",
            ":reply-with a :in-reply-to b",
            ":reply-with a stray",
            ":comment",
        ] {
            mallory.send(format!("({performative} {rest})"));
        }
    }
    let first = mallory.ask(tell("nobody", "last", "RFQ")).await.unwrap();
    assert_eq!(field(&first, "in-reply-to"), "last");
    Ok(())
}
