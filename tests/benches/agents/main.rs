//! How an agent's costs grow: `cargo bench -p enact-tests --bench agents [-- scaling | durability | members | stored-members | sql | commitments | stored-commitments]`.

#![allow(clippy::cast_precision_loss)]

mod commitments;
mod members;
mod sql;

use std::path::Path;
use std::time::Instant;

use enact::{Agent, Config, Decision, Group, Seen, Trigger};
use enact_tests::purchase::{msg, out, param, role};
use enact_tests::{FixedPrice, median, purchase_system};

/// Finds its form by key among all that are open, and leaves some quotes unanswered.
async fn buy(d: Decision, quote: Seen<msg::Quote>) -> enact::Result<()> {
    if quote.item != "held" {
        d.send(
            &d.forms::<msg::Buy>()
                .with(param::ID, quote.id)
                .one()
                .await?,
            out::Buy { done: true },
        )?;
    }
    Ok(())
}

/// A buyer and a seller in this process, with stores in `folder` if there is one.
async fn start(folder: Option<&Path>) -> enact::Result<Group> {
    let agent = |name: &str| {
        let config = Config::new(name)
            .agent(name, "local://")
            .system("main", purchase_system("bob", "sally"));
        Agent::builder(
            folder
                .into_iter()
                .fold(config, |config, folder| config.store(folder.join(name))),
        )
    };
    let bob = agent("bob")
        .role(role::Buyer, ())
        .decide_on(Trigger::received(), buy);
    Ok(Group::start([bob, agent("sally").role(role::Seller, FixedPrice(4))]).await?)
}

async fn purchase(group: &Group, item: &str, count: usize) -> enact::Result<()> {
    const IN_FLIGHT: usize = 250;
    for _ in 0..count / IN_FLIGHT {
        let d = group["bob"].decision();
        let form = d.forms::<msg::Rfq>().one().await?;
        for _ in 0..IN_FLIGHT {
            d.send(
                &form,
                out::Rfq {
                    id: enact::fresh(),
                    item: item.into(),
                },
            )?;
        }
        d.commit().await?;
        group.idle().await;
    }
    Ok(())
}

fn report(measure: &str, [small, large]: [f64; 2], unit: &str, target: f64) {
    let ratio = large / small;
    println!(
        "{measure}: {small:.1} and {large:.1} {unit}; ratio {ratio:.2}, target {target}: {}",
        if ratio <= target { "met" } else { "MISSED" }
    );
}

async fn scaling() -> enact::Result<()> {
    const ROUND: usize = 500;
    let mut groups = Vec::new();
    for open in [1_000, 100_000] {
        let group = start(None).await?;
        purchase(&group, "held", open).await?;
        groups.push((group, open, Vec::new()));
    }
    for _ in 0..21 {
        for (group, open, samples) in &mut groups {
            let start = Instant::now();
            purchase(group, "fig", ROUND).await?;
            samples.push(start.elapsed().as_secs_f64() * 1e6 / (3 * ROUND) as f64);
            assert_eq!(
                (group["bob"].counts().open, group["sally"].counts().open),
                (*open as u64, *open as u64)
            );
        }
    }
    report(
        "a message that a decision maker answers, at 1,000 and 100,000 open enactments",
        [0, 1].map(|side| median(groups[side].2.clone())),
        "µs",
        2.0,
    );
    Ok(())
}

fn resident_megabytes() -> enact::Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kilobytes = status.lines().find_map(|line| {
        line.strip_prefix("VmRSS:")?
            .split_whitespace()
            .next()?
            .parse::<f64>()
            .ok()
    });
    Ok(kilobytes.ok_or_else(|| enact::Error::new("no VmRSS"))? / 1024.0)
}

async fn durability() -> enact::Result<()> {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
    let group = start(Some(folders[1].path())).await?;
    purchase(&group, "held", 1_000).await?;
    let mut memory = [0.0; 2];
    for (side, more) in [100_000, 900_000].into_iter().enumerate() {
        purchase(&group, "fig", more).await?;
        memory[side] = resident_megabytes()?;
        // The stores are idle, so a copy of their files is a copy of them.
        for file in std::fs::read_dir(&folders[1])?.filter(|_| side == 0) {
            let file = file?;
            std::fs::copy(file.path(), folders[0].path().join(file.file_name()))?;
        }
    }
    assert_eq!(
        (
            group["sally"].counts().received,
            group["sally"].counts().open
        ),
        (2_001_000, 1_000)
    );
    group.shutdown().await;
    report(
        "resident memory after 100,000 and 1,000,000 finished",
        memory,
        "MB",
        1.5,
    );

    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..9 {
        for (folder, samples) in folders.iter().zip(&mut samples) {
            let began = Instant::now();
            let group = start(Some(folder.path())).await?;
            samples.push(began.elapsed().as_secs_f64() * 1e3);
            assert_eq!(group["bob"].counts().open, 1_000);
            group.shutdown().await;
        }
    }
    report(
        "restart with 1,000 unfinished, after as many",
        samples.map(median),
        "ms",
        1.5,
    );
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> enact::Result<()> {
    let names: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    // Memory is measured first, before anything else has used any.
    if wanted("members") {
        members::idle_memory().await?;
    }
    if wanted("durability") {
        durability().await?;
    }
    if wanted("scaling") {
        scaling().await?;
    }
    if wanted("members") {
        members::cost_of_a_message(false).await?;
    }
    if wanted("sql") {
        sql::rate().await?;
    }
    if wanted("stored-members") {
        members::cost_of_a_message(true).await?;
    }
    if wanted("commitments") {
        commitments::many_lines().await?;
        commitments::many_open(false).await?;
    }
    if wanted("stored-commitments") {
        commitments::many_open(true).await?;
    }
    Ok(())
}
