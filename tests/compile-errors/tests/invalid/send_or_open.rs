use enact::{After, Enactment};
use protocols::purchase::{msg, out, role};

fn handler(e: Enactment<'_, role::Buyer, After<msg::Quote>>) -> enact::Result<()> {
    e.open(out::Buy { done: true })?;
    e.send(out::Rfq { id: enact::fresh(), item: "jam".into() })?;
    Ok(())
}

fn main() {}
