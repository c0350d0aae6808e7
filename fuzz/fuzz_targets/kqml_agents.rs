//! No bytes upset a facilitator or a router, or make them say something that is not KQML.
//!
//! `cargo fuzz run --sanitizer none kqml_agents -- -dict=fuzz/kqml.dict -max_total_time=600`

#![no_main]

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use enact::kqml::{Facilitator, FactBase, Message, Router, Topic};
use enact::transport::{Event, Local, Transport};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build();
    runtime.unwrap().block_on(check(bytes));
});

/// Two clients take turns, changing at each zero byte, with a facilitator and a fact base `kb`.
async fn check(bytes: &[u8]) {
    let bind = async || Local::bind(&"local://".parse().unwrap()).await.unwrap();
    let facilitator = Facilitator::over(Arc::new(bind().await));
    let hub = facilitator.address();
    let router = Router::builder("kb").facilitator(hub.clone());
    let router = router.serve(Topic::any(), FactBase::new());
    let router = router.start().await.unwrap();
    let clients = [bind().await, bind().await];
    for (packet, client) in bytes.split(|byte| *byte == 0).zip(clients.iter().cycle()) {
        client.send(&hub, packet).unwrap();
    }
    // This is answered only after all of that has been routed.
    router.locate("nobody").await.ok();
    router.close().await;
    facilitator.close().await;
    let mut cx = Context::from_waker(Waker::noop());
    for client in &clients {
        while let Poll::Ready(Event::Packet(packet)) = client.poll_receive(&mut cx) {
            let text = str::from_utf8(&packet.bytes).unwrap();
            if let Err(error) = text.parse::<Message>() {
                // Wrapping can take a message that was at the limit beyond it.
                assert!(error.to_string().contains("nested more"), "{error}: {text}");
            }
        }
    }
}
