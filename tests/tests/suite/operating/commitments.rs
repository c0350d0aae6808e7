//! Commitments are shown as of now, whenever the index was written and however far it has got.

use std::sync::Arc;
use std::time::Duration;

use enact::CommitmentState::{self, Created, Detached, Discharged, Expired, Violated};
use enact::history::{CommitmentReport, Cursor, Filter, History};
use enact::store::{EnactmentName, Entry, PostgresStore, SqliteStore, Store, Write};
use enact::{After, Agent, Config, Enactment, Result, System, Timestamp, json};
use enact_tests::postgres::Postgres;
use tempfile::TempDir;

use super::listing::indexed;
use super::{filter, reports};
use crate::replicas::until;

enact::include_protocol!("protocols/loan.bspl");

enact::protocol! {
    Hire {
        roles Owner, Renter
        parameters out deal: key int, out item: key int, out back: bool
        private taken: bool, refunded: bool

        Owner -> Renter: Open[out deal]
        Owner -> Renter: Offer[in deal, out item]
        Renter -> Owner: Take[in deal, in item, out taken]
        Renter -> Owner: Bring[in deal, in item, in taken, out back]
        Owner -> Renter: Refund[in deal, in item, in back, out refunded]

        commitment Rental Renter to Owner
            create Offer
            detach Take[, Offer + 2 days]
            discharge Bring[, Take + 5 days]

        commitment Deposit Owner to Renter
            create discharged Rental
            discharge Refund[, Bring + 1 day]
    }
}

const DAY: i64 = 86_400_000;
const DEALS: usize = 48;
const RENTERS: [&str; 2] = ["bob", "eve"];

/// Deals of two items each, written row by row. All the messages of a deal are equally old.
struct Deals {
    store: Arc<dyn Store>,
    now: i64,
    /// How many messages each item has had.
    steps: Vec<[usize; 2]>,
    rng: fastrand::Rng,
}

fn days_old(deal: usize) -> i64 {
    [0, 3, 10][deal % 3]
}

impl Deals {
    fn new(store: Arc<dyn Store>) -> Self {
        Self {
            store,
            now: Timestamp::now().as_millisecond(),
            steps: vec![[0; 2]; DEALS],
            rng: fastrand::Rng::with_seed(1),
        }
    }

    async fn start(&self, config: Config) -> Result<Agent> {
        let config = RENTERS.into_iter().fold(config, |config, renter| {
            let system = System::new("Hire", [("Owner", "olga"), ("Renter", renter)]);
            (config.agent(renter, format!("local://{renter}"))).system(renter, system)
        });
        let agent = Agent::builder(config).role(hire::role::Owner, ());
        Ok(agent.store(self.store.clone()).start().await?)
    }

    async fn advance(&mut self, count: usize) -> Result<()> {
        // An agent reads its store for a role only if that has a tally.
        let tally = Write::Put("tally/Hire/Owner".into(), json!({"open": 0}).to_string());
        let mut rows = vec![tally];
        for _ in 0..count {
            let (deal, item) = (self.rng.usize(..DEALS), self.rng.usize(..2));
            let mut add = |message: &str, bindings: enact::Json| {
                rows.push(Write::AddMessage(Entry {
                    enactment: EnactmentName {
                        protocol: "Hire".into(),
                        role: "Owner".into(),
                        system: RENTERS[deal % 2].into(),
                        keys: json!({"deal": deal}).to_string().into(),
                    },
                    message: message.to_owned(),
                    bindings: bindings.to_string(),
                    time: self.now - DAY * days_old(deal),
                }));
            };
            if self.steps[deal] == [0; 2] {
                add("Open", json!({"deal": deal}));
            }
            let flags: [(_, &[_]); 4] = [
                ("Offer", &[]),
                ("Take", &["taken"]),
                ("Bring", &["taken", "back"]),
                ("Refund", &["back", "refunded"]),
            ];
            if let Some((message, flags)) = flags.get(self.steps[deal][item]) {
                let mut bindings = json!({"deal": deal, "item": item});
                for flag in *flags {
                    bindings[flag] = true.into();
                }
                add(message, bindings);
                self.steps[deal][item] += 1;
            }
        }
        self.store.commit(rows.into()).await
    }

    /// Each as its deal, item, name and state, and the days from now until it is due.
    fn expected(&self) -> Vec<(u64, u64, String, CommitmentState, Option<i64>)> {
        let mut all = Vec::new();
        for (deal, steps) in self.steps.iter().enumerate() {
            let within = |days: i64, state, late| match days - days_old(deal) {
                left @ 1.. => (state, Some(left)),
                _ => (late, None),
            };
            for (item, step) in steps.iter().enumerate() {
                let done = (Discharged, None);
                let states = match step {
                    0 => vec![],
                    1 => vec![within(2, Created, Expired)],
                    2 => vec![within(5, Detached, Violated)],
                    3 => vec![done, within(1, Detached, Violated)],
                    _ => vec![done, done],
                };
                let named = states.into_iter().zip(["Rental", "Deposit"]);
                all.extend(named.map(|((state, due), name)| {
                    (deal as u64, item as u64, name.to_owned(), state, due)
                }));
            }
        }
        all.sort();
        all
    }

