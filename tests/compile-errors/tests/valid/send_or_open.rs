use enact::{After, Enactment};
use protocols::purchase::{msg, out, role};

fn handler(e: Enactment<'_, role::Buyer, After<msg::Quote>>) -> enact::Result<()> {
    // What was bound under the old ID starts afresh, so this compiles after a Buy.
    let e = e.send(out::Buy { done: true })?;
    e.open(out::Rfq {
        id: enact::fresh(),
        item: "jam".into(),
    })?;
    Ok(())
}

enact::protocol! {
    allow = [bound-many-times, shared-key];

    Haggle {
        roles Client, Trader
        parameters out deal key, out item, out settled
        private round key, fee

        Client -> Trader: Propose[out deal, out round, out item, out fee]
        Client -> Trader: Enquire[out deal, out item]
        Trader -> Client: Counter[in deal, in item, out round, out fee, nil settled]
        Trader -> Client: Settle[in deal, in fee, out settled]
    }
}

fn counter_offer(
    e: &Enactment<'_, haggle::role::Trader, After<haggle::msg::Propose>>,
) -> enact::Result<()> {
    e.open(haggle::out::Counter {
        round: enact::fresh(),
        fee: 30.into(),
    })?
    .send(haggle::out::Settle {
        settled: true.into(),
    })?;
    Ok(())
}
