//! The four roles in the simulator, where minutes take no time; and the front door on loopback.

use std::time::Duration;

use axum::http::{Method, StatusCode};
use enact::sim::{Network, Simulation};
use enact::store::SqliteStore;
use enact::{Config, Stopped, System, json};
use futures_util::future::try_join_all;
use tokio::net::TcpListener;
use tokio::time::sleep;

use crate::demo::{order, put, request};
use crate::fulfilment::{msg, param};
use crate::order::Status;
use crate::shop::{DECLINED, LATE};
use crate::warehouse::LEAD_TIME;
use crate::{bank, courier, front_door, shop, warehouse};

const SYSTEM: &str = "orders";
const SHORT_DEADLINE: Duration = Duration::from_mins(5);

/// The system is given, since the simulated network has no facilitator.
fn config(name: &str) -> Config {
    let roles = ["Shop", "Warehouse", "Bank", "Courier"].map(|role| (role, role.to_lowercase()));
    Config::new(name).system(SYSTEM, System::new("Fulfilment", roles))
}

fn bad_day() -> Simulation {
    Simulation::new().loss(0.2).repeats(0.1).crashes(0.03)
}

async fn start(network: &Network, deadline: Duration) -> enact::Result<()> {
    network
        .supervise(move || shop::agent(config("shop"), deadline))
        .await?;
    network
        .supervise(|| warehouse::agent(config("warehouse")))
        .await?;
    network.supervise(|| bank::agent(config("bank"))).await?;
    Ok(network
        .supervise(|| courier::agent(config("courier")))
        .await?)
}

/// Tries again after each crash, as a customer would.
async fn place(network: &Network, id: &str, lines: &[(&str, i64)]) -> enact::Result<()> {
    let order = serde_json::from_value(order(lines))?;
    loop {
        match shop::place(&network.agent("shop").await, SYSTEM, id, &order).await {
            Err(error) if error.downcast_ref::<Stopped>().is_some() => {}
            outcome => return outcome,
        }
    }
}

async fn status(network: &Network, id: &str) -> enact::Result<Option<Status>> {
    shop::status(&network.agent("shop").await, id).await
}

async fn parcels(network: &Network, id: &str) -> enact::Result<usize> {
    let courier = network.agent("courier").await;
    Ok(courier
        .seen::<msg::Handover>()
        .with(param::ORDER, id)
        .await?
        .len())
}

fn cancelled(reason: &str) -> Status {
    Status::Cancelled {
        reason: reason.into(),
    }
}

#[test]
fn each_order_ends_as_it_should_despite_loss_and_crashes() {
    bad_day().run(async |network| {
        start(&network, SHORT_DEADLINE).await?;
        for _ in 0..2 {
            place(&network, "good", &[("kettle", 1), ("mug", 4)]).await?;
            place(&network, "dear", &[("kettle", 99)]).await?;
            place(&network, "late", &[("mug", 1), ("teapot", 1)]).await?;
        }
        network.idle().await;

        assert!(matches!(
            status(&network, "good").await?,
            Some(Status::Shipped { .. })
        ));
        assert_eq!(status(&network, "dear").await?, Some(cancelled(DECLINED)));
        assert_eq!(status(&network, "late").await?, Some(cancelled(LATE)));
        for (id, expected) in [("good", 1), ("dear", 0), ("late", 0)] {
            assert_eq!(parcels(&network, id).await?, expected, "{id}");
        }
        Ok(())
    });
}

#[test]
fn a_longer_deadline_lets_a_restocked_item_ship() {
    bad_day().run(async |network| {
        start(&network, LEAD_TIME * 2).await?;
        place(&network, "late", &[("mug", 1), ("teapot", 1)]).await?;
        network.idle().await;
        assert!(matches!(
            status(&network, "late").await?,
            Some(Status::Shipped { .. })
        ));
        Ok(())
    });
}

#[test]
fn a_restart_neither_loses_nor_extends_the_deadline() {
    Simulation::new().run(async |network| {
        let margin = Duration::from_secs(5);
        start(&network, SHORT_DEADLINE).await?;
        place(&network, "late", &[("teapot", 1)]).await?;
        sleep(SHORT_DEADLINE.saturating_sub(margin)).await;
        network.crash("shop");
        assert_eq!(status(&network, "late").await?, Some(Status::Pending));
        sleep(margin * 2).await;
        assert_eq!(status(&network, "late").await?, Some(cancelled(LATE)));
        Ok(())
    });
}

