//! Links that are made, refused, lost and made again.

use enact::kqml::{Error, Facilitator, Message};
use tokio::io::AsyncReadExt;

use super::cable::{Cable, State};
use super::{OFFER, Tree, branch};
use crate::support::{Wire, address, agent, comment, facilitator, message, soon};

async fn refusal(name: &str, parent: &Facilitator) -> String {
    let builder = Facilitator::builder(name).parent(parent.address());
    builder
        .bind(&address("tcp://:0"))
        .await
        .unwrap_err()
        .to_string()
}

#[tokio::test]
async fn a_branch_needs_a_plain_name_that_no_ancestor_or_sibling_has() {
    let tree = Tree::start().await;
    for (name, parent, reason) in [
        ("EAST", &tree.root, "taken by another branch"),
        ("east", &tree.east, "its own ancestor"),
        ("East", &tree.harbour, "its own ancestor"),
        ("", &tree.root, "ASCII letters"),
        ("north (dock)", &tree.root, "ASCII letters"),
    ] {
        let refusal = refusal(name, parent).await;
        assert!(refusal.contains(reason), "{name}: {refusal}");
    }
    let over_udp = Facilitator::builder("a").parent(address("udp://:1"));
    let refused = over_udp.bind(&address("tcp://:0")).await;
    assert!(matches!(refused, Err(Error::Connectionless(_))));
}

#[tokio::test]
async fn a_cycle_of_parents_stays_a_tree_even_if_all_join_at_once() {
    for size in 1..=3 {
        let (mut cables, mut hubs, mut wires) = (Vec::new(), Vec::new(), Vec::new());
        for number in 0..size {
            let cable = Cable::new(State::Cut).await;
            let hub = branch(&format!("f{number}"), cable.address.clone()).await;
            wires.push(Wire::named(&format!("a{number}"), &hub, OFFER).await);
            cable.set(State::Frozen);
            cables.push(cable);
            hubs.push(hub);
        }
        // By now each has called again, and its call waits in the cable.
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        for (number, cable) in cables.iter().enumerate() {
            cable.set(State::To(hubs[(number + 1) % size].address()));
        }
        // Only the last link to be tried is refused, once the others stand.
        let is_refused = |_: &Message| {
            cables
                .iter()
                .any(|it| it.carried().contains("its own ancestor"))
        };
        wires[0]
            .asks_until("(ping :receiver facilitator)", is_refused)
            .await;
        let has_all = |it: &Message| it.content().unwrap().as_list().unwrap().len() == size;
        wires[0]
            .asks_until("(recommend-all :content (ask-one))", has_all)
            .await;
        wires[0]
            .say("(broadcast :content (tell :content fire))")
            .await;
        for (number, wire) in wires.iter_mut().enumerate() {
            assert_eq!(wire.catches_up().await.len(), usize::from(number > 0));
        }
    }
}

#[tokio::test]
async fn of_two_who_ask_for_a_name_at_once_one_gets_it() {
    let tree = Tree::start().await;
    let mut wires = Vec::new();
    for hub in [&tree.harbour, &tree.east, &tree.west] {
        wires.push(Wire::to(&hub.address()).await);
    }
    for number in 0..20 {
        for wire in &mut wires {
            wire.say(&format!("(register :name n{number} :reply-with r)"))
                .await;
        }
        let mut winners = 0;
        for wire in &mut wires {
            let answer = wire.next().await;
            winners += usize::from(answer.is("reply"));
            assert!(answer.is("reply") || comment(&answer).contains("is taken"));
        }
        assert_eq!(winners, 1);
        wires.rotate_left(1);
    }
    let refused = agent("n7", &tree.root).start().await.unwrap_err();
    assert_eq!(refused.to_string(), "error: the name n7 is taken");
}

#[tokio::test]
async fn a_name_can_move_to_another_branch_as_soon_as_it_is_given_up() -> Result<(), Error> {
    let tree = Tree::start().await;
    for hub in [&tree.root, &tree.harbour, &tree.west, &tree.east].repeat(3) {
        agent("ann", hub).start().await?.close().await;
    }
    let mut bob = Wire::named("bob", &tree.root, "").await;
    bob.asks("(tell :receiver ann)", "(error :absent ann)")
        .await;
    Ok(())
}

