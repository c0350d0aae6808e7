use enact::{After, Enactment};
use protocols::purchase::{msg, out, role};

fn handler(e: Enactment<'_, role::Buyer, After<msg::Rescind, After<msg::Quote>>>) -> enact::Result<()> {
    e.send(out::Buy { done: true })?;
    Ok(())
}

fn main() {}
