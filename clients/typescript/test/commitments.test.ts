import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type Agent, type Owed, Trigger } from "enact";
import { Borrower, commitment, form, Lender, msg, out } from "./generated/loan.js";
import { Cast } from "./support.js";

const [PAST, FUTURE] = ["2001-01-01T00:00:00Z", "2101-01-01T00:00:00Z"];

const loans = (t: TestContext) => Cast.of(t, "Loan", { Lender: "lena", Borrower: "bob" });
const lend = (agent: Agent, loan: bigint, by: string) => agent.begin(Lender, "main", out.Lend({ loan, by }));

test("a query finds commitments by state, party and key", async (t) => {
  const cast = await loans(t);
  const bob = cast.agent("bob").on(Borrower, msg.Lend, ({ loan }, e) => {
    if (loan === 3n) e.send(out.Repay({ repaid: true }));
  });
  const [lena] = await Promise.all([cast.agent("lena").start(), bob.start()]);
  await lend(lena, 1n, PAST);
  await lend(lena, 2n, FUTURE);
  await lena.waitUntilComplete(await lend(lena, 3n, FUTURE));

  const every = lena.commitments(commitment.Repayment);
  const keys = (all: Owed<commitment.Repayment>[]) => all.map((it) => it.keys.loan).sort();
  assert.deepEqual(keys(await every.inState("violated")), [1n]);
  assert.deepEqual(keys(await every.inState("discharged")), [3n]);
  assert.deepEqual(keys(await every.inSystem("main").havingReached("detached").debtor("bob")), [1n, 2n, 3n]);
  assert.deepEqual(keys(await every.creditor("bob")), []);
  await assert.rejects(every.one(), /expected one `Repayment`, and found 3/);

  const { reached, ...owed } = await lena.decision().commitments(commitment.Repayment, { loan: 2n }).one();
  const parties = { system: "main", debtor: "bob", creditor: "lena" };
  assert.deepEqual(owed, { keys: { loan: 2n }, ...parties, state: "detached", due: FUTURE });
  assert.ok(Date.parse(reached("created") ?? "") <= Date.now());
  assert.equal(reached("violated"), undefined);
});

test("a violation triggers once, even if it came while the agent was down", async (t) => {
  const [cast, runs] = [await loans(t), [] as bigint[]];
  const lena = cast.agent("lena").decideOn(Trigger.reached(commitment.Repayment, "violated"), async (d, { keys }) => {
    runs.push(keys.loan);
    d.send(await d.forms(form.Remind, { loan: keys.loan }).one(), out.Remind({ reminded: true }));
  });
  await Promise.all([cast.agent("bob").start(), lena.start()]);
  await lena.waitFor(msg.Remind, await lend(lena, 1n, PAST));
  await lend(lena, 2n, FUTURE);
  const soon = Date.now() + 1000;
  const ticket = await lend(lena, 3n, new Date(soon).toISOString());
  await lena.shutdown();
  await setTimeout(Math.max(0, soon - Date.now()));
  await (await lena.start()).waitFor(msg.Remind, ticket);
  await lena.shutdown();
  await lena.start();
  await lena.waitFor(msg.Remind, await lend(lena, 4n, PAST));
  assert.deepEqual(runs, [1n, 3n, 4n]);
});
