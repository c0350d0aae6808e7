//! Clients that do the same random things at one facilitator and across a tree hear the same.

use enact::kqml::{Expr, Facilitator, Message};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::Tree;
use crate::support::{Wire, facilitator, soon};

const CLIENTS: usize = 6;

/// `None` is to leave and come back. Nothing in it depends on who is nearest.
fn random_step(random: &mut fastrand::Rng) -> Option<String> {
    let steps = [
        "(register :name n# :group g#)",
        "(register :name n# :reply-with r)",
        "(cancel :content (register :name n#))",
        "(advertise :content (ask-one :ontology o#))",
        "(unadvertise :reply-with u :content (ask-one :ontology o#))",
        "(subscribe :content (tell :content (f# ?x)))",
        "(monitor :reply-with m# :content (f# ?x))",
        "(cancel :in-reply-to m#)",
        "(transport-address :content \"udp://127.0.0.1:1#\")",
        "(transport-address :name c#)",
        "(tell :reply-with t :content (f# 1))",
        "(tell :receiver n#)",
        "(tell :sender n# :receiver g#)",
        "(forward :to n# :content (tell))",
        "(route :content (tell :content (f# 2)))",
        "(broadcast :content (tell))",
        "(recruit-all :content (ask-one :ontology o#))",
        "(recommend-all :content (ask-one))",
    ];
    let step = steps.get(random.usize(..=steps.len()))?;
    Some(step.replace('#', &random.u8(..3).to_string()))
}

fn without_order(heard: Vec<Message>) -> Vec<String> {
    let mut texts: Vec<_> = (heard.into_iter())
        .map(|message| match message.content().and_then(Expr::as_list) {
            Some(names) if message.is("reply") => {
                let mut names: Vec<_> = names.iter().map(Expr::to_string).collect();
                names.sort();
                names.join(" ")
            }
            _ => message.to_string(),
        })
        .collect();
    texts.sort();
    texts
}

/// What each client hears at each step.
async fn play(hubs: &[&Facilitator], seed: u64) -> Vec<(Option<String>, Vec<String>)> {
    let (mut random, mut wires, mut heard) =
        (fastrand::Rng::with_seed(seed), Vec::new(), Vec::new());
    let connect = async |it: usize| Wire::named(&format!("c{it}"), hubs[it % hubs.len()], "").await;
    for number in 0..CLIENTS {
        wires.push(connect(number).await);
    }
    for _ in 0..200 {
        let (actor, step) = (random.usize(..CLIENTS), random_step(&mut random));
        if let Some(step) = &step {
            wires[actor].say(step).await;
        } else {
            let stream = &mut wires[actor].stream;
            stream.shutdown().await.unwrap();
            soon(stream.read_to_end(&mut Vec::new())).await.unwrap();
            wires[actor] = connect(actor).await;
        }
        for number in 0..CLIENTS {
            let wire = &mut wires[(actor + number) % CLIENTS];
            heard.push((step.clone(), without_order(wire.catches_up().await)));
        }
    }
    heard
}

#[tokio::test]
async fn a_tree_behaves_as_one_facilitator() {
    for seed in 0..2 {
        let (one, tree) = (facilitator().await, Tree::start().await);
        let expected = play(&[&one], seed).await;
        let actual = play(&[&tree.harbour, &tree.west, &tree.root, &tree.east], seed).await;
        assert!(expected.iter().filter(|it| !it.1.is_empty()).count() > 100);
        for (actual, expected) in actual.iter().zip(&expected) {
            assert_eq!(actual, expected, "seed {seed}");
        }
    }
}