#[test]
fn an_order_that_races_its_deadline_is_shipped_or_cancelled_but_never_both() {
    let shipped = std::cell::Cell::new(0);
    bad_day().seeds(0..40).run(async |network| {
        start(&network, Duration::from_millis(500)).await?;
        place(&network, "close", &[("kettle", 1), ("mug", 4)]).await?;
        network.idle().await;
        match (
            status(&network, "close").await?,
            parcels(&network, "close").await?,
        ) {
            (Some(Status::Shipped { .. }), 1) => shipped.set(shipped.get() + 1),
            outcome => assert_eq!(outcome, (Some(cancelled(LATE)), 0)),
        }
        Ok(())
    });
    let is_one_seed = std::env::var_os("ENACT_SEED").is_some();
    assert!(
        is_one_seed || (1..40).contains(&shipped.get()),
        "it was no race"
    );
}

#[tokio::test]
async fn the_front_door_tells_new_repeated_changed_and_faulty_orders_apart() -> enact::Result<()> {
    let group = enact::Group::start([
        shop::agent(config("shop"), SHORT_DEADLINE),
        warehouse::agent(config("warehouse")),
        bank::agent(config("bank")),
        courier::agent(config("courier")),
    ])
    .await?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let (door, shop) = (listener.local_addr()?, &group["shop"]);
    let routes = front_door::routes(shop.clone(), SYSTEM.into());
    tokio::spawn(axum::serve(listener, routes).into_future());

    let original = order(&[("mug", 1), ("mug", 2)]);
    let with = |field: &str, value| {
        let mut order = original.clone();
        order[field] = value;
        order
    };
    put(door, "1", &original, StatusCode::CREATED).await?;
    put(door, "1", &original, StatusCode::OK).await?;
    for changed in [
        order(&[("mug", 1)]),
        order(&[("mug", 2), ("mug", 1)]),
        order(&[("mug", 1), ("mug", 2), ("mug", 3)]),
        with("address", json!("elsewhere")),
        with("account", json!("another")),
    ] {
        put(door, "1", &changed, StatusCode::CONFLICT).await?;
    }
    for faulty in [
        order(&[]),
        order(&[("mug", 0)]),
        order(&[("yacht", 1)]),
        with("address", json!(" ")),
        with("adress", json!("misspelt")),
    ] {
        put(door, "2", &faulty, StatusCode::UNPROCESSABLE_ENTITY).await?;
    }
    assert_eq!(shop.seen::<msg::Line>().await?.len(), 2);

    let code = async |method, id, body: &str| request(door, method, id, body.into()).await;
    assert_eq!(
        code(Method::GET, "%FF", "").await?.0,
        StatusCode::BAD_REQUEST
    );
    assert_eq!(
        code(Method::PUT, "2", "{").await?.0,
        StatusCode::BAD_REQUEST
    );
    assert_eq!(code(Method::GET, "2", "").await?.0, StatusCode::NOT_FOUND);
    group.shutdown().await;
    assert_eq!(
        code(Method::GET, "1", "").await?.0,
        StatusCode::SERVICE_UNAVAILABLE
    );
    Ok(())
}

#[tokio::test]
async fn of_requests_that_place_one_order_at_once_only_one_creates_it() -> enact::Result<()> {
    let folder = tempfile::tempdir()?;
    let store = SqliteStore::open(folder.path().join("shop.db"))?;
    let group = enact::Group::start([
        shop::agent(config("shop"), SHORT_DEADLINE).store(store),
        warehouse::agent(config("warehouse")),
        bank::agent(config("bank")),
        courier::agent(config("courier")),
    ])
    .await?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let door = listener.local_addr()?;
    let routes = front_door::routes(group["shop"].clone(), SYSTEM.into());
    tokio::spawn(axum::serve(listener, routes).into_future());

    let body = order(&[("mug", 1)]).to_string();
    for id in ["1", "2", "3"] {
        let requests = [(); 4].map(|()| request(door, Method::PUT, id, body.clone()));
        let answers = try_join_all(requests).await?;
        let mut codes: Vec<_> = answers.iter().map(|it| it.0.as_u16()).collect();
        codes.sort_unstable();
        assert_eq!(codes, [200, 200, 200, 201], "order {id}");
    }
    group.shutdown().await;
    Ok(())
}
