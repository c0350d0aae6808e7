//! What an HTTP client that knows nothing of this crate sees.

use enact::kqml::{FactBase, Router, Topic};
use tokio::io::AsyncReadExt;

use crate::support::{Wire, address, soon};

#[tokio::test]
async fn a_post_is_answered_in_its_response_which_then_ends() {
    let depot = Router::builder("depot").listen(address("http://:0/kqml"));
    let depot = depot
        .serve(Topic::any(), FactBase::new())
        .start()
        .await
        .unwrap();
    let told = "(tell :content (a)) (stream-all :content ?s)";
    for (start, header, body, status, ending) in [
        (
            "POST /kqml",
            "",
            told,
            "200",
            "(tell :content (a) :sender depot)\n(eos :sender depot)\n",
        ),
        ("POST /kqml", "", "(tell :content (b))", "200", "\r\n\r\n"),
        (
            "POST /kqml",
            "",
            "(tell",
            "200",
            "never closed, at `(tell`\" :sender depot)\n",
        ),
        ("GET /kqml", "", "", "405", "with POST\n"),
        ("POST /other", "", told, "404", "at this path\n"),
        (
            "POST /kqml",
            "Origin: http://page.example\r\n",
            told,
            "403",
            "refused\n",
        ),
    ] {
        let mut wire = Wire::to(&depot.address()).await;
        let length = body.len();
        let request = format!("{start} HTTP/1.0\r\n{header}Content-Length: {length}\r\n\r\n{body}");
        wire.say(&request).await;
        let mut response = String::new();
        soon(wire.stream.read_to_string(&mut response))
            .await
            .unwrap();
        assert_eq!(response.split(' ').nth(1), Some(status), "{response}");
        assert!(response.ends_with(ending), "{response}");
    }
}
