// What is open, late, parked or undelivered, and where in the protocol it waits.

import { get } from "../api.js";
import { flow } from "../diagrams/flow.js";
import { h } from "../dom.js";
import { href, hrefWith } from "../route.js";
import { since } from "../time.js";
import { name, number } from "../values.js";
import { empty, heading, link, panel, party, searchForm, table, textFilter } from "../widgets.js";
import { commitmentTable } from "./commitments.js";
import { parkedList } from "./parked.js";

/** @typedef {{waiting: Waiting[], open: number, overdue: number}} Counts */
/** @typedef {Counts & {late: Commitment[], parked: ParkedPage, backlogs: Backlog[]}} Data */

const ROWS = 8;
const MOST_ROWS = 1000;

/** @type {Page<Data>} */
export const overview = {
  title: "Overview",

  head(app) {
    const search = searchForm(
      (query) => href("enactments", query),
      textFilter(app, "q", "Find an enactment", "Find by any key"),
    );
    return heading("Overview", "What is open, whom it waits on, and what has gone wrong.", search);
  },

  async load(app, signal) {
    /** @type {[Counts, ParkedPage, {backlogs: Backlog[]}, false | {commitments: Commitment[]}]} */
    const [counts, parked, { backlogs }, late] = await Promise.all([
      get("waiting", {}, signal),
      get("parked", { limit: 3 }, signal),
      get("backlogs", {}, signal),
      hasCommitments(app) && get("commitments", { state: "violated", limit: 5 }, signal),
    ]);
    counts.waiting.sort((one, other) => Date.parse(one.since) - Date.parse(other.since));
    backlogs.sort((one, other) => other.undelivered + other.parked - one.undelivered - one.parked);
    return { ...counts, parked, backlogs, late: late ? late.commitments : [] };
  },

  view(app, data) {
    const { waiting, parked, late, overdue } = data;
    const allLate = link(href("commitments", { state: "violated" }), `All ${number(overdue)}`);
    const lists = [
      waitingPanel(app, data),
      late.length > 0 && panel("Overdue commitments", allLate, commitmentTable(app, late, true)),
      parked.count > 0 &&
        panel("Parked work", link(href("parked"), `All ${number(parked.count)}`), parkedList(app, parked.parked)),
      backlogPanel(app, data.backlogs),
    ];
    const diagrams = app.protocols.map((it) =>
      panel(it.name, "waiting at each message", it.comment && h("p.comment", {}, it.comment), flow(it, waiting)),
    );
    return [tiles(app, data), h("div.columns", {}, h("div.stack", {}, lists), h("div.stack", {}, diagrams))];
  },
};

/** @type {(app: App) => boolean} */
const hasCommitments = (app) => app.protocols.some((it) => it.commitments.length > 0);

/** @type {(app: App, data: Data) => View} */
function tiles(app, { open, overdue, waiting, parked, backlogs }) {
  /** @type {(label: string, value: Child, note: Child, to: string | null, tone?: string | false) => View} */
  const tile = (label, value, note, to, tone) =>
    h(
      "a.tile",
      { key: label, href: to, "data-tone": tone },
      h("span", {}, label),
      h("strong", {}, value),
      h("small", {}, note),
    );
  const [longest] = waiting;
  const undelivered = backlogs.reduce((sum, it) => sum + it.undelivered, 0);
  const late = href("commitments", { state: "violated" });
  return h(
    "div.tiles",
    {},
    tile("Open", number(open), "enactments", href("enactments", { state: "open" })),
    longest
      ? tile(
          "Longest wait",
          since(longest.since),
          ["on ", name(longest.agent), " for ", longest.message],
          waitingHref(longest),
        )
      : tile("Longest wait", "–", "nobody is waited on", null),
    hasCommitments(app) && tile("Overdue", number(overdue), "commitments", late, overdue > 0 && "bad"),
    tile("Parked", number(parked.count), "failed or refused", href("parked"), parked.count > 0 && "bad"),
    tile("Undelivered", number(undelivered), "still being sent", null, undelivered > 0 && "warn"),
  );
}

/** @type {(it: Waiting) => string} */
const waitingHref = (it) =>
  href("enactments", { waiting_on: it.agent, waiting_for: it.message, protocol: it.protocol });

/** The first few of a list, and a link to the others. @type {<T>(app: App, key: string, all: T[]) => [T[], Child]} */
function fold(app, key, all) {
  const isOpen = app.query.get("all") === key;
  const label = isOpen ? "Fewer" : `${all.length > MOST_ROWS ? "More of" : "All"} ${number(all.length)}`;
  return [all.slice(0, isOpen ? MOST_ROWS : ROWS), all.length > ROWS && link(hrefWith({ all: !isOpen && key }), label)];
}

/** @type {(app: App, data: Data) => View} */
function waitingPanel(app, { waiting, open }) {
  const [shown, more] = fold(app, "waiting", waiting);
  const most = Math.max(...shown.map((it) => it.count));
  const rows = shown.map((it) => {
    const width = `${Math.max(2, (100 * it.count) / most)}%`;
    const bar = h("svg.bar", { "aria-hidden": "true" }, h("rect", { width, height: "100%", rx: 2 }));
    const message = [it.message, app.protocols.length > 1 && h("span.faint", {}, " in ", it.protocol)];
    return {
      key: JSON.stringify([it.agent, it.protocol, it.message]),
      cells: [link(waitingHref(it), party(app, it.agent)), message, [number(it.count), bar], since(it.since)],
    };
  });
  const nothing = open
    ? empty("No open enactment waits on a known agent", link(href("enactments", { state: "open" }), "See what is open"))
    : empty(
        "Nothing is open",
        "An enactment shows here from its first message. To begin one, ",
        link(href("play"), "play"),
        ".",
      );
  return panel(
    "Waiting on",
    more,
    rows.length ? table(["Agent", "To send", "#Enactments", "#Longest"], rows) : nothing,
  );
}

/** @type {(app: App, backlogs: Backlog[]) => View} */
function backlogPanel(app, backlogs) {
  const [shown, more] = fold(app, "backlogs", backlogs);
  const rows = shown.map(({ peer, undelivered, parked }) => ({
    key: peer,
    cells: [name(peer), number(undelivered), parked ? link(href("parked"), number(parked)) : "0"],
  }));
  const nothing = h("p.comment", {}, "Nothing is waiting to be delivered.");
  return panel("Backlog by peer", more, rows.length ? table(["Peer", "#Undelivered", "#Parked"], rows) : nothing);
}
