// The work that has failed too often, and the messages that peers have refused.

import { discardButton, retryButton } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { enactmentHref, pick } from "../route.js";
import { keysOf, name, number, prose } from "../values.js";
import { empty, heading, link, pager, panel } from "../widgets.js";

/** @type {Page<ParkedPage>} */
export const parked = {
  title: "Parked work",

  head: () =>
    heading("Parked work", "Handlers that kept failing, and messages that peers refused. Mend the cause, then retry."),

  load: (app, signal) => get("parked", { ...pick(app.query, "after"), limit: 50 }, signal),

  view(app, { parked, next, count }) {
    const all = parked.length > 1 && retryButton(app, parked, parked.length < count ? "Retry this page" : "Retry all");
    const nothing = count
      ? empty("There is no more", "The rest is on the first page.")
      : empty("Nothing is parked", "There is nothing to do here.");
    const list = panel("Parked", [`${number(count)} in all`, all], parkedList(app, parked));
    return [parked.length ? list : h("div.panel", {}, nothing), pager(app, next)];
  },
};

/** @type {(app: App, all: Parked[], hasLinks?: boolean) => View} */
export function parkedList(app, all, hasLinks = true) {
  const items = all.map((work) => {
    const { system, message } = work;
    const place = system !== null && [
      hasLinks ? link(enactmentHref({ ...work, system }), keysOf(work.keys)) : keysOf(work.keys),
      h("span.faint", {}, "in ", name(system)),
    ];
    const id = JSON.stringify(work.id);
    const about = h(
      "div",
      {},
      h("p", {}, h("strong", {}, message ?? work.protocol), " ", place),
      h("div.error", {}, prose(work.error)),
      h("div.hint", {}, prose(`${id}: ${work.what}`, 200)),
    );
    return h("li.work", { key: id }, about, h("div.actions", {}, retryButton(app, [work]), discardButton(app, work)));
  });
  return h("ul.rows", {}, items);
}
