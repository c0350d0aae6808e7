//! Names, routing and limits at the facilitator, spoken raw over TCP.

use enact::kqml::{Error, Facilitator, MAX_SIZE};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{Wire, address, comment, facilitator, message, soon};

const ADDS: &str = "(subscribe :content (request &key :content (add . *)))";

#[tokio::test]
async fn register_and_route_by_name_or_group() {
    let hub = facilitator().await;
    let mut ann = Wire::named("Ann", &hub, "").await;
    let mut bob = Wire::named(
        "bob :group (dock yard)",
        &hub,
        "(register :name bert :group dock)",
    )
    .await;
    let mut cy = Wire::named("cy :group \"(DOCK)\"", &hub, "").await;
    ann.say("(Weigh :receiver BOB :content (x 007 |a b| '\"q\"))")
        .await;
    let untouched = "(Weigh :receiver BOB :content (x 007 |a b| '\"q\") :sender Ann)";
    assert_eq!(bob.next().await, message(untouched));
    ann.say("(tell :receiver dock :content lunch)").await;
    for member in [&mut bob, &mut cy] {
        member.hears("(tell :content lunch)").await;
        member.hears_nothing().await;
    }
    bob.say("(tell :receiver ann) (tell :sender bert :receiver ann)")
        .await;
    ann.hears("(tell :sender bob)").await;
    ann.hears("(tell :sender bert)").await;
    ann.asks(
        "(tell :receiver nobody :reply-with t)",
        "(error :in-reply-to t :absent nobody)",
    )
    .await;
}

#[tokio::test]
async fn a_connection_speaks_only_for_its_own_names() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, ADDS).await;
    let mut eve = Wire::named("eve", &hub, "(advertise :content (tell))").await;
    for claim in [
        "(register :name ANN)",
        "(register :name facilitator)",
        "(unregister :name ann)",
        "(cancel :content (register :name ann))",
        "(transport-address :name ann :content \"tcp://127.0.0.1:1\")",
        "(tell :sender ann :receiver ann)",
        "(tell :sender nobody :receiver ann)",
        "(tell :sender facilitator :receiver ann)",
        "(advertise :sender ann :content (tell))",
        "(forward :from ann :to ann :content (tell))",
        "(forward :from ann :receiver ann :content (tell))",
        "(|FORWARD| :|from| ann :receiver ann :content (tell))",
        "(forward :to ann :content (tell :sender ann))",
        "(route :to ann :content (forward :from ann :content (tell)))",
        "(broadcast :from ann :content (tell))",
        "(recruit :from ann :content (tell))",
        "(tell :receiver ann :from ann)",
        "(tell :receiver ann :from eve :from ann)",
        "(route :to ann :content (tell :from ann))",
        "(forward :to ann :content (tell :sender nil :sender ann))",
    ] {
        eve.asks(claim, "(error)").await;
    }
    eve.asks(
        &format!("(cancel :reply-with c :content {ADDS})"),
        "(sorry)",
    )
    .await;
    eve.say("(route :to ann :from eve :content (tell :from EVE :content (trip :from rome)))")
        .await;
    ann.hears("(tell :from EVE)").await;
    eve.say("(request :sender eve :sender ann :content (add))")
        .await;
    assert_eq!(
        ann.next().await,
        message("(request :sender eve :content (add))")
    );
}

#[tokio::test]
async fn a_nameless_connection_is_lent_a_name_for_answers() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, "").await;
    let mut guest = Wire::to(&hub.address()).await;
    guest.say("(ask-if :receiver ann :content x)").await;
    let asked = ann.next().await;
    ann.say(&format!(
        "(reply :receiver {})",
        asked.get("sender").unwrap()
    ))
    .await;
    guest.hears("(reply :sender ann)").await;
}

#[tokio::test]
async fn unregister_or_leaving_takes_everything_along() {
    let hub = facilitator().await;
    let mut bob = Wire::named("bob", &hub, "").await;
    for leaves in [false, true] {
        let declared = format!("{ADDS}(advertise :content (ask-one))");
        let mut ann = Wire::named("ann", &hub, &declared).await;
        if leaves {
            ann.stream.shutdown().await.unwrap();
            soon(ann.stream.read_to_end(&mut Vec::new())).await.unwrap();
        } else {
            ann.asks(
                "(unregister :name ann :reply-with u)",
                "(reply :in-reply-to u)",
            )
            .await;
        }
        bob.asks("(tell :receiver ann)", "(error)").await;
        bob.asks("(request :content (add 1))", "(sorry)").await;
        bob.asks("(recommend :content (ask-one))", "(sorry)").await;
    }
}

