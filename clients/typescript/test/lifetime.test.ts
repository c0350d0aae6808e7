import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { Agent, EnactError, SetupError, Trigger, Unreachable } from "enact";
import { Buyer, msg, out, Seller } from "./generated/purchase.js";
import { Cast, freeTcpPort, latch, reports } from "./support.js";

const ask = (bob: Agent, item: string) => bob.begin(Buyer, "main", out.Rfq({ id: randomUUID(), item }));

for (const way of ["beside", "attached"]) {
  test(`what a killed handler was sending is sent once, by the next program (${way})`, async (t) => {
    const cast = await Cast.purchase(t);
    const url = way === "attached" ? [(await cast.serve("sally")).url] : [];
    const [bob, stuck] = [await cast.agent("bob").start(), cast.seller("stuck", ...url)];
    const ticket = await ask(bob, "fig");
    assert.equal(await stuck.line(), "fig");
    await stuck.kill();

    const next = cast.seller("calm", ...url);
    assert.equal((await bob.waitFor(msg.Quote, ticket)).price, BigInt(next.process.pid ?? 0));
    assert.deepEqual(await next.kill("SIGTERM"), [0, null]);

    // The handler has ended, so a third program is not given it.
    const last = cast.seller("calm", ...url);
    await ask(bob, "plum");
    assert.equal(await last.line(), "plum");
    await last.kill("SIGINT");
  });
}

test("a deadline outlives a kill", async (t) => {
  const cast = await Cast.purchase(t);
  const [bob, first] = [await cast.agent("bob").start(), cast.seller("impatient")];
  const ticket = await ask(bob, "fig");
  await bob.waitFor(msg.Quote, ticket);
  await first.kill();
  const second = cast.seller("impatient");
  assert.equal((await bob.waitFor(msg.Rescind, ticket)).price, BigInt(first.process.pid ?? 0));
  await second.kill("SIGTERM");
});

test("an attached program goes on when its agent is killed and comes back", async (t) => {
  const [cast, port, reported] = [await Cast.purchase(t), await freeTcpPort(), reports(t)];
  const [[entered, enter], [released, release]] = [latch(), latch()];
  const [gateway, bob] = await Promise.all([cast.serve("sally", port), cast.agent("bob").start()]);
  const sally = cast.own(Agent.attach(gateway.url, { token: "secret", patience: { milliseconds: 0 } }));
  let runs = 0n;
  sally.on(Seller, msg.Rfq, async (_, e) => {
    runs += 1n;
    e.send(out.Quote({ price: runs }));
    enter();
    await released;
  });
  await sally.start();
  const ticket = await ask(bob, "fig");
  await entered;
  await gateway.kill();
  await assert.rejects(async () => sally.seen(msg.Rfq), Unreachable);
  release();
  await cast.serve("sally", port);
  assert.equal((await bob.waitFor(msg.Quote, ticket)).price, 2n);
  assert.match(reported(), /trying again until it is back/);
});

test("a shutdown lets a handler finish, and the agent can start again", async (t) => {
  const cast = await Cast.purchase(t);
  const [[entered, enter], [released, release]] = [latch(), latch()];
  let runs = 0;
  const sally = cast.agent("sally").on(Seller, msg.Rfq, async (_, e) => {
    runs += 1;
    enter();
    await released;
    e.send(out.Quote({ price: 4n }));
  });
  const [bob] = await Promise.all([cast.agent("bob").start(), sally.start()]);
  const ticket = await ask(bob, "fig");
  await entered;
  const waiting = assert.rejects(sally.waitFor(msg.Buy, await sally.seen(msg.Rfq).one()), Unreachable);
  const stopping = sally.shutdown();
  release();
  await Promise.all([stopping, sally.stopped(), waiting]);

  await sally.start();
  await bob.waitFor(msg.Quote, ticket);
  assert.equal(runs, 1);
  await assert.rejects(bob.waitUntilComplete(ticket, { signal: AbortSignal.timeout(20) }), { name: "TimeoutError" });
  const events = [];
  for await (const { kind, message } of sally.events({ follow: false })) events.push(`${kind} ${message}`);
  assert.deepEqual(events, ["received RFQ", "sent Quote"]);
});

