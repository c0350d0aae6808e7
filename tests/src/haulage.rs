//! A shipper and a carrier of the tender example's protocol, as processes that export their spans
//! to standard output. Each prints `committed MESSAGE` once the spans up to that one are out.

use std::time::Duration;

use enact::{After, Agent, Config, Decision, Enactment, Ready, Seen, System, Trigger};
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Instrument;
use tracing_subscriber::layer::SubscriberExt;

use self::tender::{form, msg, out, param, role};

enact::include_protocol!("../examples/protocols/tender.bspl");

pub const LOADS: [&str; 2] = ["L1", "L2"];

pub fn system() -> System {
    System::new("Tender", [("Shipper", "shipper"), ("Carrier", "acme")])
}

/// A subscriber that gives spans to OpenTelemetry.
pub fn subscriber(provider: &SdkTracerProvider) -> impl tracing::Subscriber + use<> {
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("test"));
    tracing_subscriber::registry().with(layer)
}

pub struct Inviting;

impl tender::Shipper for Inviting {
    async fn when_invite(
        &self,
        _: &form::Invite,
        e: Enactment<'_, role::Shipper, Ready<msg::Invite>>,
    ) -> enact::Result<()> {
        e.open_to_all(|carrier| out::Invite { carrier })?;
        Ok(())
    }
}

struct Bidding;

impl tender::Carrier for Bidding {
    async fn on_invite(
        &self,
        _: &msg::Invite,
        e: Enactment<'_, role::Carrier, After<msg::Invite>>,
    ) -> enact::Result<()> {
        e.send(out::Bid { price: 5 })?;
        Ok(())
    }
}

pub async fn offer(shipper: &Agent, load: &str) -> enact::Result<()> {
    let (load, stops) = (load.to_owned(), Vec::new());
    let begun = shipper.begin_with(role::Shipper, "main", out::Open { load, stops }, |load| {
        let (round, ceiling) = (1, 9);
        load.open(out::Round { round, ceiling })?;
        Ok(())
    });
    begun.await.map(drop)
}

async fn award(d: Decision, bid: Seen<msg::Bid>) -> enact::Result<()> {
    let forms = d.forms::<msg::Award>().with(param::LOAD, &*bid.load);
    let (closed, contract) = (true, enact::fresh());
    d.send(&forms.one().await?, out::Award { closed, contract })?;
    Ok(())
}

async fn deliver(d: Decision) -> enact::Result<()> {
    for form in d.forms::<msg::Delivered>().await? {
        let outcome = "on time".to_owned();
        d.send(&form, out::Delivered { outcome })?;
    }
    Ok(())
}

/// Runs the agent that a file configures. Only if it `finishes` does it award or deliver.
pub async fn run(config: &str, finishes: bool) -> enact::Result<()> {
    let exporter = opentelemetry_stdout::SpanExporter::default();
    let provider = SdkTracerProvider::builder().with_simple_exporter(exporter);
    tracing::subscriber::set_global_default(subscriber(&provider.build()))?;

    let (sender, mut committed) = tokio::sync::mpsc::unbounded_channel();
    let deadline = Trigger::received().delayed(Duration::from_millis(200));
    let agent = Agent::builder(Config::load(config)?)
        .role(role::Shipper, Inviting)
        .role(role::Carrier, Bidding)
        .decide_on(deadline, move |d, bid| async move {
            if !finishes {
                std::future::pending::<()>().await;
            }
            award(d, bid).await
        })
        .observe(move |it| _ = sender.send(it.message().to_owned()))
        .start()
        .await?;
    if agent.name() == "shipper" {
        for load in LOADS {
            offer(&agent, load).await?;
        }
    } else if finishes {
        let request = tracing::info_span!("request");
        agent.decide(deliver).instrument(request).await?;
    }
    while let Some(message) = committed.recv().await {
        println!("committed {message}");
    }
    Ok(())
}
