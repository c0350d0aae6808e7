import assert from "node:assert/strict";
import { test } from "node:test";
import { kqml } from "enact";
import { Cast, latch, reports } from "./support.js";

test("agents ask, tell and answer", async (t) => {
  const [cast] = [await Cast.purchase(t), reports(t)];
  const [sally, [told, hear]] = [cast.agent("sally"), latch<kqml.Message>()];
  sally.router
    .on("echo", (request) => request.reply(request.content))
    .on({ performative: "echo", language: "latin" }, (request) => request.reply("salve"))
    .on("tell", (request) => hear(request.message))
    .on("ask-one", () => Promise.reject(new kqml.Sorry("no idea")))
    .on("achieve", () => Promise.reject(new Error("crashed")))
    .on("ask-all", () => {});
  const [{ router }] = await Promise.all([cast.agent("bob").start(), sally.start()]);

  const content = [new kqml.Word("price"), 'a "fig") :x \\', 14, 9007199254740993n, [new kqml.Word("?p")]];
  assert.deepEqual((await router.ask(new kqml.Message("echo", { receiver: "sally", content }))).content, content);
  assert.equal((await router.ask("(echo :receiver sally :language latin :content x)")).content, "salve");

  await router.tell("sally", new kqml.Source("(ripe fig)"));
  assert.deepEqual([(await told).sender, String((await told).content)], ["bob", "ripe,fig"]);

  await assert.rejects(router.ask("(ask-one :receiver sally :content x)"), { name: "Sorry", message: "no idea" });
  await assert.rejects(router.ask("(achieve :receiver sally :content x)"), kqml.Refusal);
  await assert.rejects(router.ask("(echo :receiver sally)"), /`echo` needs `:content`/);
  await assert.rejects(router.ask("(echo :receiver nobody :content x)"), kqml.Refusal);
  const unanswered = router.ask("(ask-all :receiver sally :content x)", { timeout: { milliseconds: 100 } });
  await assert.rejects(unanswered, { name: "TimeoutError" });
});
