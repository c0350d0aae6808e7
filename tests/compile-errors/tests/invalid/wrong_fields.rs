use enact::{After, Enactment};
use protocols::purchase::{msg, out, role};

fn handler(e: Enactment<'_, role::Buyer, After<msg::Quote>>) -> enact::Result<()> {
    let _missing = out::Buy {};
    let _sets_an_in = out::Buy { price: 1, done: true };
    e.send(out::Buy { done: "yes" })?;
    Ok(())
}

fn main() {}
