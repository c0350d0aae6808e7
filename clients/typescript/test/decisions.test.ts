import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { type TestContext, test } from "node:test";
import { Refusal, Trigger } from "enact";
import { Buyer, form, msg, out, Seller } from "./generated/purchase.js";
import * as tender from "./generated/tender.js";
import { Cast, latch, reports } from "./support.js";

/** A buyer that has a quote for each item, at the length of its name. */
async function quoted(t: TestContext, items: string[]) {
  const cast = await Cast.purchase(t);
  const sally = cast
    .agent("sally")
    .on(Seller, msg.Rfq, (rfq, e) => e.send(out.Quote({ price: BigInt(rfq.item.length) })));
  const [bob] = await Promise.all([cast.agent("bob").start(), sally.start()]);
  for (const item of items) {
    await bob.waitFor(msg.Quote, await bob.begin(Buyer, "main", out.Rfq({ id: randomUUID(), item })));
  }
  return { bob, sally };
}

test("a set is sent whole or not at all", async (t) => {
  const { bob } = await quoted(t, ["fig", "plum"]);
  const d = bob.decision();
  const [fig, plum] = [await d.forms(form.Buy, { item: "fig" }).one(), await d.forms(form.Buy, { price: 4n }).one()];
  d.send(fig, out.Buy({ done: true }));
  d.send(plum, out.Buy({ done: true }));
  d.send(await d.forms(form.Reject, { id: plum.id }).one(), out.Reject({ done: true }));
  await assert.rejects(d.commit(), Refusal);
  assert.deepEqual(await bob.seen(msg.Buy), []);
  await assert.rejects(d.forms(form.Buy).one(), /expected one `Buy`, and found 2/);
  assert.throws(() => bob.decision().send({ ...fig }, out.Buy({ done: true })), /not a copy/);

  const ticket = await bob.decide(async (d) => {
    d.send(await d.forms(form.Reject, { id: plum.id }).one(), out.Reject({ done: true }));
    return d.send(fig, out.Buy({ done: true }));
  });
  await bob.waitUntilComplete(ticket);
  assert.deepEqual([(await d.sent(msg.Buy).one()).item, (await d.received(msg.Quote)).length], ["fig", 2]);
});

test("decide runs again on a stale set, and not on one that was never allowed", async (t) => {
  const { bob, sally } = await quoted(t, ["fig", "plum"]);
  const chosen: string[] = [];
  await bob.decide(async (d) => {
    const [first] = (await d.forms(form.Buy)).sort((a, b) => Number(a.price - b.price));
    assert.ok(first);
    chosen.push(first.item);
    d.send(first, out.Buy({ done: true }));
    if (first.item !== "fig") return;
    await sally.decide(async (d) =>
      d.send(await d.forms(form.Rescind, { id: first.id }).one(), out.Rescind({ rescinded: true })),
    );
    await sally.idle();
  });
  assert.deepEqual(chosen, ["fig", "plum"]);

  let runs = 0;
  const twice = bob.decide(async (d) => {
    runs += 1;
    const reject = await d.forms(form.Reject).one();
    d.send(reject, out.Reject({ done: true }));
    d.send(reject, out.Reject({ done: false }));
  });
  await assert.rejects(twice, Refusal);
  assert.equal(runs, 1);
});

