//! Generated types, and the options that shape them.

use enact::{Agent, Config, Reason, System, json};
use enact_tests::peer::{RawPeer, field};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Price {
    cents: u32,
    currency: Currency,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Currency {
    Eur,
}

enact::protocol! {
    types = { price: Price, order-id: u8, "tags": Vec<self::Currency> },
    derive = [Eq, std::hash::Hash, Clone],
    import = ["protocols/meal.bspl"],
    allow = [unsafe, not-live];

    /// Offers are made by `A`.
    Options {
        roles A, B
        parameters out order-id: key int, out price, out paid
        private tags

        A -> B: Offer[out order-id, out price, out tags]
        Pay(A, B, in order-id key, out paid)
    }
}

enact::protocol!(
    "Types {
        roles A, B
        parameters out id: key uuid, out s: string, out i: int, out f: float, out b: bool,
            out d: decimal, out t: timestamp, out raw: bytes, out j: json, out untyped
        A → B: All[out id, out s, out i, out f, out b, out d, out t, out raw, out j, out untyped]
    }"
);

fn all() -> types::msg::All {
    types::msg::All {
        id: enact::Uuid::from_u128(1),
        s: "a\n\"b\"".into(),
        i: i64::MIN,
        f: 4.0,
        b: true,
        d: "4.50".parse().unwrap(),
        t: "2026-01-31T09:30:00Z".parse().unwrap(),
        raw: vec![0, 255].into(),
        j: json!({"a": [1, 1.0, null]}),
        untyped: json!("1"),
    }
}

#[test]
fn messages_serialise_with_the_protocols_spelling() {
    let offer = options::msg::Offer {
        order_id: 1,
        price: Price {
            cents: 5,
            currency: Currency::Eur,
        },
        tags: Vec::new(),
    };
    let json = json!({"order-id": 1, "price": {"cents": 5, "currency": "Eur"}, "tags": []});
    assert_eq!(serde_json::to_value(&offer).unwrap(), json);
    assert_eq!(
        std::collections::HashSet::from([offer, serde_json::from_value(json).unwrap()]).len(),
        1
    );
    assert_eq!(
        serde_json::from_str::<types::msg::All>(&serde_json::to_string(&all()).unwrap()).unwrap(),
        all()
    );
}

#[test]
fn messages_deserialise_as_derived_structs_do() {
    let read = |text| {
        serde_json::from_str::<options::msg::PayTransfer>(text).map_err(|error| error.to_string())
    };
    let expected = Ok(options::msg::PayTransfer {
        order_id: 1,
        paid: json!(2),
    });
    assert_eq!(
        read(r#"{"paid": 2, "other": [3], "order-id": 1}"#),
        expected
    );
    assert_eq!(read("[1, 2]"), expected);
    for (text, says) in [
        (r#"{"order-id": 1}"#, "missing field `paid`"),
        (r#"{"paid": 1, "paid": 2}"#, "duplicate field `paid`"),
        ("[1]", "too few values"),
    ] {
        assert!(read(text).unwrap_err().starts_with(says), "{text}");
    }
}

#[tokio::test]
async fn every_type_crosses_the_wire() -> enact::Result<()> {
    let agent = |name| {
        Agent::builder(
            Config::new(name).system("main", System::new("Types", [("A", "a"), ("B", "b")])),
        )
    };
    let group = enact::Group::start([
        agent("a").role(types::role::A, ()),
        agent("b").role(types::role::B, ()),
    ])
    .await?;
    let sent = all();
    let out = types::out::All {
        id: sent.id,
        s: sent.s,
        i: sent.i,
        f: sent.f,
        b: sent.b,
        d: sent.d,
        t: sent.t,
        raw: sent.raw,
        j: sent.j,
        untyped: sent.untyped,
    };
    let d = group["a"].decision();
    let form = d.forms::<types::msg::All>().one().await?;
    let infinite = d.send(
        &form,
        types::out::All {
            f: f64::INFINITY,
            ..out.clone()
        },
    );
    assert_eq!(
        infinite.unwrap_err().refusal().unwrap().reason(),
        Reason::Malformed
    );
    d.send(&form, out)?;
    d.commit().await?;
    group.idle().await;
    let received = group["b"]
        .decision()
        .received::<types::msg::All>()
        .with(types::param::D, enact::Decimal::new(45, 1))
        .one()
        .await?;
    assert_eq!(received.into_inner(), all());
    Ok(())
}

#[tokio::test]
async fn a_value_that_does_not_fit_the_users_type_is_rejected() -> enact::Result<()> {
    let mut a = RawPeer::bind().await;
    let config = Config::new("b")
        .agent("a", a.address())
        .system("main", System::new("Options", [("A", "a"), ("B", "b")]));
    let b = Agent::builder(config)
        .role(options::role::B, ())
        .start()
        .await?;
    let offer = |id: i64, cents: i64| {
        let content = format!(
            r#"(Offer :order-id {id} :price (object "cents" {cents} "currency" "Eur") :tags (list "Eur"))"#
        );
        format!("(tell :sender a :language bspl :system main :reply-with t :content {content})")
    };
    assert!(
        field(&a.ask(&b, offer(256, 5)).await, "comment").contains("wrong value for `order-id`")
    );
    assert!(field(&a.ask(&b, offer(1, -5)).await, "comment").contains("wrong value for `price`"));
    assert!(a.ask(&b, offer(1, 5)).await.is("reply"));
    assert_eq!(
        b.decision()
            .received::<options::msg::Offer>()
            .with(options::param::ORDER_ID, 1)
            .one()
            .await?
            .price
            .cents,
        5
    );
    Ok(())
}

/// None of the generator's own names, nor Rust's, may clash with a protocol's.
mod awkward {
    enact::include_protocol!("protocols/awkward.bspl");

    #[test]
    fn awkward_names_keep_their_spelling_on_the_wire() {
        let message = enact_::msg::Self_ {
            r#type: 1,
            self_: 2,
            orderID: 3,
            order_id: 4,
            order_dash_id: 5,
            n3d: 6,
        };
        let expected = enact::json!({"type": 1, "self": 2, "orderID": 3, "order_id": 4, "order-id": 5, "3d": 6});
        assert_eq!(serde_json::to_value(message).unwrap(), expected);
    }
}
