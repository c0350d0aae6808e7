//! The questions about commitments, for loans whose deadlines are in no order. Half of them have
//! passed, and none had when its loan's last message came.

use std::sync::Arc;

use enact::history::{Cursor, Filter, History};
use enact::store::{EnactmentName, Entry, Store, Write};
use enact::{Agent, CommitmentState, Config, Result, System, Timestamp, json};

use crate::{PAGE, index, time};

enact::include_protocol!("protocols/loan.bspl");

/// The last page of loans is zoe's. Every fourth loan has been repaid late, and so is complete.
fn loan(number: u128, count: u128) -> Vec<Write> {
    let enactment = EnactmentName {
        protocol: "Loan".into(),
        role: "Lender".into(),
        system: ["bob", "zoe"][usize::from(number + PAGE as u128 >= count)].into(),
        keys: json!({"loan": number}).to_string().into(),
    };
    let (start, late) = (if number.is_multiple_of(2) { 1 } else { 1 << 42 }, 1 << 40);
    let by = Timestamp::from_millisecond(start + fastrand::i64(0..late)).unwrap();
    let lend = ("Lend", json!({"loan": number, "by": by}), 0);
    let repay = ("Repay", json!({"loan": number, "repaid": true}), late + 1);
    let rows = [lend, repay].into_iter();
    let row = |(message, bindings, time): (&str, enact::Json, i64)| {
        Write::AddMessage(Entry {
            enactment: enactment.clone(),
            message: message.to_owned(),
            bindings: bindings.to_string(),
            time,
        })
    };
    (rows
        .take(1 + usize::from(number.is_multiple_of(4)))
        .map(row))
    .collect()
}

async fn start(store: &Arc<dyn Store>) -> Result<Agent> {
    let config = (["bob", "zoe"].into_iter()).fold(Config::new("lena"), |config, name| {
        let system = System::new("Loan", [("Lender", "lena"), ("Borrower", name)]);
        (config.agent(name, format!("local://{name}"))).system(name, system)
    });
    let agent = Agent::builder(config).role(loan::role::Lender, ());
    Ok(agent.store(store.clone()).start().await?)
}

pub(crate) async fn measure(place: &str, store: Arc<dyn Store>, count: u128) -> Result<()> {
    start(&store).await?.shutdown().await;
    for first in (0..count).step_by(10_000) {
        let numbers = first..count.min(first + 10_000);
        (store.commit(numbers.flat_map(|it| loan(it, count)).collect())).await?;
    }
    let indexing = index(&store, count + count.div_ceil(4), start(&store)).await?;
    drop(store);
    println!("\n| {count} loans, half of them overdue | |\n|---|--:|");
    println!("| building the index from nothing | {indexing:.1?} |");

    let history = History::open(place).await?;
    let mut overdue = Filter::default();
    overdue.state = Some(CommitmentState::Violated);
    time("how many are overdue", async || {
        let found = history.count_commitments(&overdue).await?;
        assert_eq!(u128::from(found), count.div_ceil(2));
        Ok(())
    })
    .await?;
    let (mut zoes, mut waiting) = (overdue.clone(), overdue.clone());
    (zoes.debtor, waiting.waiting_on) = (Some("zoe".into()), Some("bob".into()));
    for (what, filter, size) in [
        ("the first 100 that are overdue", overdue, PAGE),
        ("those that are zoe's", zoes, PAGE / 2),
        ("the first 100 that also wait on bob", waiting, PAGE),
    ] {
        time(what, async || {
            let page = history.commitments(&filter, Cursor::default(), PAGE);
            assert_eq!(page.await?.commitments.len(), size);
            Ok(())
        })
        .await?;
    }
    crate::console::screens(history).await
}
