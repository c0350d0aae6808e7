use enact::{After, Enactment};
use protocols::tender::{msg, out, role};

fn handler(e: Enactment<'_, role::Shipper, After<msg::Bid>>) -> enact::Result<()> {
    let award = || out::Award { closed: true, contract: "c".into() };
    e.send(award())?.send(award())?;
    Ok(())
}

fn main() {}
