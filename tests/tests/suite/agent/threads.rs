//! Handlers and decision makers that compute, on a runtime with several threads.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use enact::{After, Agent, Decision, Enactment, Group, Ready, Seen, Trigger, Uuid};
use enact_tests::purchase::{self, form, msg, out, param, role};
use enact_tests::{Eager, FixedPrice, ask, shopper};
use tokio::sync::mpsc;

/// Blocks its callers' threads until two have come.
#[derive(Default)]
struct Meeting(Mutex<usize>, Condvar);

impl Meeting {
    fn attend(&self) -> enact::Result<()> {
        let mut present = self.0.lock().unwrap();
        *present += 1;
        self.1.notify_all();
        let waited = (self.1).wait_timeout_while(present, Duration::from_mins(1), |it| *it < 2);
        if waited.unwrap().1.timed_out() {
            return Err(enact::Error::permanent("nobody else came"));
        }
        Ok(())
    }
}

/// Stands for a computation that is long enough to be given a thread.
fn compute() {
    std::thread::sleep(Duration::from_millis(1));
}

struct Sociable(Meeting, mpsc::UnboundedSender<()>);

impl purchase::Seller for Sociable {
    async fn on_rfq(
        &self,
        rfq: &msg::Rfq,
        e: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        match rfq.item.as_str() {
            "quick" => {}
            "slow" => compute(),
            _ => {
                self.1.send(())?;
                self.0.attend()?;
                tokio::task::yield_now().await;
            }
        }
        e.send(out::Quote { price: 4 })?;
        Ok(())
    }
}

