//! The roles as enact agents, through the public typed API.

use std::sync::Arc;

use enact::{After, Agent, Config, Enactment, Error, Ready, Result, System};
use enact_tests::{logistics, purchase};

use crate::child::{Player, Ports, Seat};
use crate::tally::{Batch, Tally, mark, text_mark};
use crate::threads::compute;
use crate::workload::{self, ADDRESS, BUDGET, GOODS, PACKED, UNDECIDED, Workload};

pub(crate) struct Program {
    agent: Agent,
    workload: Workload,
    tally: Arc<Tally>,
}

impl Player for Program {
    async fn start(seat: &Seat, tally: Arc<Tally>) -> Result<(Self, u16)> {
        let config = seat
            .store
            .iter()
            .fold(Config::new(seat.role.to_lowercase()), Config::store);
        let (builder, handlers) = (
            Agent::builder(config),
            Handlers(tally.clone(), seat.effort.steps),
        );
        let builder = match seat.role.as_str() {
            "Buyer" => builder.role(purchase::role::Buyer, handlers),
            "Seller" => builder.role(purchase::role::Seller, handlers),
            "Merchant" => builder.role(logistics::role::Merchant, handlers),
            "Labeler" => builder.role(logistics::role::Labeler, handlers),
            "Wrapper" => builder.role(logistics::role::Wrapper, handlers),
            _ => builder.role(logistics::role::Packer, handlers),
        };
        let agent = builder.start().await?;
        let socket = agent.address().socket();
        let port = socket.ok_or_else(|| Error::new("no port"))?.port();
        Ok((
            Self {
                agent,
                workload: seat.workload,
                tally,
            },
            port,
        ))
    }

    fn meet(&mut self, ports: &Ports) -> Result<()> {
        for (role, port) in ports {
            if !role.eq_ignore_ascii_case(self.agent.name()) {
                self.agent
                    .add_peer(&role.to_lowercase(), format!("udp://127.0.0.1:{port}"))?;
            }
        }
        let roles = ports.keys().map(|role| (role, role.to_lowercase()));
        Ok(self
            .agent
            .add_system("main", &System::new(self.workload.name(), roles))?)
    }

    async fn begin(&mut self, count: usize) -> Result<()> {
        match self.workload {
            Workload::Purchase => self.ask(count).await,
            Workload::Logistics { .. } => self.order(count).await,
        }
    }

    async fn settle(&self, batch: &Batch) -> Result<()> {
        self.agent.idle().await;
        let counts = self.agent.counts();
        let faults = counts.rejected + counts.refused + counts.failed + counts.store_failures;
        if (faults, counts.received, counts.open) != (0, batch.received as u64, batch.open as u64) {
            return Err(Error::new(format!(
                "{} ended a batch with {counts:?}",
                self.agent.name()
            )));
        }
        Ok(())
    }
}

impl Program {
    async fn ask(&self, count: usize) -> Result<()> {
        let d = self.agent.decision();
        let form = d.forms::<purchase::msg::Rfq>().one().await?;
        for _ in 0..count {
            d.send(&form, rfq(&self.tally))?;
        }
        d.commit().await
    }

    /// In two decisions, since an item's form appears only when its order is committed.
    async fn order(&self, count: usize) -> Result<()> {
        let orders: Vec<_> = (0..count).map(|_| request_label()).collect();
        let d = self.agent.decision();
        let form = d.forms::<logistics::msg::RequestLabel>().one().await?;
        for order in &orders {
            d.send(&form, order.clone())?;
        }
        d.commit().await?;

        let d = self.agent.decision();
        for order in orders {
            let items = self.tally.order(text_mark(&order.order_id));
            let forms = d.forms::<logistics::msg::RequestWrapping>();
            let form = forms
                .with(logistics::param::ORDER_ID, order.order_id)
                .one()
                .await?;
            for item_id in items {
                d.send(&form, request_wrapping(item_id))?;
            }
        }
        d.commit().await
    }
}

fn rfq(tally: &Tally) -> purchase::out::Rfq {
    let id = enact::fresh();
    purchase::out::Rfq {
        id,
        item: tally.ask(id).into(),
    }
}

fn request_label() -> logistics::out::RequestLabel {
    logistics::out::RequestLabel {
        order_id: enact::fresh(),
        address: ADDRESS.into(),
    }
}

