//! Version 2 of the example. A shipper may warn of a hazard, and a carrier then names a surcharge.
//! The rest of each agent is the same code.

#![allow(
    clippy::duplicate_mod,
    reason = "the same agents are built for another protocol"
)]

#[path = "carrier.rs"]
pub(crate) mod carrier;
#[path = "shipper.rs"]
pub(crate) mod shipper;

use enact::{Decision, Seen};

use self::tender::{msg, out, param};

enact::protocol! {
    record Stop { place: string, note: string? }

    Tender {
        roles Shipper, many Carrier
        parameters out load: key string, out outcome: string
        private stops: list<Stop>, round: int, ceiling: int, carrier: Carrier, price: int, closed: bool, contract: uuid,
            payment: uuid, penalty: int, hazard: string, surcharge: int

        Shipper -> Shipper: Open[out load, out stops]
        Shipper -> Shipper: Round[in load, nil closed, out round key, out ceiling]
        Shipper -> carrier: Invite[in load, in round key, in stops, in ceiling, nil closed, out carrier key]
        Shipper -> carrier: Warn[in load, in round key, in carrier key, out hazard]
        carrier -> Shipper: Surcharge[in load, in round key, in carrier key, in hazard, out surcharge]
        carrier -> Shipper: Bid[in load, in round key, in carrier key, out price]
        Shipper -> carrier: Award[in load, in round, in carrier, in price, out closed, out contract]
        carrier -> Shipper: Delivered[in load, in carrier, in contract, out outcome]
        Shipper -> Shipper: Withdraw[in load, out closed, out outcome]
        Shipper -> carrier: Pay[in load, in carrier, in contract, in outcome, out payment]
        Shipper -> carrier: Claim[in load, in carrier, in contract, out penalty]

        commitment Delivery Carrier to Shipper
            create Award
            discharge Delivered[, Award + 2 days]

        commitment Payment Shipper to Carrier
            create Award
            detach Delivered
            discharge Pay[, Delivered + 30 days]
    }
}

pub(crate) fn is_hazardous(load: &str) -> bool {
    load.starts_with("acid")
}

pub(crate) async fn warn(d: Decision, invite: Seen<msg::Invite>) -> enact::Result<()> {
    if is_hazardous(&invite.load) {
        let forms = d.forms::<msg::Warn>().with(param::LOAD, &*invite.load);
        for form in forms.await? {
            let hazard = "corrosive".to_owned();
            d.send(&form, out::Warn { hazard })?;
        }
    }
    Ok(())
}

pub(crate) async fn surcharge(d: Decision, warning: Seen<msg::Warn>) -> enact::Result<()> {
    let forms = d
        .forms::<msg::Surcharge>()
        .with(param::LOAD, &*warning.load);
    for form in forms.await? {
        d.send(&form, out::Surcharge { surcharge: 25 })?;
    }
    Ok(())
}