    async fn assert_shown(&self, history: &History) -> Result<()> {
        let brief = |it: &CommitmentReport| {
            let [deal, item] = ["deal", "item"].map(|key| it.keys[key].as_u64().unwrap());
            let due = it.due.map(|it| (it.as_millisecond() - self.now) / DAY);
            (deal, item, it.commitment.clone(), it.state, due)
        };
        let all = commitments(history, &Filter::default()).await?;
        let mut shown: Vec<_> = all.iter().map(brief).collect();
        shown.sort();
        assert_eq!(shown, self.expected());
        assert_filters(history).await
    }
}

/// All that match, by pages that end within enactments.
async fn commitments(history: &History, filter: &Filter) -> Result<Vec<CommitmentReport>> {
    let (mut all, mut next) = (Vec::new(), Some(Cursor::default()));
    while let Some(after) = next {
        let after = after.to_string().parse()?;
        let page = history.commitments(filter, after, 37).await?;
        all.extend(page.commitments);
        next = page.next;
    }
    Ok(all)
}

type Case<'a> = (Filter, &'a dyn Fn(&CommitmentReport) -> bool);

async fn assert_filters(history: &History) -> Result<()> {
    let enactments = reports(history, &Filter::default()).await;
    let all: Vec<_> = enactments.iter().flat_map(|it| &it.commitments).collect();
    let waits_on_eve = |it: &CommitmentReport| {
        (enactments.iter())
            .any(|of| of.keys == it.enactment && of.waiting_on.contains(&"eve".into()))
    };
    let name = |it: &str| Some(it.to_owned());
    let cases: [Case<'_>; 7] = [
        (Filter::default(), &|_| true),
        (filter(|it| it.state = Some(Violated)), &|it| {
            it.state == Violated
        }),
        (
            filter(|it| (it.state, it.debtor) = (Some(Detached), name("olga"))),
            &|it| it.state == Detached && it.commitment == "Deposit",
        ),
        (
            filter(|it| (it.commitment, it.party) = (name("Rental"), name("eve"))),
            &|it| it.commitment == "Rental" && it.system == "eve",
        ),
        (
            filter(|it| (it.creditor, it.system) = (name("olga"), name("bob"))),
            &|it| it.debtor == "bob",
        ),
        (
            filter(|it| (it.state, it.waiting_on) = (Some(Expired), name("eve"))),
            &|it| it.state == Expired && waits_on_eve(it),
        ),
        (
            filter(|it| it.keys = vec![("item".into(), 1.into())]),
            &|it| it.keys["item"] == 1,
        ),
    ];
    for (filter, is_wanted) in cases {
        let expected: Vec<_> = all.iter().filter(|it| is_wanted(it)).collect();
        assert!(!expected.is_empty(), "{filter:?}");
        let found = commitments(history, &filter).await?;
        assert_eq!(json!(found), json!(expected), "{filter:?}");
        let count = history.count_commitments(&filter).await?;
        assert_eq!(count, expected.len() as u64, "{filter:?}");
    }
    Ok(())
}

async fn assert_index_heals(store: Arc<dyn Store>, history: &History) -> Result<()> {
    let mut deals = Deals::new(store.clone());
    deals.start(Config::new("olga")).await?.shutdown().await;
    deals.advance(170).await?;
    deals.assert_shown(history).await?;
    for _ in 0..2 {
        let agent = deals.start(Config::new("olga")).await?;
        indexed(&*store).await;
        agent.shutdown().await;
        deals.advance(30).await?;
        deals.assert_shown(history).await?;
    }

    // A deposit that has been overdue for two days keeps its deal, whose messages are three days old.
    let keep = Duration::from_hours(60);
    for (deal, steps) in deals.steps.iter_mut().enumerate() {
        let is_complete = steps.iter().all(|it| *it == 0 || *it >= 3);
        let is_lately_overdue = days_old(deal) == 3 && steps.contains(&3);
        if is_complete && days_old(deal) > 0 && !is_lately_overdue {
            *steps = [0; 2];
        }
    }
    let agent = deals.start(Config::new("olga").keep(keep)).await?;
    let (all, left) = (Filter::default(), deals.expected().len() as u64);
    until(async || history.count_commitments(&all).await.unwrap() == left).await;
    until(async || store.notes("index/gone/".into()).await.unwrap().is_empty()).await;
    agent.shutdown().await;
    deals.assert_shown(history).await
}