fn request_wrapping(item_id: i64) -> logistics::out::RequestWrapping {
    logistics::out::RequestWrapping {
        item_id,
        item: workload::item(item_id).into(),
    }
}

/// With the steps that each of the seller's handlers computes.
struct Handlers(Arc<Tally>, u32);

impl purchase::Buyer for Handlers {
    async fn on_quote(
        &self,
        quote: &purchase::msg::Quote,
        e: Enactment<'_, purchase::role::Buyer, After<purchase::msg::Quote>>,
    ) -> Result<()> {
        let is_left_open = quote.item == UNDECIDED;
        let ended = if is_left_open { mark(quote.id) } else { 0 };
        self.0
            .receive(quote.price == workload::price(&quote.item), ended);
        if self.0.is_another_due() {
            e.open(rfq(&self.0))?;
        }
        if quote.price > BUDGET {
            e.send(purchase::out::Reject { done: true })?;
        } else if !is_left_open {
            e.send(purchase::out::Buy { done: true })?;
        }
        Ok(())
    }
}

impl purchase::Seller for Handlers {
    async fn on_rfq(
        &self,
        rfq: &purchase::msg::Rfq,
        e: Enactment<'_, purchase::role::Seller, After<purchase::msg::Rfq>>,
    ) -> Result<()> {
        compute(self.1);
        self.0.receive(true, 0);
        e.send(purchase::out::Quote {
            price: workload::price(&rfq.item),
        })?;
        Ok(())
    }

    async fn on_buy(
        &self,
        buy: &purchase::msg::Buy,
        _: Enactment<'_, purchase::role::Seller, After<purchase::msg::Buy>>,
    ) -> Result<()> {
        compute(self.1);
        let is_right = buy.done && buy.item == GOODS[0] && buy.price == workload::price(GOODS[0]);
        self.0.receive(is_right, mark(buy.id));
        Ok(())
    }

    async fn on_reject(
        &self,
        reject: &purchase::msg::Reject,
        _: Enactment<'_, purchase::role::Seller, After<purchase::msg::Reject>>,
    ) -> Result<()> {
        compute(self.1);
        self.0.receive(
            reject.done && reject.price == workload::price(GOODS[1]),
            mark(reject.id),
        );
        Ok(())
    }
}

impl logistics::Merchant for Handlers {
    async fn on_packed(
        &self,
        packed: &logistics::msg::Packed,
        e: Enactment<'_, logistics::role::Merchant, After<logistics::msg::Packed>>,
    ) -> Result<()> {
        let is_right = workload::is_well_packed(
            packed.item_id,
            &packed.wrapping,
            &packed.label,
            &packed.status,
        );
        self.0
            .receive(is_right, text_mark(&packed.order_id) + packed.item_id);
        if self.0.is_another_due() {
            let request = request_label();
            let items = self.0.order(text_mark(&request.order_id));
            let order = e.open(request)?;
            for item_id in items {
                order.open(request_wrapping(item_id))?;
            }
        }
        Ok(())
    }
}

impl logistics::Labeler for Handlers {
    async fn on_request_label(
        &self,
        request: &logistics::msg::RequestLabel,
        e: Enactment<'_, logistics::role::Labeler, After<logistics::msg::RequestLabel>>,
    ) -> Result<()> {
        self.0.receive(true, 0);
        e.send(logistics::out::Labeled {
            label: workload::label(&request.address).into(),
        })?;
        Ok(())
    }
}

impl logistics::Wrapper for Handlers {
    async fn on_request_wrapping(
        &self,
        request: &logistics::msg::RequestWrapping,
        e: Enactment<'_, logistics::role::Wrapper, After<logistics::msg::RequestWrapping>>,
    ) -> Result<()> {
        self.0.receive(true, 0);
        e.send(logistics::out::Wrapped {
            wrapping: workload::wrapping(&request.item).into(),
        })?;
        Ok(())
    }
}

impl logistics::Packer for Handlers {
    async fn when_packed(
        &self,
        form: &logistics::form::Packed,
        e: Enactment<'_, logistics::role::Packer, Ready<logistics::msg::Packed>>,
    ) -> Result<()> {
        // A form stands for its item's reception, and an order's first for its label's too.
        self.0.receive(true, 0);
        if form.item_id == 0 {
            self.0.receive(true, 0);
        }
        e.send(logistics::out::Packed {
            status: PACKED.into(),
        })?;
        Ok(())
    }
}
