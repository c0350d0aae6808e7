//! The KQML paper's two ways to get many answers: a generator, which gives each one when it is
//! wanted, and a monitor, which reports changes as they happen.

use enact::kqml::{FactBase, Router, Topic};
use futures_util::TryStreamExt;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let prices = FactBase::new();
    for price in ["(price ibm 14)", "(price dec 9)", "(price sun 22)"] {
        prices.insert(price.parse()?);
    }
    let ticker = Router::builder("ticker")
        .listen("tcp://127.0.0.1:0".parse()?)
        .serve(Topic::any(), prices.read_only())
        .start()
        .await?;
    let joe = Router::builder("joe")
        .peer("ticker", ticker.address())
        .start()
        .await?;

    // The ticker says `ready`, and holds its answers until Joe says `next` or `rest`.
    let asked = "(generator :receiver ticker :content (price ?stock ?price))";
    let mut held = joe.stream(asked.parse()?).await?;
    println!("next:    {}", held.try_next().await?.ok_or("no answer")?);
    let mut rest = held.rest();
    while let Some(answer) = rest.try_next().await? {
        println!("rest:    {answer}");
    }

    // First comes the present price, and then each change.
    let asked = "(monitor :receiver ticker :content (price ibm ?price))";
    let mut changes = joe.stream(asked.parse()?).await?;
    println!("monitor: {}", changes.try_next().await?.ok_or("no answer")?);
    prices.remove(&"(price ibm 14)".parse()?);
    prices.insert("(price ibm 15)".parse()?);
    for _ in 0..2 {
        println!("monitor: {}", changes.try_next().await?.ok_or("no change")?);
    }
    drop(changes); // sends `cancel`

    joe.close().await;
    ticker.close().await;
    Ok(())
}
