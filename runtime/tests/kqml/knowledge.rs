//! Each performative that a knowledge base serves, spoken raw over TCP.

use enact::kqml::{FactBase, Router, Topic};
use tokio::io::AsyncWriteExt;

use crate::support::{Wire, address, comment, expr, soon};

async fn serving(facts: FactBase) -> (Router, Wire) {
    let router = Router::builder("depot").listen(address("tcp://:0"));
    let router = router.serve(Topic::any(), facts).start().await.unwrap();
    let wire = Wire::to(&router.address()).await;
    (router, wire)
}

async fn depot() -> (FactBase, Router, Wire) {
    let facts = FactBase::new();
    for fact in ["(stock bolt 40)", "(stock nut 7)", "(made (of bolt steel))"] {
        facts.insert(expr(fact));
    }
    let (router, wire) = serving(facts.clone()).await;
    (facts, router, wire)
}

/// Lines that start with `>` are said, and the others are heard. Nothing else is.
async fn converse(wire: &mut Wire, script: &str) {
    for line in script.lines().map(str::trim).filter(|it| !it.is_empty()) {
        match line.strip_prefix('>') {
            Some(said) => wire.say(said).await,
            None => drop(wire.hears(line).await),
        }
    }
    wire.hears_nothing().await;
}

macro_rules! scripts {
    ($($name:ident: $script:literal)*) => {$(
        #[tokio::test]
        async fn $name() {
            let (_, _router, mut wire) = depot().await;
            converse(&mut wire, $script).await;
        }
    )*};
}

