//! What every transport does.

use enact::kqml::{Expr, Message};
use enact::transport::{Error, Transport};

use crate::support::{address, message, receive, soon};

type Boxed = Box<dyn Transport>;

macro_rules! conforms {
    ($module:ident, $transport:ident, $free:literal) => {
        mod $module {
            use enact::transport::{Address, Error, $transport};

            async fn bind(address: Address) -> Result<super::Boxed, Error> {
                Ok(Box::new($transport::bind(&address).await?))
            }

            async fn free() -> super::Boxed {
                bind(super::address($free)).await.unwrap()
            }

            conforms!(
                an_answer_reaches_the_asker,
                messages_arrive_whole,
                the_largest_packet_arrives_and_a_larger_is_refused,
                closing_sends_what_was_queued,
                an_absent_peer_holds_up_no_other,
                a_host_may_be_named,
                another_scheme_is_refused,
            );

            #[tokio::test]
            async fn an_address_is_held_until_closing_leaves_nothing_behind() {
                let (near, far) = (free().await, free().await);
                let taken = bind(far.address()).await;
                assert!(matches!(taken, Err(Error::Bind { .. })));
                super::an_answer_reaches_the_asker(&*near, &*far).await;
                tokio::join!(near.close(), far.close());
                let runtime = tokio::runtime::Handle::current();
                assert_eq!(runtime.metrics().num_alive_tasks(), 0);
                let late = near.send(&far.address(), b"(late)");
                assert!(matches!(late, Err(Error::Closed)));
                let again = bind(far.address()).await.unwrap();
                super::an_answer_reaches_the_asker(&*free().await, &*again).await;
            }
        }
    };
    ($($check:ident,)*) => {$(
        #[tokio::test]
        async fn $check() {
            super::$check(&*free().await, &*free().await).await;
        }
    )*};
}

conforms!(http, Http, "http://:0/kqml");
conforms!(local, Local, "local://");
conforms!(tcp, Tcp, "tcp://:0");
conforms!(udp, Udp, "udp://:0");

async fn an_answer_reaches_the_asker(near: &dyn Transport, far: &dyn Transport) {
    near.send(&far.address(), b"(ask-if :content a)").unwrap();
    let (packet, asked) = receive(far, 1).await;
    assert_eq!(asked, [message("(ask-if :content a)")]);
    far.send(&packet.from, b"(reply)").unwrap();
    let (packet, answers) = receive(near, 1).await;
    assert_eq!(packet.from, far.address());
    assert_eq!(answers, [message("(reply)")]);
}

fn numbered(count: i64) -> Vec<Message> {
    let awkward = Message::new("tell").with("content", Expr::string(") \" | é"));
    (0..count).map(|n| awkward.clone().with("n", n)).collect()
}

fn send_in_fives(from: &dyn Transport, to: &dyn Transport, messages: &[Message]) {
    for five in messages.chunks(5) {
        let packet: String = five.iter().map(Message::to_string).collect();
        assert!(packet.len() <= from.batch_size());
        from.send(&to.address(), packet.as_bytes()).unwrap();
    }
}

async fn messages_arrive_whole(near: &dyn Transport, far: &dyn Transport) {
    let sent = numbered(500);
    send_in_fives(near, far, &sent);
    assert_eq!(receive(far, sent.len()).await.1, sent);
}

async fn the_largest_packet_arrives_and_a_larger_is_refused(
    near: &dyn Transport,
    far: &dyn Transport,
) {
    let largest = format!("(a :b \"{}\")", "x".repeat(near.max_packet() - 9));
    let larger = format!("{largest} ");
    let error = near.send(&far.address(), larger.as_bytes()).unwrap_err();
    assert!(matches!(error, Error::TooLarge { .. }) && !error.is_transient());
    near.send(&far.address(), largest.as_bytes()).unwrap();
    assert!(receive(far, 1).await.1 == [message(&largest)]);
}

async fn closing_sends_what_was_queued(near: &dyn Transport, far: &dyn Transport) {
    let sent = numbered(50);
    send_in_fives(near, far, &sent);
    let ((), (_, received)) = tokio::join!(soon(near.close()), receive(far, sent.len()));
    assert_eq!(received, sent);
}

async fn an_absent_peer_holds_up_no_other(near: &dyn Transport, absent: &dyn Transport) {
    absent.close().await;
    for _ in 0..3 {
        let outcome = near.send(&absent.address(), b"(lost)");
        assert!(outcome.err().is_none_or(|error| error.is_transient()));
    }
    near.send(&near.address(), b"(found)").unwrap();
    assert_eq!(receive(near, 1).await.1, [message("(found)")]);
}

async fn a_host_may_be_named(near: &dyn Transport, far: &dyn Transport) {
    let named = address(&far.address().to_string().replace("127.0.0.1", "localhost"));
    for text in ["(first)", "(second)"] {
        near.send(&named, text.as_bytes()).unwrap();
        assert_eq!(receive(far, 1).await.1, [message(text)]);
    }
}

#[allow(clippy::unused_async, reason = "every check is called the same way")]
async fn another_scheme_is_refused(near: &dyn Transport, _: &dyn Transport) {
    let refused = near.send(&address("pigeon://loft"), b"(a)");
    assert!(matches!(refused, Err(Error::Scheme(_))));
}
