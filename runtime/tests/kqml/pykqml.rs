//! Unmodified pykqml 1.3 modules, with a Rust agent, through our facilitator.

use std::process::{Child, Command};

use enact::kqml::{Expr, Facilitator};
use futures_util::StreamExt;

use crate::support::{agent, expr, facilitator, message, soon};
use crate::tree::Tree;

struct Module(Child);

impl Module {
    fn start(name: &str, hub: &Facilitator) -> Self {
        let python = std::env::var_os("ENACT_PYTHON").unwrap_or("python3".into());
        let child = Command::new(python)
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/tests/kqml/modules.py"
            ))
            .args([name, &hub.address().socket().unwrap().port().to_string()])
            .spawn();
        Self(child.expect("ENACT_PYTHON names an interpreter that has pykqml"))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn modules_trade_requests_with_each_other_and_with_rust() {
    let hub = facilitator().await;
    trade(&hub, &hub, &hub).await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn modules_do_the_same_between_branches() {
    let tree = Tree::start().await;
    trade(&tree.east, &tree.west, &tree.harbour).await;
}

async fn trade(hub: &Facilitator, calcs: &Facilitator, askers: &Facilitator) {
    let rust = agent("rust", hub).on("request", async |request| {
        let text = request.content()?.as_list().unwrap()[1]
            .as_string()
            .unwrap();
        Ok(request.reply(Expr::string(text.to_uppercase())).await?)
    });
    let rust = rust.start().await.unwrap();
    rust.subscribe(expr("(request &key :content (shout . *))"))
        .await
        .unwrap();
    let mut told = rust
        .stream(message("(monitor :content ?any)"))
        .await
        .unwrap();
    let mut hears = async |sender, content| {
        let tell = soon(told.next()).await.unwrap().unwrap();
        assert_eq!(tell.get("sender"), Some(&expr(sender)));
        assert_eq!(tell.content(), Some(&expr(content)));
    };

    let _calc = Module::start("Calc", calcs);
    hears("Calc", "(module-status ready)").await;
    for asked in [
        "(request :content (add 20 22))",
        "(request :receiver CALC :content (add 40 2))",
        "(request :receiver maths :content (add 42))",
    ] {
        let answer = rust.ask(message(asked)).await.unwrap();
        assert_eq!(answer.content(), Some(&expr("(sum 42)")));
    }
    let refused = rust
        .ask(message("(achieve :receiver calc :content (x))"))
        .await;
    assert_eq!(
        refused.unwrap_err().to_string(),
        "error: unexpected performative: achieve"
    );

    let _asker = Module::start("Asker", askers);
    hears("Asker", "(heard q0 Calc (sum 3))").await;
    hears("Asker", r#"(heard q1 rust "A \"FÜNF\" (FIG)")"#).await;
    hears("Asker", "(sorry q2)").await;
}
