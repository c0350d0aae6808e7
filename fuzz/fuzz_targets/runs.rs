//! No bytes in or after a run upset an agent, or make it say something that is not KQML.
//!
//! `cargo fuzz run --sanitizer none runs -- -dict=fuzz/kqml.dict -max_total_time=600`

#![no_main]

use enact::kqml::Reader;
use enact::transport::{Event, Local, Transport};
use enact::{Agent, Config, System};

enact::include_protocol!("../examples/protocols/purchase.bspl");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build();
    runtime.unwrap().block_on(check(bytes));
});

const RUN: &str = "(tell-run :sender bob :receiver sally :language bspl :ontology Purchase \
    :system main :reply-with r7 :messages (list (RFQ :ID :item) (Reject :ID :price :done)) \
    :content (list (0 \"01930000-0000-7000-8000-000000000001\" \"fig\") \
    (1 \"01930000-0000-7000-8000-000000000001\" 4 true)))";
const LAST: &[u8] = b"(tell :language bspl :reply-with the-last-of-all)";

/// The first two bytes say which part of a sound run the others replace.
async fn check(bytes: &[u8]) {
    let [start, length, rest @ ..] = bytes else {
        return;
    };
    let (before, after) = RUN.as_bytes().split_at(RUN.len().min((*start).into()));
    let after = after.get((*length).into()..).unwrap_or_default();

    let bob = Local::bind(&"local://".parse().unwrap()).await.unwrap();
    let system = System::new("Purchase", [("Buyer", "bob"), ("Seller", "sally")]);
    let config = Config::new("sally")
        .agent("sally", "local://")
        .agent("bob", bob.address().to_string())
        .system("main", system);
    let sally = Agent::builder(config).role(purchase::role::Seller, ());
    let sally = sally.start().await.unwrap();
    for packet in [[before, rest, after].concat().as_slice(), LAST] {
        bob.send(&sally.address(), packet).unwrap();
    }
    let mut reader = Reader::new();
    loop {
        while let Some(answer) = reader.read() {
            let answer = answer.unwrap();
            if (answer.get("in-reply-to")).is_some_and(|it| it.is("the-last-of-all")) {
                return sally.shutdown().await;
            }
        }
        if let Event::Packet(packet) = std::future::poll_fn(|cx| bob.poll_receive(cx)).await {
            reader.push(&packet.bytes);
        }
    }
}