async fn ask_many(bob: &Agent, item: &str, count: usize) -> enact::Result<()> {
    let d = bob.decision();
    let form = d.forms::<msg::Rfq>().one().await?;
    for _ in 0..count {
        let (id, item) = (enact::fresh(), item.into());
        d.send(&form, out::Rfq { id, item })?;
    }
    d.commit().await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn slow_handlers_run_at_once_while_the_agent_goes_on() -> enact::Result<()> {
    for before in [&[][..], &[("quick", 200), ("slow", 4)]] {
        let (began, mut has_begun) = mpsc::unbounded_channel();
        let sally = shopper("sally").role(role::Seller, Sociable(Meeting::default(), began));
        let group = Group::start([shopper("bob").role(role::Buyer, Idle), sally]).await?;
        for &(item, count) in before {
            ask_many(&group["bob"], item, count).await?;
            group.idle().await;
        }
        let first = ask(&group["bob"], "fig").await?.remove(0);
        has_begun.recv().await;
        // Sally commits and acknowledges it, although its handler is blocked.
        group["bob"].idle().await;
        ask(&group["bob"], "fig").await?;
        group.idle().await;
        assert_eq!(group["sally"].counts().failed, 0);
        assert_eq!(group["bob"].wait_for::<msg::Quote>(&first).await?.price, 4);
    }
    Ok(())
}

/// Leaves everything to decision makers.
struct Idle;

impl purchase::Buyer for Idle {}
impl purchase::Seller for Idle {}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn slow_decision_makers_run_at_once() -> enact::Result<()> {
    let meeting = Arc::new(Meeting::default());
    let quote = move |d: Decision, rfq: Seen<msg::Rfq>| {
        let meeting = meeting.clone();
        async move {
            meeting.attend()?;
            let forms = d.forms::<msg::Quote>().with(param::ID, rfq.id);
            d.send(&forms.one().await?, out::Quote { price: 4 })?;
            Ok(())
        }
    };
    let sally = (shopper("sally").role(role::Seller, Idle)).decide_on(Trigger::received(), quote);
    let group = Group::start([shopper("bob").role(role::Buyer, Eager), sally]).await?;
    ask_many(&group["bob"], "fig", 2).await?;
    group.idle().await;
    let counts = group["sally"].counts();
    assert_eq!((counts.sent, counts.failed), (2, 0));
    Ok(())
}

/// By enactment, the beginnings and ends of its handlers.
#[derive(Clone, Default)]
struct Diary(Arc<Mutex<BTreeMap<Uuid, Vec<&'static str>>>>);

impl Diary {
    fn work(&self, id: Uuid, handler: &'static str) {
        self.0.lock().unwrap().entry(id).or_default().push(handler);
        compute();
        self.0.lock().unwrap().entry(id).or_default().push("end");
    }
}

impl purchase::Seller for Diary {
    async fn on_rfq(
        &self,
        rfq: &msg::Rfq,
        _: Enactment<'_, role::Seller, After<msg::Rfq>>,
    ) -> enact::Result<()> {
        self.work(rfq.id, "on_rfq");
        Ok(())
    }

    async fn when_quote(
        &self,
        form: &form::Quote,
        e: Enactment<'_, role::Seller, Ready<msg::Quote>>,
    ) -> enact::Result<()> {
        e.send(out::Quote { price: 4 })?;
        self.work(form.id, "when_quote");
        Ok(())
    }

    async fn on_buy(
        &self,
        buy: &msg::Buy,
        _: Enactment<'_, role::Seller, After<msg::Buy>>,
    ) -> enact::Result<()> {
        self.work(buy.id, "on_buy");
        Ok(())
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn the_handlers_of_one_enactment_keep_their_order_on_any_thread() -> enact::Result<()> {
    let diary = Diary::default();
    let sally = shopper("sally").role(role::Seller, diary.clone());
    let group = Group::start([shopper("bob").role(role::Buyer, Eager), sally]).await?;
    for count in [1, 30] {
        ask_many(&group["bob"], "fig", count).await?;
        group.idle().await;
    }
    let expected = ["on_rfq", "end", "when_quote", "end", "on_buy", "end"];
    let found: Vec<_> = diary.0.lock().unwrap().values().cloned().collect();
    assert_eq!(found, [expected; 31]);
    Ok(())
}

/// Each run would answer every quote, at prices of its own.
#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn of_rival_sets_that_span_enactments_one_is_sent_whole() -> enact::Result<()> {
    const COUNT: usize = 8;
    let quote_all = async |d: Decision, _: Seen<msg::Rfq>| {
        let (forms, price) = (d.forms::<msg::Quote>().await?, enact::fresh());
        compute();
        for form in forms.iter().filter(|_| forms.len() == COUNT) {
            d.send(form, out::Quote { price })?;
        }
        Ok(())
    };
    let sally = shopper("sally").role(role::Seller, Idle);
    let sally = sally.decide_on(Trigger::received(), quote_all);
    let group = Group::start([shopper("bob").role(role::Buyer, Idle), sally]).await?;
    ask_many(&group["bob"], "fig", COUNT).await?;
    group.idle().await;
    let quotes = group["bob"].seen::<msg::Quote>().await?;
    let prices: Vec<i64> = quotes.iter().map(|it| it.price).collect();
    assert_eq!(prices, [prices[0]; COUNT]);
    assert_eq!(group["sally"].counts().failed, 0);
    Ok(())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn runs_for_any_change_take_turns() -> enact::Result<()> {
    let alone = Arc::new(Mutex::new(()));
    let look = move |_: Decision, ()| {
        let alone = alone.clone();
        async move {
            let turn = alone
                .try_lock()
                .map_err(|_| enact::Error::permanent("another is running"));
            turn.map(|_turn| compute())
        }
    };
    let sally = shopper("sally").role(role::Seller, FixedPrice(4));
    let sally = sally.decide_on(Trigger::change(), look);
    let group = Group::start([shopper("bob").role(role::Buyer, Eager), sally]).await?;
    ask_many(&group["bob"], "fig", 8).await?;
    group.idle().await;
    let counts = group["sally"].counts();
    assert_eq!((counts.received, counts.failed), (16, 0));
    Ok(())
}
