//! What the engine's tests share: a protocol, and values that are tedious to spell.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use super::ids::{MessageId, RoleId, SystemId, TaskId, WaiterId};
use super::setup::{Step, Storage};
use super::task::{Task, TaskKind, Waiter};
use crate::adapter::Instance;
use crate::config::System;
use crate::schema::Protocol;
use crate::transport::{Carrier, Route};
use crate::typed::tables::{ShapeRow, tables};
use crate::value::{Type, Value};

pub(super) const BUYER: usize = 0;
pub(super) const SELLER: usize = 1;
pub(super) const RFQ: MessageId = MessageId::new(0);
pub(super) const QUOTE: MessageId = MessageId::new(1);
/// The one role that each engine plays.
pub(super) const ROLE: RoleId = RoleId::new(0);

pub(super) fn sale() -> Arc<Protocol> {
    let parameters =
        ["id", "price", "done"].map(|it| (it, ShapeRow::Plain(Type::Int), true, None, None));
    let messages = [
        (
            "Rfq",
            BUYER,
            [&[SELLER][..], &[], &[], &[], &[0], &[], &[0]],
        ),
        ("Quote", SELLER, [&[BUYER], &[], &[], &[0], &[1], &[], &[0]]),
        (
            "Buy",
            BUYER,
            [&[SELLER], &[], &[], &[0, 1], &[2], &[], &[0]],
        ),
    ];
    tables(
        "Sale",
        (&["Buyer", "Seller"], &[]),
        &[],
        &parameters,
        &messages,
        &[],
    )
}

pub(super) fn shop(buyer: &str, seller: &str) -> System {
    System::new("Sale", [("Buyer", buyer), ("Seller", seller)])
}

pub(super) fn rfq(system: usize, id: u64) -> Instance {
    Instance::new(RFQ.index(), system, [Value::Int(id.cast_signed())].into())
}

pub(super) fn task(system: usize, id: u64) -> Task {
    Task {
        id: TaskId(id),
        role: ROLE,
        system: SystemId::new(system),
        kind: TaskKind::Handle(Step::On, rfq(system, id)),
        due: None,
    }
}

pub(super) fn caller(id: u64) -> Waiter {
    let id = WaiterId(id);
    Waiter { id, run: None }
}

pub(super) fn route(name: &str) -> Route {
    Route {
        address: format!("test://{name}").parse().unwrap(),
        carrier: Carrier::Datagram,
        max_packet: 1000,
        batch_size: 1000,
    }
}

pub(super) fn storage(loads_expire: bool) -> Storage {
    Storage {
        is_durable: true,
        loads_expire,
        batch: 8,
    }
}

/// Any instant. There is no other way to make one than to read the clock.
#[allow(clippy::disallowed_methods)]
pub(super) fn epoch() -> Instant {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    *EPOCH
}
