use enact::{After, Enactment};
use protocols::purchase::{msg, out, role};

fn handler(e: Enactment<'_, role::Buyer, After<msg::Quote>>) -> enact::Result<()> {
    e.send(out::Quote { price: 1 })?;
    Ok(())
}

fn main() {}