#[tokio::test]
async fn transport_address_binds_and_tells() {
    let hub = facilitator().await;
    let _ann = Wire::named(
        "ann",
        &hub,
        "(transport-address :content \"udp://127.0.0.1:7\")",
    )
    .await;
    let mut bob = Wire::named("bob", &hub, "").await;
    bob.asks(
        "(transport-address :name ANN)",
        "(reply :content \"udp://127.0.0.1:7\")",
    )
    .await;
    bob.asks("(transport-address :name bob)", "(sorry)").await;
}

#[tokio::test]
async fn subscribe_to_a_pattern() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, ADDS).await;
    let mut bob = Wire::named(
        "bob",
        &hub,
        "(subscribe :content (request :content (?verb 1 2)))",
    )
    .await;
    bob.asks(
        "(REQUEST :reply-with r :content (ADD 1 2))",
        "(request :sender bob)",
    )
    .await;
    ann.hears("(request :sender bob :reply-with r :content (ADD 1 2))")
        .await;
    bob.asks(
        "(request :reply-with s :content (sub 3))",
        "(sorry :in-reply-to s)",
    )
    .await;
    bob.say("(tell :content (module-status ready))").await;
    bob.hears_nothing().await;
    ann.say(&format!("(deny :content {ADDS})")).await;
    ann.asks("(request :content (add))", "(sorry)").await;
    ann.asks("(subscribe :content (price ?x))", "(error)").await;
}

#[tokio::test]
async fn subscribe_to_a_query_or_monitor_it() {
    let hub = facilitator().await;
    let subscribe =
        "(subscribe :reply-with m :ontology nyse :content (ask-one :content (price ibm ?p)))";
    let monitor = "(monitor :reply-with m :ontology nyse :content (price ibm ?p))";
    let mut ticker = Wire::named("ticker", &hub, "").await;
    for (name, asked) in [("ann", subscribe), ("bob", monitor)] {
        let mut joe = Wire::named(name, &hub, asked).await;
        ticker
            .say("(tell :content (price dec 9)) (tell :ontology lse :content (price ibm 1))")
            .await;
        ticker.say("(tell :receiver facilitator :content (price IBM 14)) (untell :content (price ibm 14))").await;
        joe.hears("(tell :sender ticker :in-reply-to m :content (price IBM 14))")
            .await;
        joe.hears("(untell :in-reply-to m)").await;
        joe.asks(
            "(cancel :in-reply-to m :reply-with c)",
            "(reply :in-reply-to c)",
        )
        .await;
        ticker.say("(tell :content (price ibm 15))").await;
        ticker.hears_nothing().await;
        joe.hears_nothing().await;
    }
}

#[tokio::test]
async fn a_cancel_of_nothing_here_is_routed_like_any_message() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, "(subscribe :content (cancel . *))").await;
    let _bob = Wire::named("bob", &hub, "(cancel :content (achieve :content (lit)))").await;
    ann.hears("(cancel :sender bob)").await;
}

#[tokio::test]
async fn forward_keeps_its_wrapper_and_route_drops_it() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, "").await;
    let mut bob = Wire::named("bob", &hub, ADDS).await;
    ann.say("(forward :to bob :content (tell :content hi))")
        .await;
    bob.hears("(forward :from ann :to bob :receiver bob :content (tell :content hi))")
        .await;
    ann.say("(route :to bob :reply-with r :content (ask-if :content hi))")
        .await;
    bob.hears("(ask-if :sender ann :receiver bob :reply-with r :content hi)")
        .await;
    ann.say("(route :content (request :content (add)))").await;
    bob.hears("(request :sender ann)").await;
    ann.asks("(forward :to nobody :content (tell))", "(error)")
        .await;
}

#[tokio::test]
async fn broadcast_reaches_each_other_connection_once() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, "").await;
    let bob = Wire::named("bob", &hub, "(register :name bert)").await;
    let cy = Wire::named("cy", &hub, "").await;
    ann.say(&"(broadcast :reply-with b :content (tell :content fire))".repeat(2))
        .await;
    ann.hears_nothing().await;
    for mut other in [bob, cy] {
        other.hears("(tell :sender ann :content fire)").await;
        other.hears_nothing().await;
    }
}

