//! Formed systems and the store.

use std::sync::Arc;

use enact::kqml::Router;
use enact::store::{MemoryStore, Row, Search, Store, Write};
use enact::{Agent, System};
use enact_tests::logistics::role::{Labeler, Merchant, Packer, Wrapper};
use enact_tests::purchase_system;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::Notify;

use super::{assert_says, buyer, config, facilitator, message, seller, soon};

/// Holds back the commit that mentions the system `deal`.
#[derive(Clone, Default)]
struct Slow {
    store: MemoryStore,
    reached: Arc<Notify>,
    released: Arc<Notify>,
}

impl Store for Slow {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, enact::Result<()>> {
        Box::pin(async move {
            if format!("{writes:?}").contains("deal") {
                self.reached.notify_one();
                self.released.notified().await;
            }
            self.store.commit(writes).await
        })
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, enact::Result<Vec<Vec<Row>>>> {
        self.store.search(searches)
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, enact::Result<Vec<(String, String)>>> {
        self.store.notes(prefix)
    }
}

#[tokio::test]
async fn an_acceptance_waits_for_the_store() -> enact::Result<()> {
    let (facilitator, store) = (facilitator().await, Slow::default());
    let sally = seller(config("sally", &facilitator), 4).store(store.clone());
    let sally = sally.start().await?;
    let heard = Arc::new(Notify::new());
    let hearer = heard.clone();
    let bob = Router::builder("bob").on("marker", move |_| {
        hearer.notify_one();
        async { Ok(()) }
    });
    let bob = bob.facilitator(facilitator.address()).start().await?;
    let invitation = "(invite :receiver sally :language bspl :ontology Purchase :system deal
        :content ((Buyer bob) (Seller sally)))";
    let mut answers = bob.stream(message(invitation)).await?;

    // An early answer would be ahead of the marker on the same connections.
    soon(store.reached.notified()).await;
    sally
        .router()
        .send(message("(marker :receiver bob)"))
        .await?;
    soon(heard.notified()).await;
    assert!(answers.next().now_or_never().is_none());
    store.released.notify_one();
    assert!(soon(answers.next()).await.unwrap()?.is("reply"));
    Ok(())
}

#[tokio::test]
async fn a_stored_system_keeps_its_name_while_its_protocol_is_not_played() -> enact::Result<()> {
    let (facilitator, folder) = (facilitator().await, tempfile::tempdir()?);
    let stored = || config("sally", &facilitator).store(folder.path().join("sally.db"));
    let sally = seller(stored(), 4).start().await?;
    let bob = buyer(config("bob", &facilitator)).start().await?;
    bob.invite("deal", &purchase_system("bob", "sally")).await?;
    sally.shutdown().await;

    let sally = Agent::builder(stored()).role(Packer, ());
    let _sally = sally.accept(async |_| true).start().await?;
    let mel = Agent::builder(config("mel", &facilitator)).role(Merchant, ());
    let mel = mel.role(Wrapper, ()).role(Labeler, ()).start().await?;
    let roles = ["Merchant", "Wrapper", "Labeler", "Packer"].into_iter();
    let system = System::new("Logistics", roles.zip(["mel", "mel", "mel", "sally"]));
    assert_says(mel.invite("deal", &system).await, "never changes");
    let tentative = message(
        "(invite :receiver sally :language bspl :ontology Logistics :system deal :tentative true
          :content ((Merchant mel) (Wrapper mel) (Labeler mel) (Packer sally)))",
    );
    assert_says(mel.router().ask(tentative).await, "never changes");
    mel.invite("orders", &system).await?;
    Ok(())
}

#[tokio::test]
async fn a_formed_system_is_listed_after_a_restart_while_its_guest_is_away() -> enact::Result<()> {
    let (facilitator, store) = (facilitator().await, MemoryStore::default());
    let start = || {
        buyer(config("bob", &facilitator))
            .store(store.clone())
            .start()
    };
    let sally = seller(config("sally", &facilitator), 4).start().await?;
    let bob = start().await?;
    assert!(bob.systems().is_empty());
    bob.invite("deal", &purchase_system("bob", "sally")).await?;
    tokio::join!(bob.shutdown(), sally.shutdown());
    assert_eq!(start().await?.systems(), ["deal"]);
    Ok(())
}

#[tokio::test]
async fn a_start_that_is_cancelled_frees_the_store() -> enact::Result<()> {
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let folder = tempfile::tempdir()?;
    let stored = enact::Config::new("bob").store(folder.path().join("bob.db"));
    let waiting = buyer(
        stored
            .clone()
            .facilitator(format!("tcp://{}", silent.local_addr()?)),
    );
    let _connection = tokio::select! {
        _ = waiting.start() => panic!("the facilitator has not answered"),
        connection = silent.accept() => connection?,
    };
    soon(async {
        while buyer(stored.clone()).start().await.is_err() {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    })
    .await;
    Ok(())
}