#[tokio::test]
async fn a_branch_starts_and_goes_on_without_its_parent_and_rejoins() {
    let cable = Cable::new(State::Cut).await;
    let east = branch("east", cable.address.clone()).await;
    let harbour = branch("harbour", east.address()).await;
    let mut ann = Wire::named(
        "ann",
        &harbour,
        &format!("{OFFER}(monitor :content (news ?x))"),
    )
    .await;
    let mut eve = Wire::named("eve", &east, "").await;
    for _ in 0..2 {
        let root = facilitator().await;
        let mut bob = Wire::named("bob", &root, OFFER).await;
        eve.asks("(tell :receiver bob)", "(error :absent bob)")
            .await;
        eve.say("(tell :receiver ann :content alone)").await;
        ann.hears("(tell :content alone)").await;

        cable.set(State::To(root.address()));
        ann.finds("(ann bob)").await;
        bob.finds("(bob ann)").await;
        bob.say("(tell :content (news back))").await;
        ann.hears("(tell :sender bob :content (news back))").await;

        cable.set(State::Cut);
        ann.finds("(ann)").await;
        bob.finds("(bob)").await;
    }
}

#[tokio::test]
async fn a_branch_that_rejoins_gives_up_a_name_that_was_taken_meanwhile() -> Result<(), Error> {
    let (root, cable) = (facilitator().await, Cable::new(State::Cut).await);
    let east = branch("east", cable.address.clone()).await;
    let harbour = branch("harbour", east.address()).await;
    let mut loser = Wire::named("ann", &harbour, OFFER).await;
    let router = agent("bob", &harbour).start().await?;
    router.advertise(message("(ask-one)")).await?;
    let _cy = Wire::named("cy", &harbour, OFFER).await;
    let mut winner = Wire::named("ann", &root, "(register :name bob)").await;

    cable.set(State::To(root.address()));
    let notice = loser.hears("(error :receiver ann)").await;
    assert_eq!(comment(&notice), "the name ann is taken");
    assert_eq!(soon(loser.stream.read(&mut [0])).await.unwrap(), 0);
    winner.finds("(cy)").await;
    let mut di = Wire::named("di", &harbour, "(tell :receiver ann :content you)").await;
    winner.hears("(tell :content you)").await;

    winner
        .asks("(unregister :name bob :reply-with u)", "(reply)")
        .await;
    di.finds("(cy bob)").await;
    Ok(())
}

#[tokio::test]
async fn a_link_that_hangs_holds_up_neither_side_and_is_cut() {
    let root = facilitator().await;
    let cable = Cable::new(State::To(root.address())).await;
    let (east, west) = (
        branch("east", cable.address.clone()).await,
        branch("west", root.address()).await,
    );
    let mut ann = Wire::named("ann", &east, OFFER).await;
    let mut bob = Wire::named("bob", &west, OFFER).await;
    ann.finds("(ann bob)").await;

    cable.set(State::Frozen);
    let mut cy = Wire::named("cy", &root, "(broadcast :content (tell :content all))").await;
    bob.hears("(tell :content all)").await;
    let _di = Wire::named("di", &east, "(tell :receiver ann :content local)").await;
    ann.hears("(tell :content local)").await;
    cy.finds("(bob)").await;
    ann.finds("(ann)").await;

    cable.set(State::To(root.address()));
    cy.finds("(bob ann)").await;
}

#[tokio::test]
async fn a_branch_that_never_reads_is_dropped() {
    let root = facilitator().await;
    let mut deaf = Wire::to(&root.address()).await;
    deaf.asks("(join-tree :receiver facilitator :name deaf)", "(path)")
        .await;
    deaf.say("(register :client 0.1 :name ann :groups ()) (sync :round 1)")
        .await;
    while !deaf.next().await.is("synced") {}
    let mut bob = Wire::named("bob", &root, "").await;
    let large = format!("(tell :receiver ann :content \"{}\")", "x".repeat(3 << 20));
    for _ in 0..40 {
        deaf.say("(beat)").await;
        bob.say(&large).await;
        if let Some(refusal) = bob.catches_up().await.first() {
            return assert!(
                refusal.is("sorry") && comment(refusal).contains("link"),
                "{refusal}"
            );
        }
    }
    panic!("the queue has no bound");
}
