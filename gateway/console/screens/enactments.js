// Finds enactments by a value, and by their system, state, party and idle time.

import { get } from "../api.js";
import { h } from "../dom.js";
import { enactmentHref, href, hrefWith, pick } from "../route.js";
import { relative } from "../time.js";
import { keysOf, name, number } from "../values.js";
import * as widgets from "../widgets.js";

/** @typedef {{summaries: Summary[], next: Json, by?: string}} Data */

const PAGE = 50;
/** @type {Record<string, string>} */
const FLAGS = { open: "incomplete", complete: "complete", abandoned: "abandoned", set_aside: "set_aside" };
const STATES = ["", "open", "complete", "abandoned", "set_aside"];
const IDLE = ["1m", "15m", "1h", "4h", "1d", "7d"];

/** The names that have been in the last list, to be suggested. */
let seen = { agents: /** @type {string[]} */ ([]), systems: /** @type {string[]} */ ([]) };

/** @type {Page<Data>} */
export const enactments = {
  title: "Enactments",

  head(app) {
    const { choiceFilter, textFilter } = widgets;
    /** @type {(any: string, values: string[]) => string[][]} */
    const choices = (any, values) => [["", any], ...values.map((it) => [it, it])];
    const labels = ["Any", "Open", "Complete", "Abandoned", "Set aside"];
    const protocols = app.protocols.map((it) => it.name);
    const messages = [...new Set(app.protocols.flatMap((it) => it.messages.map((message) => message.name)))];
    const clear = app.query.size > 0 && h("a.button", { href: href("enactments") }, "Clear filters");
    return [
      widgets.heading("Enactments", "Oldest first.", clear),
      widgets.filters(
        textFilter(app, "q", "Value", "A key, or name=value"),
        choiceFilter(app, "by", "Of", choices("Any key", parameters(app.protocols))),
        choiceFilter(
          app,
          "state",
          "State",
          STATES.map((it, at) => [it, labels[at] ?? it]),
        ),
        textFilter(app, "waiting_on", "Waiting on", "Any party", seen.agents),
        choiceFilter(app, "waiting_for", "To send", choices("Any message", messages)),
        choiceFilter(app, "idle", "Idle for", choices("Any time", IDLE)),
        textFilter(app, "system", "System", "Any", seen.systems),
        protocols.length > 1 && choiceFilter(app, "protocol", "Protocol", choices("Any", protocols)),
      ),
    ];
  },

  async load(app, signal) {
    const flag = FLAGS[app.query.get("state") ?? ""];
    const filter = {
      ...pick(app.query, "protocol", "system", "waiting_on", "waiting_for", "idle", "after"),
      limit: PAGE,
    };
    /** @type {Data} */
    let data = { summaries: [], next: null };
    for (const [by, value] of searches(app)) {
      const key = by && `${by}=${value}`;
      data = { ...(await get("console/summaries", { ...filter, ...(flag && { [flag]: true }), key }, signal)), by };
      if (data.summaries.length || data.next !== null) break;
    }
    const agents = new Set([app.about.agent, ...data.summaries.flatMap((it) => it.waiting_on.first)]);
    seen = { agents: [...agents], systems: [...new Set(data.summaries.map((it) => it.system))] };
    return data;
  },

  view(app, { summaries, next, by }) {
    const columns = ["Enactment", "State", "Waiting on", "Last message", "System", "#Messages"];
    const rows = summaries.map((it) => row(app, it));
    const isGuess = by && !app.query.get("by") && !app.query.get("q")?.startsWith(by);
    return [
      rows.length > 0 &&
        isGuess &&
        h("p.hint", {}, "These have that value for ", h("code", {}, by), ". Choose another parameter under “Of”."),
      h("div.panel", {}, rows.length ? widgets.table(columns, rows) : nothing(app, next)),
      widgets.pager(app, next),
    ];
  },
};

/** Those that name enactments come first, since they have an index, and then the other keys. @type {(protocols: Protocol[]) => string[]} */
function parameters(protocols) {
  const common = protocols.flatMap(({ messages }) =>
    (messages[0]?.keys ?? []).filter((key) => messages.every((it) => it.keys.includes(key))),
  );
  const messages = protocols.flatMap((it) => it.messages);
  return [
    ...new Set([...common, ...messages.flatMap((it) => it.keys), ...messages.flatMap((it) => [...it.ins, ...it.outs])]),
  ];
}

/** Each parameter to look in, with the value, until one has it. @type {(app: App) => string[][]} */
function searches({ query, protocols }) {
  const [text, by] = [query.get("q"), query.get("by")];
  if (!text) return [[]];
  if (by) return [[by, text]];
  const [, start = "", rest = ""] = text.match(/^(.*?)\s*=\s*(.*)$/s) ?? [];
  const all = parameters(protocols);
  if (all.includes(start)) return [[start, rest]];
  /** @type {(protocol: Protocol, key: string) => boolean} */
  const couldBe = ({ messages, parameters }, key) => {
    const kind = parameters.find((it) => it.name === key)?.shape.kind;
    const isNumeric = kind === "int" || kind === "float";
    return messages.some((it) => it.keys.includes(key)) && !(isNumeric && Number.isNaN(Number(text)));
  };
  return all.filter((key) => protocols.some((it) => couldBe(it, key))).map((key) => [key, text]);
}

/** @type {(app: App, it: Summary) => {key: string, cells: Child[]}} */
function row(app, it) {
  const { andMore, badge, link, party, stateBadge } = widgets;
  const agents = it.waiting_on.first.slice(0, 3);
  const names = agents.length ? agents.map((agent, at) => [at > 0 && ", ", party(app, agent)]) : "anyone";
  const moves = it.moves.map((move) => move.message).join(", ");
  return {
    key: enactmentHref(it),
    cells: [
      link(enactmentHref(it), keysOf(it.keys)),
      [
        stateBadge(it),
        it.refused > 0 && badge("bad", `${number(it.refused)} refused`),
        it.undelivered > 0 && badge("warn", `${number(it.undelivered)} undelivered`),
      ],
      moves
        ? [names, andMore(agents.length, it.waiting_on.count), h("span.faint", {}, " for ", moves)]
        : h("span.faint", {}, "–"),
      [it.last.message, " ", h("span.faint", {}, relative(it.last.time))],
      [name(it.system), h("span.faint", {}, app.protocols.length > 1 && ` · ${it.protocol}`, ` as ${it.role}`)],
      number(it.lines),
    ],
  };
}

/** @type {(app: App, next: Json) => View} */
function nothing({ query }, next) {
  const { empty, link } = widgets;
  if (next !== null) return empty("None among the enactments so far", "The next page looks further.");
  if (query.has("after")) return empty("There are no more", link(hrefWith({ after: null }), "Go to the first page"));
  if (!query.size) return empty("There are no enactments yet", "To begin one, ", link(href("play"), "play"), ".");
  const hint = query.has("q") && "A value must match exactly. If it is not a key, choose its parameter under “Of”. ";
  return empty("No enactment matches", hint, link(href("enactments"), "Show all"));
}
