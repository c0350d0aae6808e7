//! The three ways in which the KQML paper finds an answer through a facilitator: broker, recruit
//! and recommend. Joe is never told who knows the price, or where they are.

use enact::kqml::{Facilitator, FactBase, Message, Router, Topic};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let facilitator = Facilitator::bind(&"tcp://127.0.0.1:0".parse()?).await?;

    let prices = FactBase::new();
    prices.insert("(price ibm 14)".parse()?);
    let ticker = Router::builder("ticker")
        .listen("udp://127.0.0.1:0".parse()?)
        .facilitator(facilitator.address())
        .serve(Topic::any(), prices.read_only())
        .start()
        .await?;
    ticker
        .advertise("(ask-one :content (price ?stock ?price))".parse()?)
        .await?;

    let joe = Router::builder("joe")
        .facilitator(facilitator.address())
        .start()
        .await?;
    let question: Message = "(ask-one :content (price ibm ?price))".parse()?;
    let wrapped = |performative| Message::new(performative).with("content", question.clone());

    // The facilitator asks the ticker itself, and brings back the answer.
    println!("broker:    {}", joe.ask(wrapped("broker")).await?);

    // The facilitator hands the question to the ticker, which answers Joe.
    println!("recruit:   {}", joe.ask(wrapped("recruit")).await?);

    // The facilitator names the ticker, and Joe goes straight to it.
    let recommendation = joe.ask(wrapped("recommend")).await?;
    println!("recommend: {recommendation}");
    let provider = recommendation.content().ok_or("no name was given")?;
    let name = provider.as_text().ok_or("that is not a name")?;
    joe.add_peer(&name, joe.locate(&name).await?);
    println!(
        "directly:  {}",
        joe.ask(question.with("receiver", provider)).await?
    );

    tokio::join!(joe.close(), ticker.close());
    facilitator.close().await;
    Ok(())
}
