// Who owes what, and by when.

import { get } from "../api.js";
import { h } from "../dom.js";
import { enactmentHref, href, pick } from "../route.js";
import { relative } from "../time.js";
import { keysOf, name } from "../values.js";
import { badge, choiceFilter, empty, filters, heading, link, pager, party, table, textFilter } from "../widgets.js";

/** @type {Record<Commitment["state"], [import("../widgets.js").Tone, string]>} */
const STATES = {
  created: ["plain", "Created"],
  detached: ["info", "Detached"],
  violated: ["bad", "Violated"],
  discharged: ["good", "Discharged"],
  expired: ["plain", "Expired"],
};
const FILTERS = ["commitment", "state", "debtor", "creditor", "protocol", "role", "system", "key", "after"];

/** @type {Page<{commitments: Commitment[], next: Json}>} */
export const commitments = {
  title: "Commitments",

  head(app) {
    const names = [...new Set(app.protocols.flatMap((it) => it.commitments))];
    const states = Object.entries(STATES).map(([state, [, label]]) => [state, label]);
    const clear = app.query.size > 0 && h("a.button", { href: href("commitments") }, "Clear filters");
    return [
      heading("Commitments", "A detached commitment is owed, and a violated one is overdue.", clear),
      filters(
        choiceFilter(app, "commitment", "Commitment", [["", "Any"], ...names.map((it) => [it, it])]),
        choiceFilter(app, "state", "State", [["", "Any"], ...states]),
        textFilter(app, "debtor", "Owed by", "Any party", [app.about.agent]),
        textFilter(app, "creditor", "Owed to", "Any party", [app.about.agent]),
      ),
      app.query.has("key") && h("p.hint", {}, "Only where ", name(app.query.getAll("key").join(", ")), "."),
    ];
  },

  load: (app, signal) => get("commitments", { ...pick(app.query, ...FILTERS), limit: 50 }, signal),

  view(app, { commitments, next }) {
    const nothing = app.query.size
      ? empty("No commitment matches", link(href("commitments"), "Show all"))
      : empty("There are no commitments yet", "One shows here once a message has created it.");
    return [h("div.panel", {}, commitments.length ? commitmentTable(app, commitments) : nothing), pager(app, next)];
  },
};

/** @type {(app: App, all: Commitment[], areLate?: boolean) => View} */
export function commitmentTable(app, all, areLate = false) {
  const rows = all.map((it) => {
    const to = enactmentHref({ ...it, keys: it.enactment });
    const cells = [
      [h("strong", {}, it.commitment), " ", link(to, keysOf(it.keys))],
      party(app, it.debtor),
      party(app, it.creditor),
      [!areLate && badge(...STATES[it.state]), h(areLate ? "span" : "span.faint", {}, relative(it.since))],
      [it.awaits && h("code", {}, it.awaits), it.due && [" due ", relative(it.due)]],
    ];
    return { key: JSON.stringify([to, it.commitment, it.keys]), cells };
  });
  return table(["Commitment", "Owed by", "Owed to", ...(areLate ? ["#Violated"] : ["State", "Awaits"])], rows);
}