#[tokio::test]
async fn a_file_shows_them_alike_with_no_index_with_a_part_and_after_a_sweep() -> Result<()> {
    let folder = TempDir::new()?;
    let path = folder.path().join("olga.db");
    let store = Arc::new(SqliteStore::open(&path)?);
    assert_index_heals(store, &History::open(&path).await?).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_shows_them_alike_with_no_index_with_a_part_and_after_a_sweep() -> Result<()> {
    let postgres = Postgres::start().await;
    let store = Arc::new(PostgresStore::open(&postgres.url()).await?);
    assert_index_heals(store, &History::open(postgres.url()).await?).await
}

/// Repays the first loan at once.
struct Borrower;

impl loan::Borrower for Borrower {
    async fn on_lend(
        &self,
        lend: &loan::msg::Lend,
        e: Enactment<'_, loan::role::Borrower, After<loan::msg::Lend>>,
    ) -> Result<()> {
        if lend.loan == 1 {
            e.send(loan::out::Repay { repaid: true })?;
        }
        Ok(())
    }
}

#[tokio::test]
async fn a_deadline_passes_with_no_agent_unless_its_enactment_was_abandoned() -> Result<()> {
    let folder = TempDir::new()?;
    let path = folder.path().join("lena.db");
    let (store, history) = (
        Arc::new(SqliteStore::open(&path)?),
        History::open(&path).await?,
    );
    let system = System::new("Loan", [("Lender", "lena"), ("Borrower", "lena")]);
    let agent = Agent::builder(Config::new("lena").system("main", system));
    let agent = (agent.role(loan::role::Lender, ())).role(loan::role::Borrower, Borrower);
    let agent = agent.store(store.clone()).start().await?;
    let lend = |loan, by| agent.begin(loan::role::Lender, "main", loan::out::Lend { loan, by });
    let keyed = |loan: i64| filter(|it| it.keys = vec![("loan".into(), loan.into())]);

    // Once the index follows the agent's commits, a loan is complete before it has looked.
    lend(4, Timestamp::MAX).await?;
    agent.idle().await;
    indexed(&*store).await;
    agent
        .wait_until_complete(&lend(1, Timestamp::UNIX_EPOCH).await?)
        .await?;
    agent.idle().await;
    indexed(&*store).await;
    let late = filter(|it| it.state = Some(Violated));
    assert_eq!(history.count_commitments(&late).await?, 1);

    let soon = Timestamp::now() + Duration::from_millis(700);
    lend(3, soon).await?;
    agent.idle().await;
    agent.history().abandon(&keyed(3), "forgiven").await?;
    let was_in_time = Timestamp::now() < soon;
    lend(2, soon).await?;
    agent.idle().await;
    agent.shutdown().await;
    let overdue = async |loan: u8| {
        let found = commitments(&history, &late).await.unwrap();
        found.iter().any(|it| it.keys["loan"] == loan)
    };
    until(async || overdue(2).await).await;
    if was_in_time {
        assert_eq!(history.count_commitments(&late).await?, 2);
        let forgiven = &commitments(&history, &keyed(3)).await?[0];
        assert_eq!((forgiven.state, forgiven.due), (Detached, None));
    }
    let last = &commitments(&history, &keyed(4)).await?[0];
    assert_eq!(last.awaits.as_deref(), Some("Repay[, by]"));
    Ok(())
}

enact::protocol! {
    Prepay {
        roles Buyer, Seller
        parameters out order: key int, out paid: bool, out taken: bool

        Buyer -> Seller: Order[out order]
        Buyer -> Seller: Pay[in order, out paid]
        Buyer -> Seller: Take[in order, out taken]

        commitment Payment Buyer to Seller
            create Order
            detach Take
            discharge Pay
    }
}

#[tokio::test]
async fn one_that_was_discharged_in_advance_awaits_nothing() -> Result<()> {
    use prepay::{msg, out, param, role};

    let folder = TempDir::new()?;
    let system = System::new("Prepay", [("Buyer", "bob"), ("Seller", "bob")]);
    let config = Config::new("bob").store(folder.path().join("bob.db"));
    let agent = Agent::builder(config.system("main", system));
    let agent = agent.role(role::Buyer, ()).role(role::Seller, ());
    let agent = agent.start().await?;
    for order in [1, 2] {
        (agent.begin(role::Buyer, "main", out::Order { order })).await?;
    }
    let d = agent.decision();
    let form = d.forms::<msg::Pay>().with(param::ORDER, 1).one().await?;
    d.send(&form, out::Pay { paid: true })?;
    d.commit().await?;
    let d = agent.decision();
    for form in d.forms::<msg::Take>().await? {
        d.send(&form, out::Take { taken: true })?;
    }
    d.commit().await?;
    agent.idle().await;

    let (history, all) = (agent.history(), Filter::default());
    let page = history.commitments(&all, Cursor::default(), 9).await?;
    let shown = (page.commitments.iter())
        .map(|it| (it.keys["order"].as_i64(), it.state, it.awaits.as_deref()));
    let mut shown: Vec<_> = shown.collect();
    shown.sort_unstable();
    assert_eq!(
        shown,
        [(Some(1), Detached, None), (Some(2), Detached, Some("Pay"))]
    );
    agent.shutdown().await;
    Ok(())
}
