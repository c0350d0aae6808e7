// The console, as a person uses it in Chromium. ENACT_COMMAND names the command, beside which is `examples/tender`.

import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { after, describe, test } from "node:test";
import { layOut } from "../../../gateway/console/diagrams/layout.js";
import { ENACT, freeAddress, inCheckout, launch, Scene } from "./support.js";

/** @import { Locator, Page } from "playwright-core" */

const MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>";
const LARGEST = "9223372036854775807";
const browser = await launch();
after(() => browser.close());

/** @type {(name: string, body: (scene: Scene) => Promise<void>) => void} */
function scenario(name, body) {
  test(name, { timeout: 240_000 }, (context) => {
    const scene = new Scene(browser);
    context.after(() => scene.end());
    return body(scene);
  });
}

/** @type {(place: Page | Locator, name: string | RegExp) => Promise<void>} */
const follow = (place, name) => place.getByRole("link", { name, exact: true }).first().click();
/** @type {(place: Page | Locator, name: string) => Promise<void>} */
const press = (place, name) => place.getByRole("button", { name, exact: true }).first().click();
/** @type {(place: Page | Locator, text: string | RegExp) => Promise<void>} */
const see = (place, text) => place.getByText(text).first().waitFor();
/** @type {(page: Page, name: string) => Locator} */
const panel = (page, name) => page.getByRole("region", { name });

/** @type {(scene: Scene, ...names: string[]) => string[]} */
function notes(scene, ...names) {
  const configs = names.flatMap((name) => {
    const system = `systems.main = { protocol = "Notes", roles = { Me = "${name}" } }`;
    const text = `name = "${name}"\nstore = "${name}.db"\nagents.${name} = "udp://127.0.0.1:0"\n${system}`;
    return ["--config", scene.write(`${name}.toml`, text)];
  });
  return ["serve", inCheckout("cli/tests/console/notes.bspl"), ...configs];
}

test("a protocol's diagram has no edge that others imply or rule out, and no cycle", () => {
  const party = { role: "A", parameter: null };
  const rest = { comment: null, sender: party, recipients: [party], nils: [], keys: [], may_send: false };
  const messages = ["Ship:id,price,ok:done", "Ask::id", "Quote:id:price", "Again:id,done:price", "Check:id:ok"].map(
    (text) => {
      const [name, ins, outs] = text.split(":");
      return { ...rest, name, ins: ins.split(",").filter(Boolean), outs: outs.split(",") };
    },
  );
  const { layers, edges } = layOut(messages, 100);
  const ends = edges.map(({ cells }) => `${cells[0].message?.name} ${cells.at(-1)?.message?.name}`);
  assert.deepEqual(ends, ["Ask Quote", "Ask Check", "Quote Ship", "Check Ship", "Ship Again"]);
  const rival = { ...rest, name: "Refuse", ins: ["id"], outs: ["ok", "done"] };
  const pay = { ...rest, name: "Pay", ins: ["ok", "price"], outs: ["paid"] };
  const accept = { ...rest, name: "Accept", ins: ["id"], outs: ["ok", "price"] };
  const last = layOut([messages[1], rival, accept, pay], 100).edges.filter((it) => it.cells.at(-1)?.message === pay);
  assert.deepEqual(
    last.map((it) => it.cells[0].message),
    [accept],
  );
  assert(layers[1][1].x - layers[1][0].x > 100);
});

