//! Processes that share a name at a facilitator.

use crate::support::{Wire, facilitator};
use crate::tree::Tree;

fn replica(number: u8) -> String {
    format!("sally :group shops :replica-of \"s\" :label-ending -{number}")
}

async fn counts<const N: usize>(
    sender: &mut Wire,
    text: &str,
    wires: [&mut Wire; N],
) -> Vec<usize> {
    sender.say(text).await;
    assert_eq!(sender.catches_up().await, []);
    let mut counts = Vec::new();
    for wire in wires {
        counts.push(wire.catches_up().await.len());
    }
    counts
}

#[tokio::test]
async fn only_replicas_of_one_agent_share_its_name() {
    let hub = facilitator().await;
    let mut bob = Wire::named("bob", &hub, "").await;
    let listens = |port| format!("(transport-address :content \"udp://127.0.0.1:{port}\")");
    let _one = Wire::named(&replica(1), &hub, &listens(7)).await;
    let mut two = Wire::named(&replica(2), &hub, &listens(7)).await;
    bob.asks("(register :name sally)", "(error)").await;
    bob.asks("(register :name sally :replica-of \"t\")", "(error)")
        .await;
    two.asks("(register :name bob :replica-of \"s\")", "(error)")
        .await;

    bob.asks("(transport-address :name sally)", "(reply)").await;
    two.say(&listens(8)).await;
    two.hears_nothing().await;
    bob.asks("(transport-address :name sally)", "(sorry)").await;
}

#[tokio::test]
async fn a_message_goes_to_one_of_the_nearest_and_an_answer_to_the_asker() {
    let (tree, offer) = (Tree::start().await, "(advertise :content (ask-one))");
    let mut far = Wire::named(&replica(3), &tree.west, offer).await;
    let mut one = Wire::named(&replica(1), &tree.east, offer).await;
    let mut two = Wire::named(&replica(2), &tree.east, offer).await;
    let mut bob = Wire::named("bob", &tree.harbour, "").await;
    bob.asks(
        "(recommend-all :content (ask-one))",
        "(reply :content (sally))",
    )
    .await;

    let tells = "(tell :receiver sally)".repeat(60);
    let shares = counts(&mut bob, &tells, [&mut one, &mut two, &mut far]).await;
    assert!(shares[0] > 0 && shares[1] > 0 && shares[0] + shares[1] == 60 && shares[2] == 0);
    for (text, expected) in [
        ("(tell :receiver sally :in-reply-to k-2)", [0, 1, 0]),
        ("(reply :receiver sally :in-reply-to K-3)", [0, 0, 1]),
        (
            "(reply :receiver sally :in-reply-to m17 :also (m18))",
            [1, 1, 1],
        ),
        ("(cancel :receiver sally :in-reply-to q)", [1, 1, 1]),
        ("(tell :receiver shops)", [1, 0, 0]),
        ("(broadcast :content (tell))", [1, 0, 0]),
        ("(recruit-all :content (ask-one))", [1, 0, 0]),
    ] {
        assert_eq!(
            counts(&mut bob, text, [&mut one, &mut two, &mut far]).await,
            expected,
            "{text}"
        );
    }

    for near in [&mut one, &mut two] {
        near.asks("(unregister :reply-with u)", "(reply)").await;
    }
    bob.catches_up().await;
    assert_eq!(counts(&mut bob, &tells, [&mut far]).await, [60]);
}
