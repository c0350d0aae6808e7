use enact::{After, Enactment};
use protocols::tender::{msg, out, role};

fn one_award(e: Enactment<'_, role::Shipper, After<msg::Bid>>) -> enact::Result<()> {
    e.send(out::Award {
        closed: true,
        contract: "c".into(),
    })?;
    Ok(())
}

fn several_invitations(e: Enactment<'_, role::Shipper, After<msg::Open>>) -> enact::Result<()> {
    let invite = |name: &str| out::Invite {
        carrier: name.into(),
    };
    e.open(invite("acme"))?;
    e.open(invite("bolt"))?.open(invite("cart"))?;
    Ok(())
}
