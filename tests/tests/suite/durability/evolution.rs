//! A stored history under a later version of its protocol.

use enact::store::MemoryStore;
use enact::{Agent, Builder, Config, SetupError, System};

macro_rules! version {
    ($module:ident, $text:literal) => {
        mod $module {
            enact::protocol!($text);

            pub(super) async fn start(
                store: &super::MemoryStore,
            ) -> Result<super::Agent, super::SetupError> {
                super::solo(store)
                    .role(order::role::A, ())
                    .role(order::role::B, ())
                    .start()
                    .await
            }
        }
    };
}

version!(
    first,
    "Order { roles A, B  parameters out id: key int, out item: int  private note: int
    A -> B: Ask[out id, out item]  B -> A: Note[in id, out note] }"
);
version!(grown, "Order { roles A, B  parameters out item: int, out id: key int, out rating: int  private note: string, extra, held
    B -> A: Rate[in id, in item, out rating]  A -> B: Ask[out item, out id, nil held]  B -> A: Note[in id, out note, out extra, out held] }");
version!(
    widened,
    "Order { roles A, B  parameters out id: key int, out item: int, out colour  A -> B: Ask[out id, out item, out colour] }"
);
version!(
    retyped,
    "Order { roles A, B  parameters out id: key int, out item: string  A -> B: Ask[out id, out item] }"
);
version!(
    renamed,
    "Order { roles A, B  parameters out id: key int, out item: int  A -> B: Request[out id, out item] }"
);
version!(
    rekeyed,
    "Order { roles A, B  parameters out id: key int, out item: key int  A -> B: Ask[out id, out item] }"
);

fn solo(store: &MemoryStore) -> Builder {
    let config =
        Config::new("solo").system("main", System::new("Order", [("A", "solo"), ("B", "solo")]));
    Agent::builder(config.limits(|limits| limits.resident = 2)).store(store.clone())
}

async fn ten_orders() -> enact::Result<MemoryStore> {
    use first::order::{msg, out};
    let store = MemoryStore::default();
    let solo = first::start(&store).await?;
    for id in 0..10 {
        solo.decide(async |d| {
            d.send(
                &d.forms::<msg::Ask>().one().await?,
                out::Ask { id, item: id * 2 },
            )
        })
        .await?;
    }
    solo.shutdown().await;
    Ok(store)
}

#[tokio::test]
async fn new_messages_and_parameters_apply_to_old_enactments() -> enact::Result<()> {
    use grown::order::{msg, out, param};
    let store = ten_orders().await?;
    let solo = grown::start(&store).await?;
    assert_eq!(
        (
            solo.decision().forms::<msg::Rate>().await?.len(),
            solo.counts().open
        ),
        (10, 20)
    );
    solo.decide(async |d| {
        d.send(
            &d.forms::<msg::Rate>().with(param::ITEM, 6).one().await?,
            out::Rate { rating: 5 },
        )
    })
    .await?;
    solo.shutdown().await;

    let solo = grown::start(&store).await?;
    assert_eq!(
        (
            solo.decision().received::<msg::Rate>().one().await?.id,
            solo.counts().open
        ),
        (3, 18)
    );
    assert_eq!(solo.decision().forms::<msg::Note>().await?.len(), 10);
    Ok(())
}

#[tokio::test]
async fn an_incompatible_change_is_refused_naming_the_message_and_harms_nothing()
-> enact::Result<()> {
    let store = ten_orders().await?;
    for (outcome, why) in [
        (widened::start(&store).await, "`colour` was added to it"),
        (retyped::start(&store).await, "`item` has another type"),
        (renamed::start(&store).await, "it is gone"),
        (rekeyed::start(&store).await, "`item` has become a key"),
    ] {
        let error = outcome.unwrap_err().to_string();
        assert!(
            error.contains(&format!("instances of `Ask`, and {why}")),
            "{error}"
        );
    }
    assert_eq!(
        first::start(&store)
            .await?
            .decision()
            .forms::<first::order::msg::Note>()
            .await?
            .len(),
        10
    );
    Ok(())
}

#[tokio::test]
async fn a_stored_system_that_lacks_a_new_role_stops_the_start_until_it_is_given_one()
-> enact::Result<()> {
    use audited::order::{msg, role};
    let store = ten_orders().await?;
    let start = |config| {
        Agent::builder(config)
            .role(role::A, ())
            .role(role::B, ())
            .role(role::C, ())
            .store(store.clone())
            .start()
    };
    let error = start(Config::new("solo")).await.unwrap_err().to_string();
    assert!(
        error.contains("`main` cannot be restored") && error.contains("role `C`"),
        "{error}"
    );

    let system = System::new("Order", ["A", "B", "C"].map(|role| (role, "solo")));
    assert_eq!(
        start(Config::new("solo").system("main", system))
            .await?
            .decision()
            .forms::<msg::Audit>()
            .await?
            .len(),
        10
    );
    Ok(())
}

mod audited {
    enact::protocol!(
        "Order { roles A, B, C  parameters out id: key int, out item: int  A -> B: Ask[out id, out item]  B -> C: Audit[in id] }"
    );
}