test("a program stops when another declares other handlers", async (t) => {
  const [cast] = [await Cast.purchase(t), reports(t)];
  const { url } = await cast.serve("sally");
  const attach = () => cast.own(Agent.attach(url, { token: "secret" }));
  const old = await attach()
    .on(Seller, msg.Rfq, () => {})
    .start();
  await attach()
    .on(Seller, msg.Buy, () => {})
    .start();
  await assert.rejects(old.stopped(), EnactError);
});

test("a start that fails says why", async (t) => {
  const cast = await Cast.purchase(t);
  const fails = (agent: Agent, why: RegExp) =>
    assert.rejects(agent.start(), (error) => error instanceof SetupError && why.test(error.message));
  const { url } = await cast.serve("sally");
  await fails(
    Agent.attach(url, { token: "wrong" }).on(Seller, msg.Rfq, () => {}),
    /token/i,
  );
  await fails(Agent.attach("localhost:80"), /is not a URL/);

  t.mock.method(process.stderr, "write", () => true);
  writeFileSync(cast.config("bob"), 'name = "bob"\ncolour = 1');
  await fails(cast.agent("bob"), /colour/);

  const command = process.env.ENACT_COMMAND ?? "";
  process.env.ENACT_COMMAND = cast.config("nothing");
  await fails(cast.agent("bob"), /cannot be run \(ENOENT\)/).finally(() => {
    process.env.ENACT_COMMAND = command;
  });
});

test("types of another version are refused", async (t) => {
  const cast = await Cast.purchase(t);
  const newer = `${cast.config("bob")}.bspl`;
  writeFileSync(newer, readFileSync(cast.file, "utf8").replace("price: int", "price: decimal"));
  const agent = (name: string) => cast.own(new Agent(newer, { config: cast.config(name) }));
  const stale = { name: "SetupError", message: /`Purchase` were generated from another version.*enact gen/ };
  const sally = agent("sally").on(Seller, msg.Rfq, () => {});
  await assert.rejects(sally.start(), stale);
  const bob = await agent("bob").start();
  await assert.rejects(ask(bob, "fig"), stale);
  assert.throws(() => bob.seen(msg.Rfq), stale);
  await bob.shutdown();
  await assert.rejects(bob.decideOn(Trigger.received(msg.Quote), () => {}).start(), stale);
});

test("an attached program of another version is warned once, and goes on", async (t) => {
  const [cast, reported] = [await Cast.purchase(t), reports(t)];
  const newer = `${cast.config("bob")}.bspl`;
  writeFileSync(newer, readFileSync(cast.file, "utf8").replace("price: int", "price: int = 1"));
  const { url } = await cast.serve("bob", 0, "secret", newer);
  const bob = await cast.own(Agent.attach(url, { token: "secret" })).start();
  await ask(bob, "fig");
  assert.equal((await bob.seen(msg.Rfq)).length, 1);
  assert.equal(reported().match(/generated from another version/g)?.length, 1);
});

test("the log of an agent that is killed is shown once", async (t) => {
  const [cast, reported, command] = [await Cast.purchase(t), reports(t), process.env.ENACT_COMMAND ?? "enact"];
  const wrapper = `${cast.config("sally")}.sh`;
  writeFileSync(wrapper, `#!/bin/sh\necho $$ >"$0.pid"\necho an old warning >&2\nexec "${command}" "$@"`, {
    mode: 0o700,
  });
  const { mock } = t.mock.method(process.stderr, "write", () => true);
  process.env.ENACT_COMMAND = wrapper;
  const sally = await cast
    .agent("sally")
    .start()
    .finally(() => {
      process.env.ENACT_COMMAND = command;
    });
  process.kill(Number(readFileSync(`${wrapper}.pid`, "utf8")), "SIGKILL");
  await assert.rejects(sally.stopped(), { message: "the agent has been killed by SIGKILL" });
  const shown = reported() + mock.calls.map((call) => call.arguments[0]).join("");
  assert.equal(shown.match(/an old warning/g)?.length, 1);
});
