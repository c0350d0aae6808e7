use enact::{Enactment, Ready};
use protocols::purchase::{msg, out, role};

fn handler(e: Enactment<'_, role::Buyer, Ready<msg::Rfq>>) -> enact::Result<()> {
    let e = e.open(out::Rfq { id: enact::fresh(), item: "fig".into() })?;
    e.send(out::Buy { done: true })?;
    Ok(())
}

fn main() {}