// The others run while the shipper waits for its two rounds of bids.
describe("the console", { concurrency: 2 }, () => {
  scenario("finds the tender's stuck load, retries a parked message and sends one", async (scene) => {
    let refusal = /** @type {string | undefined} */ (MARKUP);
    const [address, bolt] = [await freeAddress(), await scene.peer(() => refusal)];
    /** @type {(name: string, agents: string, carriers: string[]) => string} */
    const config = (name, agents, carriers) => {
      const roles = `{ Shipper = "shipper", Carrier = ${JSON.stringify(carriers)} }`;
      const text = `name = "${name}"\nstore = "${name}.db"\nagents = { shipper = "${address}", ${agents} }`;
      return scene.write(`${name}.toml`, `${text}\nsystems.freight = { protocol = "Tender", roles = ${roles} }`);
    };
    const file = inCheckout("examples/protocols/tender.bspl");
    const acme = await scene.gateway([
      "serve",
      file,
      "--config",
      config("acme", 'acme = "udp://127.0.0.1:0"', ["acme"]),
    ]);
    const shipper = config("shipper", `acme = "${acme.address}", bolt = "${bolt}"`, ["acme", "bolt"]);
    await scene.run(join(dirname(ENACT), "examples/tender"), [shipper, "timber", "Oslo", MARKUP]);
    await acme.get("events?wait=60");
    await acme.send(["Bid", { load: "timber", round: 1, price: 700 }]);

    const page = await scene.open((await scene.gateway(["console", "shipper.db"])).url);
    await panel(page, "Waiting on")
      .getByRole("row", { name: /acme Delivered 1/ })
      .waitFor();
    await panel(page, "Backlog by peer").getByRole("row", { name: "bolt 0 2" }).waitFor();
    assert.equal(
      await panel(page, "Tender")
        .getByRole("link", { name: /Delivered.*1 waiting/s })
        .count(),
      1,
    );
    await follow(panel(page, "Waiting on"), "acme");
    await follow(page.getByRole("table"), "load timber");
    await see(panel(page, "Whose move"), "acme to send Delivered");
    await see(panel(page, "Not delivered"), "Invite was refused by bolt");
    await see(panel(page, "Not delivered"), MARKUP);
    await see(panel(page, "Messages"), `{"place":"${MARKUP}"}`);
    await page.getByRole("img", { name: "Bid from acme to shipper, received" }).waitFor();
    assert.equal(await page.locator("main img, main script").count(), 0);

    await follow(page, "Parked");
    refusal = undefined;
    await press(page, "Retry");
    await see(page, "1 in all");
    await press(page, "Discard…");
    await press(page.getByRole("dialog"), "Discard");
    await see(page, "Nothing is parked");
    await page.goBack();
    await page.getByRole("img", { name: "Invite from shipper to bolt, sent" }).waitFor();

    const carrier = await scene.open(`${acme.url}/#/play`);
    const form = carrier.getByRole("form", { name: "Delivered load timber" });
    await form.getByLabel("outcome").fill("on time");
    await form.getByLabel("outcome").press("Enter");
    await see(carrier, "Sent Delivered for load timber.");
    await see(page.getByRole("heading", { level: 1 }), "Complete");
    await see(panel(page, "Messages"), "on time");
  });

  scenario("sends every type unchanged, and shows a refusal beside its field", async (scene) => {
    const me = await scene.gateway(notes(scene, "me"));
    const page = await scene.open(`${me.url}/#/play`);
    await see(page, "Begins a note.");
    await page.getByLabel(/^id/).fill(LARGEST);
    await page.getByLabel("title").fill(`${MARKUP}\u202e`);
    await press(page, "Send Begin");
    await see(page.getByRole("form", { name: `End id ${LARGEST}` }), `${MARKUP}\\u{202e}`);

    const form = page.getByRole("form", { name: "Fill" });
    /** @type {(path: string) => Locator} */
    const field = (path) => form.locator(`[name="${path}"]`);
    await press(form, "Send Fill");
    await see(form, "This needs a value.");
    await press(form, "Add an item to stops");
    await press(form, "Add an item to stops");
    await press(form, "A new UUID for reference");
    await field("mood").selectOption("sad");
    const typed = {
      cost: "79228162514264337593543950.330",
      ratio: "1e20",
      "stops[0].place": "Oslo",
      "stops[1].place": "Bodø",
      "stops[1].weight": "heavy",
      at: "2030-01-31T09:00:00.000000001Z",
      blob: "AQI=",
      anything: `{"n": [-${LARGEST}, 4.0]}`,
    };
    for (const [path, text] of Object.entries(typed)) await field(path).fill(text);
    await press(form, "Send Fill");
    await form.locator('[name="stops[1].weight"][aria-invalid]:focus').waitFor();
    await see(form.locator(`#${await field("stops[1].weight").getAttribute("aria-describedby")}`), "heavy");

    // An update comes in the middle of a word.
    await field("stops[1].weight").fill("1.0");
    await page.keyboard.press("ArrowLeft");
    await me.send(["Begin", { id: 2, title: "other" }]);
    await page.getByRole("form", { name: "End id 2" }).waitFor();
    await page.keyboard.type("5");
    await page.keyboard.press("Enter");
    await see(page, `Sent Fill for id ${LARGEST}.`);
    const stored = await me.get(`enactments?id=${LARGEST}`);
    const stops = '[{"place":"Oslo"},{"place":"Bodø","weight":"1.50"}]';
    const values = [`{"n":[-${LARGEST},4.0]}`, typed.cost, typed.at, stops, '"count":3', '"mood":"sad"', "AQI="];
    for (const value of values) assert(stored.includes(value), `${value} is not in ${stored}`);
    assert.equal(JSON.parse(stored).enactments[0].messages[1].bindings.ratio, 1e20);

    await follow(page, "Enactments");
    await follow(page, `id ${LARGEST}`);
    for (const value of values.slice(0, 4)) await see(page, value);
  });

  scenario("sends a form once if its answer is lost, and keeps one that is taken meanwhile", async (scene) => {
    const me = await scene.gateway(notes(scene, "me"));
    const page = await scene.open(`${me.url}/#/play`);
    await page.route("**/v1/send", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await page.getByLabel("title").fill("once");
    await press(page, "Send Begin");
    await see(page, "It may have been sent.");
    await press(page, "Send Begin");
    await see(page, /Sent Begin for id \d+/);
    assert.equal(JSON.parse(await me.get("console/summaries")).summaries.length, 1);

    const form = page.getByRole("form", { name: "End" });
    await form.getByLabel("false").check();
    await me.send(["End", { title: "once", done: true }]);
    await see(form, "no longer listed");
    await press(form, "Send End");
    await see(form.getByRole("group", { name: "done bool" }), "`done`");
  });

  scenario("keeps what is typed while a form is sent, and says what a proxy has refused", async (scene) => {
    const me = await scene.gateway(notes(scene, "me"));
    const page = await scene.open(`${me.url}/#/play`);
    const title = page.getByLabel("title");
    await page.route("**/v1/send", (route) => route.fulfill({ status: 400, json: { message: "no" } }), { times: 1 });
    await title.fill("first\u{e0041}");
    await press(page, "Send Begin");
    await see(page, "Something other than the gateway has answered, with 400.");

    await page.route("**/v1/send", (route) => title.fill("second").then(() => route.continue()), { times: 1 });
    await press(page, "Send Begin");
    await see(page.getByRole("form", { name: "End" }), "first\\u{e0041}");
    await see(page, /Sent Begin for id \d+/);
    assert.equal(await title.inputValue(), "second");
    const asked = page.waitForEvent("dialog");
    await page.close({ runBeforeUnload: true });
    assert.equal((await asked).type(), "beforeunload");
  });

  scenario("lets a member be typed if there are too many to list", async (scene) => {
    const protocol = "Hiring { roles Boss, many Hand  parameters out job: key int, out hand: Hand";
    const file = scene.write("hiring.bspl", `${protocol}  Boss -> hand: Hire[out job, out hand] }`);
    const [hands, address] = [Array.from({ length: 300 }, (_, it) => `hand${it}`), await scene.peer(() => undefined)];
    const config = [
      'name = "boss"\nagents.boss = "udp://127.0.0.1:0"',
      ...hands.map((it) => `agents.${it} = "${address}"`),
      `systems.main = { protocol = "Hiring", roles = { Boss = "boss", Hand = ${JSON.stringify(hands)} } }`,
    ];
    const boss = await scene.gateway(["serve", file, "--config", scene.write("boss.toml", config.join("\n"))]);
    const page = await scene.open(`${boss.url}/#/play`);
    const [hand, options] = [page.locator('[name="hand"]'), page.getByRole("form", { name: "Hire" }).locator("option")];
    await hand.waitFor();
    assert.equal(await options.count(), 50);
    await hand.fill("hand299");
    assert.equal(await options.count(), 1);
    await press(page, "Send Hire");
    await see(page, /Sent Hire for job \d+/);
    assert.match(await boss.get("events"), /"hand":"hand299"/);
  });

  scenario("has an address for each view, and asks before it ends an enactment", async (scene) => {
    const me = await scene.gateway(notes(scene, "me"));
    await me.send(["Begin", { id: 7, title: "long" }], ["Begin", { id: 8, title: "short" }]);
    await me.send(
      ...Array.from({ length: 120 }, (_, line) => /** @type {[string, object]} */ (["Add", { id: 7, line }])),
    );
    await me.stop();
    const stopped = await scene.gateway(["console", "me.db"]);
    const page = await scene.open(`${stopped.url}/#/enactments`, { viewport: { width: 375, height: 700 } });
    await see(page, "id 8");
    await page.keyboard.press("/");
    await page.keyboard.type("7\n");
    await page.getByRole("link", { name: "id 8" }).waitFor({ state: "detached" });
    await follow(page, "id 7");
    await page.getByText("Last", { exact: true }).first().click();
    await see(page, "101–121 of 121 messages");
    await page.reload();
    await see(page, "101–121 of 121 messages");
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    await page.goBack();
    await see(page, "1–100 of 121 messages");
    await page.goForward();
    await see(page, "101–121 of 121 messages");

    await press(page, "Abandon…");
    await page.keyboard.type("too ");
    await page.waitForResponse(/v1\/console\/enactment/);
    await page.keyboard.type("long\n");
    await see(page, "Abandoned: too long");
    await press(page, "Erase…");
    await page.keyboard.press("Escape");
    assert.match(await stopped.get("console/summaries"), /"id":7/);
    await press(page, "Erase…");
    await press(page.getByRole("dialog"), "Erase");
    await see(page, "id 8");
    assert.doesNotMatch(await stopped.get("console/summaries"), /"id":7/);
    await stopped.stop();
    await see(page, "The gateway does not answer.");
    await see(page, "id 8");
  });

  scenario("shows a commitment that is overdue, and one that is due", async (scene) => {
    const agents = `agents = { lena = "udp://127.0.0.1:0", bob = "${await scene.peer(() => undefined)}" }`;
    const system = 'systems.main = { protocol = "Loan", roles = { Lender = "lena", Borrower = "bob" } }';
    const config = scene.write("lena.toml", `name = "lena"\n${agents}\n${system}`);
    const lena = await scene.gateway(["serve", inCheckout("tests/protocols/loan.bspl"), "--config", config]);
    await lena.send(
      ["Lend", { loan: 1, by: "2001-01-01T00:00:00Z" }],
      ["Lend", { loan: 2, by: "2101-01-01T00:00:00Z" }],
    );
    const page = await scene.open(lena.url);
    await page.getByRole("link", { name: "Overdue 1 commitments" }).waitFor();
    await follow(panel(page, "Overdue commitments"), "loan 1");
    await see(panel(page, "Commitments"), "Violated");
    await follow(page, "Commitments");
    await page.getByLabel("State").selectOption("Detached");
    await page.getByRole("link", { name: "loan 1" }).waitFor({ state: "detached" });
    await page.getByRole("row", { name: /Repayment loan 2 bob lena.*due in \d+d/ }).waitFor();
  });

  scenario("asks for a party's token, keeps it out of the address, and can be read-only", async (scene) => {
    const tokens = { ENACT_TOKEN_ANN: "a+b/c=", ENACT_TOKEN_BEN: "b" };
    const { url } = await scene.gateway([...notes(scene, "ann", "ben"), "--read-only"], tokens);
    const page = await scene.open(`${url}/#token=a+b/c=`);
    await see(page.getByRole("banner"), "ann");
    assert.equal(page.url(), `${url}/#/`);
    await follow(page, "Play");
    assert(await page.getByRole("button", { name: "Send Begin" }).isDisabled());
    await press(page, "Sign out");
    await page.getByLabel("Token").fill("wrong");
    await press(page, "Sign in");
    await see(page, "does not know that token");
    await page.getByLabel("Token").fill("b");
    await press(page, "Sign in");
    await see(page, "What ben can send now");
  });
});
