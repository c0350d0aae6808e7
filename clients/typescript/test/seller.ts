// A seller for tests to kill. It prints each item that it is asked for, and quotes its own process id.

import { Agent, Trigger } from "enact";
import { form, msg, out, Seller } from "./generated/purchase.js";

const [file = "", config = "", mood, url] = process.argv.slice(2);
const agent = url ? Agent.attach(url, { token: "secret" }) : new Agent(file, { config });
agent.on(Seller, msg.Rfq, async (rfq, e) => {
  e.send(out.Quote({ price: BigInt(process.pid) }));
  console.log(rfq.item);
  if (mood === "stuck") await new Promise(() => {});
});
if (mood === "impatient") {
  agent.decideOn(Trigger.sent(msg.Quote).delayed({ seconds: 1 }), async (d, { id }) => {
    for (const open of await d.forms(form.Rescind, { id })) d.send(open, out.Rescind({ rescinded: true }));
  });
}
await agent.run();
