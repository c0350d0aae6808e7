// One enactment: what has happened in it, what has not arrived, and whose move it is.

import { abandonButton, eraseButton } from "../actions.js";
import { Failure, get } from "../api.js";
import { sequence } from "../diagrams/sequence.js";
import { h } from "../dom.js";
import { plain } from "../json.js";
import { href, hrefWith, pick } from "../route.js";
import { relative } from "../time.js";
import { counted, keysOf, name, number, pairs, prose } from "../values.js";
import * as widgets from "../widgets.js";
import { andMore, badge, empty, link, notice, panel, party } from "../widgets.js";
import { commitmentTable } from "./commitments.js";
import { parkedList } from "./parked.js";

/** @typedef {{it: Enactment, parked: Parked[], skip: number} | null} Data */

const PAGE = 100;
const FEW = 3;

/** @type {Page<Data>} */
export const enactment = {
  title: "Enactment",

  async load({ query }, signal) {
    const skip = Number(query.get("skip"));
    const wanted = pick(query, "protocol", "role", "system", "keys", "find");
    const lines = { skip, limit: PAGE, unaccepted: query.get("show") === "unaccepted" };
    try {
      /** @type {[Enactment, ParkedPage]} */
      const [it, { parked }] = await Promise.all([
        get("console/enactment", { ...wanted, ...lines }, signal),
        get("parked", { limit: 1000 }, signal),
      ]);
      return { it, parked: parked.filter((work) => isAbout(work, it)), skip: skip || 0 };
    } catch (error) {
      if (Failure.of(error).status === 404) return null;
      throw error;
    }
  },

  view(app, data) {
    if (!data) {
      const advice = [
        "It may have been erased, or be past the agent's retention. ",
        link(href("enactments"), "Search for another"),
      ];
      return h("div.panel", {}, empty("There is no such enactment", advice));
    }
    const { it, parked, skip } = data;
    const { protocol, role, system } = it;
    const all = href("commitments", { protocol, role, system, key: keyQuery(it) });
    const owed = it.commitments;
    return [
      title(app, it),
      it.abandoned !== null && notice("plain", h("strong", {}, "Abandoned: "), prose(it.abandoned)),
      it.set_aside !== null && notice("warn", h("strong", {}, "Set aside: "), prose(it.set_aside)),
      h("div.cards", {}, nextPanel(app, it), it.unaccepted.count > 0 && unacceptedPanel(it)),
      parked.length > 0 &&
        panel(
          "Parked work",
          parked.length > FEW && link(href("parked"), "All"),
          parkedList(app, parked.slice(0, FEW), false),
        ),
      owed.count > 0 &&
        panel(
          "Commitments",
          owed.count > owed.first.length && link(all, `All ${number(owed.count)}`),
          commitmentTable(app, owed.first),
        ),
      messagesPanel(app, it, skip),
    ];
  },
};

/** @type {(work: Parked, it: Place) => boolean} */
function isAbout(work, { protocol, role, system, keys }) {
  const hasKeys = () => Object.keys(keys).every((key) => JSON.stringify(work.keys[key]) === JSON.stringify(keys[key]));
  return work.protocol === protocol && work.role === role && work.system === system && hasKeys();
}

/** @type {(it: Place) => string[]} */
const keyQuery = (it) => Object.entries(it.keys).map(([key, value]) => `${key}=${plain(value)}`);

/** The keys that place something within its enactment. @type {(keys: Values, it: Place) => [string, Json][]} */
const inner = (keys, it) => Object.entries(keys).filter(([key]) => !Object.hasOwn(it.keys, key));

/** @type {(app: App, it: Enactment) => View} */
function title(app, it) {
  const place = [
    it.protocol,
    " in ",
    link(href("enactments", { system: it.system }), name(it.system)),
    ", as ",
    it.role,
  ];
  const times = [" · began ", relative(it.first.time), " · last message ", relative(it.last.time)];
  return h(
    "header.heading",
    {},
    h("div", {}, h("h1", {}, keysOf(it.keys), widgets.stateBadge(it)), h("p", {}, place, times)),
    h("div.actions", {}, it.abandoned === null && abandonButton(app, it), eraseButton(app, it)),
  );
}

