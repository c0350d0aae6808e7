import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { type Agent, type Enactment, Permanent, systemOf } from "enact";
import { Buyer, form, msg, out, Seller } from "./generated/purchase.js";
import { Cast, latch, reports } from "./support.js";

const ask = (bob: Agent, item: string) => bob.begin(Buyer, "main", out.Rfq({ id: randomUUID(), item }));

class Sally extends Seller {
  override onRfq(rfq: msg.Rfq, e: Enactment<Seller>) {
    e.send(out.Quote({ price: BigInt(rfq.item.length) }));
  }
}

test("handlers take many purchases to their end, each once", async (t) => {
  const cast = await Cast.purchase(t);
  const offered: string[] = [];
  class Bob extends Buyer {
    override whenBuy(buy: form.Buy, e: Enactment<Buyer>) {
      offered.push(buy.item);
      e.send(buy.price < 3n ? out.Buy({ done: true }) : out.Reject({ done: true }));
    }
  }
  const [bob] = await Promise.all([
    cast.agent("bob").role(new Bob()).start(),
    cast.agent("sally").role(new Sally()).start(),
  ]);
  const items = Array.from({ length: 300 }, (_, at) => String(at));
  await Promise.all(items.map(async (item) => bob.waitUntilComplete(await ask(bob, item))));
  assert.deepEqual(offered.sort(), items.sort());
  assert.equal((await bob.seen(msg.Buy)).length, 100);
  assert.equal((await bob.seen(msg.Reject)).length, 200);
  assert.equal(systemOf(await bob.seen(msg.Buy, { item: "7" }).inSystem("main").one()), "main");
});

test("a handle knows what its handler has sent so far", async (t) => {
  const cast = await Cast.purchase(t);
  const [observed, observe] = latch<unknown[]>();
  const sally = cast.agent("sally").on(Seller, msg.Rfq, async (_, e) => {
    const before = await e.canSend(form.Rescind);
    const quoted = e.send(out.Quote({ price: 4n }));
    const price = (await quoted.ready(form.Rescind))?.price;
    quoted.send(out.Rescind({ rescinded: true }));
    observe([e.system, before, price, (await e.seen(msg.Rfq)).map((it) => it.item)]);
  });
  const [bob] = await Promise.all([cast.agent("bob").start(), sally.start()]);
  assert.equal((await bob.waitFor(msg.Rescind, await ask(bob, "fig"))).price, 4n);
  assert.deepEqual(await observed, ["main", false, 4n, ["fig"]]);
});

test("a failing handler sends nothing, is tried again and parked, and can be retried", async (t) => {
  const [cast, reported] = [await Cast.purchase(t), reports(t)];
  const runs: Record<string, number> = {};
  let isMended = false;
  const sally = cast.agent("sally").on(Seller, msg.Rfq, ({ item }, e) => {
    runs[item] = (runs[item] ?? 0) + 1;
    e.send(out.Quote({ price: BigInt(runs[item]) }));
    if (item === "flaky" && runs[item] === 1) throw new Error("once");
    if (item === "broken" && !isMended) throw new RangeError("no price for \ud800");
    if (item === "hopeless") throw new Permanent("never sold");
    if (item === "illegal") e.send(out.Quote({ price: 99n }));
    // The agent cannot even read this answer, and the others of its batch must not suffer.
    if (item === "huge") e.send(out.Quote({ price: 2n ** 70n }));
  });
  const bob = await cast.agent("bob").start();
  const [broken] = await Promise.all(
    ["broken", "flaky", "hopeless", "illegal", "huge", "fine"].map((it) => ask(bob, it)),
  );
  await sally.start();
  await bob.idle();
  await sally.idle();
  assert.deepEqual(runs, { broken: 2, flaky: 2, hopeless: 1, illegal: 2, huge: 2, fine: 1 });
  const quotes = (await bob.seen(msg.Quote)).map((it) => `${it.item} ${it.price}`);
  assert.deepEqual(quotes.sort(), ["fine 1", "flaky 2"]);
  assert.match(reported(), /the run for `on RFQ` failed, and sent nothing RangeError/);

  const parked = cast.history("sally", "--parked", "--format", "json").trim().split("\n");
  assert.equal(parked.length, 4);
  const { id } = JSON.parse(parked.find((line) => line.includes("RangeError: no price")) ?? "");
  isMended = true;
  cast.history("sally", "--retry", String(id));
  assert.ok(broken);
  assert.equal((await bob.waitFor(msg.Quote, broken)).price, 3n);
});

test("a handler is run again if a message makes its set stale", async (t) => {
  const cast = await Cast.purchase(t);
  const [entered, enter] = latch();
  const bob = cast.agent("bob");
  bob.on(Buyer, msg.Quote, async (quote, e) => {
    if (await e.canSend(form.Buy)) {
      enter();
      await bob.waitFor(msg.Rescind, quote);
      e.send(out.Buy({ done: true }));
    } else {
      e.send(out.Reject({ done: true }));
    }
  });
  const [sally] = await Promise.all([cast.agent("sally").role(new Sally()).start(), bob.start()]);
  const ticket = await ask(bob, "fig");
  await entered;
  await sally.decide(async (d) => d.send(await d.forms(form.Rescind).one(), out.Rescind({ rescinded: true })));
  await bob.waitFor(msg.Reject, ticket);
  assert.deepEqual(await bob.seen(msg.Buy), []);
});

test("a misspelt handler, and a send after the handler's end, are errors", async (t) => {
  const cast = await Cast.purchase(t);
  class Careless extends Seller {
    onRFQ() {}
  }
  assert.throws(() => cast.agent("sally").role(new Careless()), /`onRFQ` would never run.* are onRfq, whenQuote/);

  const [kept, keep] = latch<Enactment<Seller>>();
  const sally = cast.agent("sally").on(Seller, msg.Rfq, (_, e) => keep(e));
  const [bob] = await Promise.all([cast.agent("bob").start(), sally.start()]);
  await ask(bob, "fig");
  const e = await kept;
  await sally.idle();
  assert.throws(() => e.send(out.Quote({ price: 1n })), /nothing more can be sent/);
  assert.throws(() => sally.role(new Sally()), /before it starts/);
});
