//! The facilitator and routers under TLS.

use enact::kqml::{Error, Expr, Facilitator, Request, Router, RouterBuilder};
use enact::transport::Security;
use enact::{Agent, Config};
use enact_tests::peer::field;
use enact_tests::purchase::role;
use enact_tests::{Eager, FixedPrice, purchase_system};

use super::authority::{Authority, subject};
use super::caller::Caller;

async fn facilitator(security: &Security) -> Facilitator {
    let address = "tcp://:0".parse().unwrap();
    Facilitator::bind_with(&address, security).await.unwrap()
}

/// A router that tells each asker who it takes it for.
fn mirror(authority: &Authority) -> RouterBuilder {
    let reflect = |request: Request| async move {
        let sender = field(request.message(), "sender");
        Ok(request.reply(Expr::word(&sender)).await?)
    };
    Router::builder("mirror")
        .security(authority.security("mirror"))
        .listen("tcp://:0".parse().unwrap())
        .on("who", reflect)
}

#[tokio::test]
async fn a_connection_registers_only_the_names_of_its_certificate() {
    let authority = Authority::new();
    let hub = facilitator(&authority.security("facilitator")).await;
    let security = authority.trusted_by(authority.sign("ann", &subject(&["ann", "dock"])));
    let mut ann = Caller::new(&security, "facilitator", &hub.address());
    for wrong in [":name bob", ":sender bob", ":name ann :group (dock bob)"] {
        let message = format!("(register {wrong})");
        ann.assert_refused(&message, "not proved the name `bob`")
            .await;
    }
    let guest = ann.ask("(ping :receiver facilitator)").await.unwrap();
    assert_eq!(field(&guest, "receiver"), "guest+1");
    ann.assert_taken("(register :name ANN :group dock :reply-with r)")
        .await;
    assert_eq!(
        Caller::plain(&hub.address())
            .ask("(register :name bob)")
            .await,
        None
    );
}

#[tokio::test]
async fn without_tls_only_a_plain_name_can_be_had() {
    let hub = facilitator(&Authority::new().security("facilitator").plain("pat")).await;
    let mut pat = Caller::plain(&hub.address());
    pat.assert_refused("(ping :receiver facilitator)", "register first")
        .await;
    pat.assert_refused("(register :name bob)", "not proved")
        .await;
    pat.assert_taken("(register :name pat :reply-with r)").await;
}

#[tokio::test]
async fn a_relayed_sender_is_believed_only_on_the_connection_to_the_facilitator()
-> Result<(), Error> {
    let authority = Authority::new();
    let hub = facilitator(&authority.security("facilitator")).await;
    let mirror = mirror(&authority)
        .facilitator(hub.address())
        .start()
        .await?;
    let ann = Router::builder("ann").security(authority.security("ann"));
    let ann = ann.facilitator(hub.address()).start().await?;
    let who = || "(who :receiver mirror)".parse().unwrap();
    assert_eq!(field(&ann.ask(who()).await?, "content"), "ann");
    ann.add_peer("mirror", ann.locate("mirror").await?);
    assert_eq!(field(&ann.ask(who()).await?, "content"), "ann");

    for name in ["eve", "facilitator"] {
        let mut direct = Caller::new(&authority.security(name), "mirror", &mirror.address());
        for forged in ["(who :sender ann)", "(forward :from ann :content (who))"] {
            direct
                .assert_refused(forged, "not proved the name `ann`")
                .await;
        }
        assert_eq!(field(&direct.ask("(who)").await.unwrap(), "content"), name);
    }
    Ok(())
}

#[tokio::test]
async fn an_agents_certificate_does_not_make_a_facilitator() -> Result<(), Error> {
    let authority = Authority::new();
    let refused =
        Facilitator::bind_with(&"tcp://:0".parse().unwrap(), &authority.security("eve")).await;
    let refused = refused.unwrap_err().to_string();
    assert_eq!(refused, "the certificate is for `eve`, not `facilitator`");

    let log = enact_tests::log::Log::capture();
    let mirror = mirror(&authority).start().await?;
    let ann = Router::builder("ann").security(authority.security("ann"));
    tokio::select! {
        started = ann.facilitator(mirror.address()).start() => panic!("{started:?}"),
        () = super::until(|| log.text().contains("not valid for name")) => Ok(()),
    }
}

#[tokio::test]
async fn agents_find_one_another_and_trade_with_or_without_an_address() -> enact::Result<()> {
    let authority = Authority::new();
    for listens in [false, true] {
        let hub = facilitator(&authority.security("facilitator")).await;
        let agent = |name| {
            let config = Config::new(name)
                .facilitator(hub.address())
                .security(authority.security(name));
            Agent::builder(if listens {
                config.agent(name, "tcp://:0")
            } else {
                config
            })
        };
        let sally = agent("sally")
            .role(role::Seller, FixedPrice(4))
            .advertise(role::Seller);
        let sally = sally
            .accept(async |_| true)
            .expose_history()
            .start()
            .await?;
        let bob = agent("bob").role(role::Buyer, Eager).start().await?;
        assert_eq!(bob.discover(role::Seller).await?, ["sally"]);
        bob.invite("main", &purchase_system("bob", "sally")).await?;
        super::purchase(&bob).await;
        assert_eq!((sally.counts().received, sally.counts().rejected), (2, 0));

        let call = |name| Caller::new(&authority.security(name), "sally", &sally.address());
        call("facilitator")
            .assert_refused(&super::rfq("bob"), "not proved")
            .await;
        let question = "(ask-one :sender bob :content (Quote :price ?p))";
        call("eve").assert_refused(question, "not proved").await;
        let answer = call("bob").ask(question).await.unwrap();
        assert!(field(&answer, "content").contains(":price 4"), "{answer}");
    }
    Ok(())
}