/** @type {(app: App, it: Enactment) => View} */
function nextPanel(app, it) {
  const moves = it.moves.map(({ message, role, count, first }) => {
    const shown = first.slice(0, FEW);
    return shown.map(({ agent, keys }, at) => {
      const who = h("strong", {}, agent === null ? `Any ${role}` : party(app, agent));
      const more = at === shown.length - 1 && andMore(shown.length, count);
      return h("li", {}, who, " to send ", h("strong", {}, message), " ", pairs(inner(keys, it), true), more);
    });
  });
  const lost = it.waits_for.first.filter((wait) => !wait.from.length).map((wait) => wait.parameter);
  let why = "No party has a move that this agent can see.";
  if (it.abandoned !== null) why = "Nothing more is sent or accepted here.";
  else if (it.complete) why = "It is complete, and waits on nobody.";
  else if (lost.length) why = `It waits on nobody: no message can bring ${[...new Set(lost)].join(" or ")} any more.`;
  const forms = Object.entries(it.forms).map(([message, count], at) => {
    const label = count > 1 ? `${message} (${number(count)})` : message;
    const to = href("play", { system: it.system, message, key: keyQuery(it) });
    return [at > 0 && ", ", app.about.hosts_agent ? link(to, label) : label];
  });
  return panel(
    "Whose move",
    null,
    moves.length ? h("ul.rows", {}, moves) : h("p.comment", {}, why),
    forms.length > 0 && h("footer", {}, name(app.about.agent), " can send ", forms),
  );
}

/** @type {(it: Enactment) => View} */
function unacceptedPanel(it) {
  const shown = it.unaccepted.first.slice(0, FEW);
  const rows = shown.flatMap(({ line, message, delivery = [] }) =>
    delivery.map(({ to, state, reason }) => {
      const isRefused = state === "refused";
      const what = [h("strong", {}, message), isRefused ? " was refused by " : " has not been acknowledged by "];
      const why =
        reason === undefined ? "The peer may be down. The agent goes on sending it while it runs." : prose(reason);
      const mark = isRefused ? badge("bad", "Refused") : badge("warn", "Undelivered");
      const place = h("span.faint", {}, ` #${number(line)}`);
      return h("li", { key: `${line} ${to}` }, mark, what, h("strong", {}, name(to)), place, h("p.hint", {}, why));
    }),
  );
  const { count } = it.unaccepted;
  const all = count > FEW && link(hrefWith({ show: "unaccepted", skip: "0", find: null }), `All ${number(count)}`);
  return panel("Not delivered", all, h("ul.rows", {}, rows));
}

/** @type {(app: App, it: Enactment, skip: number) => View} */
function messagesPanel(app, it, skip) {
  const end = skip + it.messages.length;
  const isWhole = it.matching === it.lines;
  const search = widgets.filters(
    widgets.textFilter(app, "find", "Find", "Find a name or value"),
    widgets.choiceFilter(app, "show", "Show", [
      ["", "New values"],
      ["values", "All values"],
      ["unaccepted", "Not delivered"],
    ]),
  );
  const last = Math.max(0, Math.ceil(it.matching / PAGE) - 1) * PAGE;
  /** @type {(label: string, to: number, isOn: boolean) => View} */
  const step = (label, to, isOn) => h("a.button", { href: isOn && hrefWith({ skip: String(to) }) }, label);
  const pages = (skip > 0 || end < it.matching) && [
    step("First", 0, skip > 0),
    step("Earlier", Math.max(0, Math.min(last, skip - PAGE)), skip > 0),
    step("Later", end, end < it.matching),
    step("Last", last, end < it.matching),
  ];
  const total = counted(it.matching, isWhole ? "message" : "matching message");
  const range = h("span", {}, pages && it.messages.length > 0 && `${number(skip + 1)}–${number(end)} of `, total);
  const pager = h("nav.pager", { "aria-label": "Pages" }, range, pages);
  const options = { showsAll: app.query.get("show") === "values", showsMoves: isWhole && end === it.lines };
  const nothing = empty("No message matches", link(hrefWith({ find: null, show: null, skip: null }), "Show them all"));
  return panel(
    "Messages",
    [search, pages && pager],
    it.messages.length ? sequence(app, it, options) : nothing,
    h("footer", {}, pager),
  );
}