#[tokio::test]
async fn malformed_input_is_told_where_and_all_go_on() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, "").await;
    let mut stuck = Wire::named("stuck", &hub, "").await;
    stuck.say("(tell :content \"never closed").await;
    let oversized = format!("(tell :content \"{}\")", "x".repeat(MAX_SIZE));
    let deep = format!("(tell :content {}{})", "(".repeat(9999), ")".repeat(9999));
    for (text, place) in [
        ("hello\n", "line 1, column 1:"),
        ("[1, 2]\n", "line 1, column 1:"),
        ("()", "line 1, column 2:"),
        ("(tell\n  (open depot))", "line 2, column 3:"),
        ("(tell :content ,x)", "line 1, column 16:"),
        (&oversized, "line 1, column 4194305:"),
        (&deep, "line 1, column 527:"),
    ] {
        let error = ann.asks(text, "(error :sender facilitator)").await;
        assert!(comment(&error).starts_with(place), "{error}");
    }
    ann.say(
        "(error :comment) (sorry #) (error :receiver nobody) (error :sender eve :reply-with e)",
    )
    .await;
    ann.hears_nothing().await;
    stuck.stream.shutdown().await.unwrap();
    assert!(comment(&stuck.next().await).contains("never closed"));
}

#[tokio::test]
async fn a_client_that_never_reads_is_dropped_and_holds_up_nobody() {
    let hub = facilitator().await;
    let everything = "(subscribe :content (tell . *))";
    let _deaf = Wire::named("deaf", &hub, everything).await;
    let mut ann = Wire::named("ann", &hub, everything).await;
    let large = format!("(tell :content \"{}\")", "x".repeat(1 << 20));
    for _ in 0..48 {
        ann.asks(&large, "(tell :sender ann)").await;
    }
    ann.asks("(tell :receiver deaf)", "(error :absent deaf)")
        .await;
}

#[tokio::test]
async fn what_a_connection_declares_is_bounded() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, "").await;
    let content = format!("(tell :content \"{}\")", "x".repeat(3 << 19));
    let advertise = format!("(advertise :reply-with a :content {content})");
    ann.asks(&advertise, "(reply)").await;
    ann.asks(&advertise, "(error)").await;
    ann.say(&format!("(unadvertise :content {content})")).await;
    ann.asks(&advertise, "(reply)").await;
}

#[tokio::test]
async fn it_needs_lasting_connections() {
    let refused = Facilitator::bind(&address("udp://:0")).await;
    assert!(matches!(refused, Err(Error::Connectionless(_))));
}

#[tokio::test]
async fn a_labelled_tell_is_answered_though_it_is_monitored() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, "(monitor :reply-with mm :content (m ?x))").await;
    let mut bob = Wire::named("bob", &hub, "").await;
    let tell = "(tell :reply-with w :content (m 1))";
    bob.asks(tell, "(reply :in-reply-to w :content ok)").await;
    ann.hears("(tell :in-reply-to mm)").await;
    ann.asks("(advertise :reply-with a :content (tell))", "(reply)")
        .await;
    bob.say(tell).await;
    ann.hears("(tell :in-reply-to mm)").await;
    ann.hears("(tell :reply-with w)").await;
    bob.hears_nothing().await;
}

#[tokio::test]
async fn a_forward_is_refused_as_its_content_would_be() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, "(forward :to zed :content (error :comment x))").await;
    ann.asks(
        "(forward :to zed :content (ask-one :reply-with in))",
        "(error :in-reply-to in :absent zed)",
    )
    .await;
}

#[tokio::test]
async fn what_a_guest_declared_moves_to_its_first_name() {
    let hub = facilitator().await;
    let mut ann = Wire::to(&hub.address()).await;
    ann.say(&format!(
        "{ADDS}(advertise :content (ask-one))(register :name ann)(register :name al)"
    ))
    .await;
    ann.asks("(recommend :content (ask-one))", "(reply :content ann)")
        .await;
    ann.asks(
        &format!("(cancel :reply-with c :content {ADDS})"),
        "(reply)",
    )
    .await;
}

#[tokio::test]
async fn a_routed_message_for_the_facilitator_goes_by_content() {
    let hub = facilitator().await;
    let mut ann = Wire::named("ann", &hub, ADDS).await;
    ann.asks(
        "(route :content (request :receiver Facilitator :content (add)))",
        "(request :sender ann)",
    )
    .await;
}