test("a deadline awards the lowest of the members' bids", async (t) => {
  const { Carrier, Shipper, form, msg, out } = tender;
  const cast = await Cast.of(t, "Tender", { Shipper: "ship", Carrier: ["acme", "bolt"] });
  const carriers = Object.entries({ acme: 9n, bolt: 7n }).map(([name, price]) =>
    cast.agent(name).on(Carrier, msg.Invite, (_, e) => e.send(out.Bid({ price }))),
  );
  const [ship, added] = [cast.agent("ship"), [] as string[]];
  ship.decideOn(Trigger.sent(msg.Open), async (d) => {
    d.send(await d.added(form.Round).one(), out.Round({ round: 1n, ceiling: 10n }));
  });
  // It does not await this, and nothing is lost.
  ship.when(Shipper, form.Invite, (_, e) => void e.openToAll(form.Invite, (carrier) => out.Invite({ carrier })));
  ship.decideOn(Trigger.received(msg.Bid).afterCommit(), async (d) =>
    added.push((await d.added(form.Award).one()).carrier),
  );
  ship.decideOn(Trigger.sent(msg.Round).delayed({ milliseconds: 200 }).named("award"), async (d, { load }) => {
    for (const carrier of await ship.members(Carrier, "main")) {
      await ship.waitFor(msg.Bid, await d.sent(msg.Invite, { load, carrier }).one());
    }
    const [best] = (await d.forms(form.Award, { load })).sort((a, b) => Number(a.price - b.price));
    if (best) d.send(best, out.Award({ closed: true, contract: randomUUID() }));
  });
  await Promise.all([ship, ...carriers].map((it) => it.start()));
  const began = performance.now();
  const award = await ship.waitFor(
    msg.Award,
    await ship.begin(Shipper, "main", out.Open({ load: "timber", stops: [] })),
  );
  assert.ok(performance.now() - began >= 199);
  assert.deepEqual([award.carrier, award.price], ["bolt", 7n]);
  await ship.idle();
  assert.deepEqual(added.sort(), ["acme", "bolt"]);
});

test("a decision sends to every member, and then only to those who lack the message", async (t) => {
  const { Shipper, form, msg, out } = tender;
  const cast = await Cast.of(t, "Tender", { Shipper: "ship", Carrier: ["acme", "bolt"] });
  const ship = await cast.agent("ship").start();
  await ship.begin(Shipper, "main", out.Open({ load: "timber", stops: [{ place: "Ulm" }] }));
  await ship.decide(async (d) => d.send(await d.forms(form.Round).one(), out.Round({ round: 1n, ceiling: 10n })));
  await ship.decide(async (d) => d.send(await d.forms(form.Invite).one(), out.Invite({ carrier: "bolt" })));
  await ship.decide(async (d) => d.sendToAll(await d.forms(form.Invite).one(), (carrier) => out.Invite({ carrier })));
  const invited = (await ship.seen(msg.Invite)).map((it) => it.carrier);
  assert.deepEqual(invited.sort(), ["acme", "bolt"]);
});

test("the start, a timer, a stream and a change each run a decision maker", async (t) => {
  const [cast, reported] = [await Cast.purchase(t), reports(t)];
  const [bob, [done, finish]] = [cast.agent("bob"), latch()];
  async function* wishes() {
    yield* ["bad", "fig"];
  }
  let ticks = 0;
  bob.decideOn(Trigger.start(), async (d) =>
    d.send(await d.forms(form.Rfq).one(), out.Rfq({ id: randomUUID(), item: "first" })),
  );
  bob.decideOn(Trigger.stream(wishes()), async (d, item) => {
    d.send(await d.forms(form.Rfq).one(), out.Rfq({ id: randomUUID(), item }));
    if (item === "bad") throw new Error("not that");
  });
  bob.decideOn(Trigger.every({ milliseconds: 5 }), async (d) => {
    ticks += 1;
    if (ticks > 2 && (await d.sent(msg.Buy)).length === 2) finish();
  });
  bob.decideOn(Trigger.change(), async (d) => {
    for (const buy of await d.forms(form.Buy)) d.send(buy, out.Buy({ done: true }));
  });
  const sally = cast.agent("sally").on(Seller, msg.Rfq, (_, e) => e.send(out.Quote({ price: 1n })));
  await Promise.all([bob.start(), sally.start(), done]);
  assert.deepEqual((await bob.seen(msg.Rfq)).map((it) => it.item).sort(), ["fig", "first"]);
  assert.match(reported(), /a decision maker failed, and sent nothing Error: not that/);
  assert.throws(() => Trigger.every(5 as never), /expected a duration/);
});
