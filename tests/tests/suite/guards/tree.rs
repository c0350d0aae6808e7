//! A tree of facilitators under TLS.

use enact::kqml::{Error, Facilitator, Router};
use enact::transport::Security;
use enact_tests::peer::field;

use super::authority::{Authority, subject};
use super::caller::Caller;

fn security(authority: &Authority, names: &[&str]) -> Security {
    let stem = names.join("-").replace('*', "any");
    authority.trusted_by(authority.sign(&stem, &subject(names)))
}

async fn root(authority: &Authority) -> Result<Facilitator, Error> {
    let address = "tcp://:0".parse().unwrap();
    Facilitator::bind_with(&address, &authority.security("facilitator")).await
}

async fn branch(
    name: &str,
    security: Security,
    parent: &Facilitator,
) -> Result<Facilitator, Error> {
    let builder = Facilitator::builder(name)
        .security(security)
        .parent(parent.address());
    builder.bind(&"tcp://:0".parse().unwrap()).await
}

#[tokio::test]
async fn a_name_must_be_in_the_certificate_of_each_branch_that_it_is_in() -> Result<(), Error> {
    let authority = Authority::new();
    let root = root(&authority).await?;
    let east = security(
        &authority,
        &["facilitator", "east", "ann", "*.east.example"],
    );
    let east = branch("east", east, &root).await?;
    let harbour = security(
        &authority,
        &["facilitator", "harbour", "ann", "bob", "cy.east.example"],
    );
    let harbour = branch("harbour", harbour, &east).await?;
    let router = |name, hub: &Facilitator| {
        let router = Router::builder(name).security(authority.security(name));
        let router = router.on("who", async |it| {
            Ok(it.reply(it.message().get("sender").unwrap()).await?)
        });
        router.facilitator(hub.address()).start()
    };
    let _mirror = router("mirror", &root).await?;
    for name in ["ann", "cy.east.example"] {
        let agent = router(name, &harbour).await?;
        let answer = agent.ask("(who :receiver mirror)".parse().unwrap()).await?;
        assert_eq!(field(&answer, "content"), name);
    }
    for name in ["bob", "di.east.example"] {
        let refused = router(name, &harbour).await.unwrap_err().to_string();
        assert_eq!(
            refused,
            format!("error: this branch has not proved the name `{name}`")
        );
    }
    let mut guest = Caller::new(
        &authority.security("eve"),
        "facilitator",
        &harbour.address(),
    );
    let answer = guest.ask("(who :receiver mirror)").await.unwrap();
    assert_eq!(field(&answer, "content"), "guest+1.harbour");

    let refused = branch("west", authority.security("facilitator"), &root).await;
    assert!(refused.unwrap_err().to_string().contains("not `west`"));
    Ok(())
}

#[tokio::test]
async fn a_parent_does_not_take_a_branchs_word_for_a_name() -> Result<(), Error> {
    let authority = Authority::new();
    let root = root(&authority).await?;
    let call = |names| Caller::new(&security(&authority, names), "facilitator", &root.address());
    let join = |name| format!("(join-tree :receiver facilitator :name {name})");
    let mut bob = call(&["bob"]);
    bob.assert_refused(&join("bob"), "not proved the name `facilitator`")
        .await;
    bob.assert_taken("(register :name bob :reply-with r)").await;

    let mut east = call(&["facilitator", "east", "ann"]);
    east.assert_refused(&join("west"), "not proved the name `west`")
        .await;
    assert!(east.ask(join("east")).await.unwrap().is("path"));
    let to = field(&east.next().await.unwrap(), "client");
    for claim in [
        "(register :client 0.99 :name cy :groups ())",
        "(register :client 0.99 :name ann :groups (\"cy\"))",
        "(register :client 0.99 :name guest+1 :groups ())",
        "(lend :client 0.99 :name cy)",
    ] {
        let mut answer = east.ask(claim).await.unwrap();
        while answer.is("beat") {
            answer = east.next().await.unwrap();
        }
        assert!(answer.is("refuse"), "{claim} drew {answer}");
    }
    east.send("(register :client 0.99 :name ann :groups ())");
    east.send(format!("(refuse :client {to} :name bob :comment \"no\")"));
    east.send(format!("(leave :client {to})"));
    for message in [
        "(tell)",
        "(tell :sender cy)",
        "(tell :sender bob)",
        "(error :sender facilitator)",
        "(forward :sender ann :from cy :content (tell))",
        "(forward :sender ann :content (tell :sender cy))",
        "(tell :sender ann :sender cy :content true)",
    ] {
        east.send(format!(
            "(deliver :client 0.99 :to (({to})) :carries t) {message}"
        ));
    }
    assert_eq!(
        bob.next().await.unwrap().to_string(),
        "(tell :sender ann :content true)"
    );
    Ok(())
}