scripts! {
    ask_if: "
        > (ask-if :content (stock bolt ?n)) (ask-if :content (stock cog ?n))
        (reply :content true)
        (reply :content false)"
    ask_one: "
        > (ASK-ONE :sender joe :reply-with (job 4) :language kif :content (STOCK ?part ?n))
        (reply :sender depot :receiver joe :in-reply-to (job 4) :language kif :content (stock bolt 40))
        > (ask-one :aspect (left ?n) :content (stock nut ?n))
        (reply :content (left 7))
        > (ask-one :reply-with q :content (stock cog ?n))
        (sorry :in-reply-to q)"
    ask_all: "
        > (ask-all :content (stock ?part ?n)) (ask-all :content (stock cog ?n))
        (reply :content ((stock bolt 40) (stock nut 7)))
        (reply :content ())"
    ask_in: "
        > (ask-in :content bolt) (ask-about :content (of ?part steel))
        (reply :content ((stock bolt 40) (made (of bolt steel))))
        (reply :content ((made (of bolt steel))))"
    stream_all_and_eos: "
        > (stream-all :reply-with s :aspect ?part :content (stock ?part ?n))
        (tell :in-reply-to s :content bolt)
        (tell :in-reply-to s :content nut)
        (eos :in-reply-to s)"
    stream_in: "
        > (stream-in :reply-with s :content steel)
        (tell :in-reply-to s :content (made (of bolt steel)))
        (eos :in-reply-to s)"
    evaluate: "
        > (tell :content (= (price bolt) 0.25))
        > (evaluate :content (* (price bolt) (- 50 6 4) (- 1))) (evaluate :content '(a b))
        (reply :content -10)
        (reply :content (a b))
        > (evaluate :content (/ 1 0)) (evaluate :content (price nut))
        (sorry)
        (sorry)"
    tell_and_untell: r#"
        > (tell :content (note "?x")) (tell :content (NOTE "?x")) (untell :content (STOCK nut 7))
        > (ask-all :content (note ?n)) (ask-if :content (stock nut ?n))
        (reply :content ((note "?x")))
        (reply :content false)
        > (cancel :reply-with c :content (tell :content (note "?x"))) (ask-if :content (note ?n))
        (reply :in-reply-to c :content ok)
        (reply :content false)"#
    import_and_export: "
        > (import :content ((open north) (open south))) (export :content (open ?dock)) (export)
        (reply :content ((open north) (open south)))
        (reply :content ((stock bolt 40) (stock nut 7) (made (of bolt steel)) (open north) (open south)))"
    advertise_and_unadvertise: "
        > (advertise :sender joe :content (ask-one :content (weight ?x)))
        > (ask-one :aspect ?who :content (advertised ?who ?what))
        (reply :content joe)
        > (unadvertise :sender joe :content (ask-one :content (weight ?x)))
        > (ask-if :content (advertised ?who ?what))
        (reply :content false)"
    error_for_what_is_not_understood: "
        > (ask-one :reply-with a) (juggle :reply-with b) (standby :reply-with c :content (tell :content x))
        (error :in-reply-to a)
        (error :in-reply-to b)
        (error :in-reply-to c)"
    no_answer_to_a_refusal_or_a_stray_answer: "
        > (error :reply-with a :comment \"x\") (sorry :reply-with b) (ERROR :comment) (sorry x)
        > (reply :content a) (eos :in-reply-to gone) (tell :in-reply-to gone :content (late))
        > (ask-if :content (late))
        (reply :content false)"
}

#[tokio::test]
async fn achieve_and_unachieve() {
    let (facts, _router, mut wire) = depot().await;
    let script = "
        > (achieve :content (stock bolt 40)) (achieve :content (open north))
        > (achieve :content (open south)) (achieve :content (open east)) (achieve :content (lit))
        > (unachieve :content (open north)) (cancel :content (achieve :content (open east)))";
    converse(&mut wire, script).await;
    assert_eq!(facts.goals(), [expr("(open south)"), expr("(lit)")]);
    facts.insert(expr("(lit)"));
    assert_eq!(facts.take_goal().await, expr("(open south)"));
    let (awaited, ()) = tokio::join!(
        soon(facts.take_goal()),
        wire.say("(achieve :content (swept))")
    );
    assert_eq!(awaited, expr("(swept)"));
}

#[tokio::test]
async fn standby_ready_next_rest_and_discard() {
    let (_, _router, mut wire) = depot().await;
    for (asked, label) in [
        (
            "(standby :reply-with g :content (stream-all :reply-with q :content ?s))",
            "q",
        ),
        ("(generator :reply-with g :content ?s)", "g"),
        ("(generate :reply-with g :content ?s)", "g"),
    ] {
        let mut ready = async || {
            let ready = wire.asks(asked, "(ready :in-reply-to g)").await;
            ready.get("reply-with").unwrap().clone()
        };
        let (kept, dropped) = (ready().await, ready().await);
        let script = format!(
            "> (next :in-reply-to {kept})
            (tell :in-reply-to {label} :content (stock bolt 40))
            > (discard :in-reply-to {dropped}) (next :reply-with late :in-reply-to {dropped})
            (sorry :in-reply-to late)
            > (next :sender stranger :reply-with theirs :in-reply-to {kept})
            (sorry :in-reply-to theirs)
            > (rest :in-reply-to {kept})
            (tell :in-reply-to {label} :content (stock nut 7))
            (tell :in-reply-to {label} :content (made (of bolt steel)))
            (eos :in-reply-to {label})"
        );
        converse(&mut wire, &script).await;
    }
}

#[tokio::test]
async fn subscribe_monitor_and_cancel() {
    let monitor = "(monitor :reply-with m :content (stock nut ?n))";
    let subscribe = "(subscribe :reply-with m :content (ask-one :content (stock nut ?n)))";
    for (asked, naming) in [
        (monitor, ":in-reply-to m".to_owned()),
        (subscribe, format!(":content {subscribe}")),
    ] {
        let (_, _router, mut wire) = depot().await;
        let script = format!(
            "> {asked}
            (tell :in-reply-to m :content (stock nut 7))
            > (untell :content (stock nut 7)) (tell :content (stock cog 1)) (tell :content (stock nut 6))
            (untell :in-reply-to m :content (stock nut 7))
            (tell :in-reply-to m :content (stock nut 6))
            > (cancel :reply-with c {naming}) (tell :reply-with t :content (stock nut 5))
            (reply :in-reply-to c)
            (reply :in-reply-to t)"
        );
        converse(&mut wire, &script).await;
    }
}

#[tokio::test]
async fn a_read_only_base_answers_and_stays_as_it_is() {
    let facts = FactBase::new();
    facts.insert(expr(r#"(Quote :ID "a" :item "fig" :price 4)"#));
    let (_router, mut wire) = serving(facts.read_only()).await;
    let script = r#"
        > (tell :content (a)) (import :content ((b))) (achieve :content (c)) (untell :content (d))
        (sorry)
        (sorry)
        (sorry)
        (sorry)
        > (ask-all :aspect ?p :content (Quote :price ?p :item "fig"))
        (reply :content (4))"#;
    converse(&mut wire, script).await;
    assert_eq!(facts.find(&expr("?any")).len(), 1);
}

#[tokio::test]
async fn malformed_text_is_told_where() {
    let (_, _router, mut wire) = depot().await;
    let error = wire
        .asks(
            "(ask-one :reply-with q\n :content #x)",
            "(error :in-reply-to q)",
        )
        .await;
    assert!(comment(&error).starts_with("line 2, column 11:"), "{error}");
    wire.asks("(ask-if :content ?any)", "(reply :content true)")
        .await;
}

#[tokio::test]
async fn one_peer_cannot_open_conversations_without_end() {
    let (_, router, mut wire) = depot().await;
    wire.say(&"(monitor :content (none))".repeat(256)).await;
    wire.asks(
        "(monitor :reply-with over :content (none))",
        "(sorry :in-reply-to over)",
    )
    .await;
    let mut other = Wire::to(&router.address()).await;
    other
        .asks("(monitor :content (stock nut ?n))", "(tell)")
        .await;
}

#[tokio::test]
async fn a_peer_that_stops_writing_gets_its_answers() {
    let (_, _router, mut wire) = depot().await;
    wire.say("(stream-all :content (stock nut ?n))").await;
    wire.stream.shutdown().await.unwrap();
    wire.hears("(tell :content (stock nut 7))").await;
    wire.hears("(eos)").await;
}
