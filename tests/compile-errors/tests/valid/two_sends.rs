use enact::{After, Enactment};
use protocols::purchase::{msg, out, role};

fn handler(e: Enactment<'_, role::Buyer, After<msg::Quote>>) -> enact::Result<()> {
    if e.can_send::<msg::Buy>() {
        e.send(out::Buy { done: true })?;
    } else {
        e.send(out::Reject { done: true })?;
    }
    Ok(())
}
