// Each message that the agent can send now, as a form for a person to fill in.

import { get } from "../api.js";
import { h } from "../dom.js";
import { Draft } from "../forms/draft.js";
import { formView } from "../forms/form.js";
import { href, hrefWith, pick } from "../route.js";
import { name } from "../values.js";
import { choiceFilter, empty, filters, heading, link, notice, pager, textFilter } from "../widgets.js";

/** @typedef {{drafts: Draft[], enabled: Set<Draft>, systems: System[], next: Json, address: string}} Data */

const PAGE = 24;

/** By their forms: those that are shown, and those that have been typed in. @type {Map<string, Draft>} */
const drafts = new Map();
/** @type {Data | undefined} */
let last;

// Drafts are kept nowhere else, so the browser asks before it drops them.
addEventListener("beforeunload", (event) => {
  if (last?.drafts.some((it) => it.isTouched)) event.preventDefault();
});

/** @type {Page<Data | null>} */
export const play = {
  title: "Play",

  head(app) {
    const { agent, hosts_agent, read_only } = app.about;
    const sendable = new Set(
      app.protocols.flatMap((it) => it.messages).flatMap((it) => (it.may_send ? [it.name] : [])),
    );
    const clear = app.query.size > 0 && h("a.button", { href: href("play") }, "Clear filters");
    const keys = app.query.getAll("key");
    return [
      heading("Play", `What ${agent} can send now. The protocol is checked before anything leaves.`, clear),
      hosts_agent && read_only && notice("plain", "This console is read-only, so these forms cannot be sent."),
      hosts_agent &&
        filters(
          keys.length < 2 && textFilter(app, "key", "With the value", "name=value"),
          choiceFilter(app, "message", "Message", [["", "Any"], ...[...sendable].map((it) => [it, it])]),
          textFilter(
            app,
            "system",
            "System",
            "Any",
            last?.systems.slice(0, 100).map((it) => it.name),
          ),
        ),
      keys.length > 1 && h("p.hint", {}, "Only where ", name(keys.join(", ")), "."),
    ];
  },

  async load(app, signal) {
    if (!app.about.hosts_agent) return null;
    const query = { ...pick(app.query, "message", "system", "key", "after"), limit: PAGE };
    /** @type {[{forms: Form[], next: Json}, {systems: System[]}]} */
    const [{ forms, next }, { systems }] = await Promise.all([get("forms", query, signal), get("systems", {}, signal)]);
    const enabled = new Set(forms.flatMap((form) => draftOf(app, form, systems) ?? []));
    const address = location.hash;
    // New forms go at the end, and one that has been typed in stays even if it is no longer listed.
    const before = last?.address === address ? last.drafts : [];
    const all = new Set([...before.filter((it) => enabled.has(it) || it.isTouched), ...enabled]);
    for (const [key, draft] of drafts) if (!all.has(draft) && !draft.isTouched) drafts.delete(key);
    last = { drafts: [...all], enabled, systems, next, address };
    return last;
  },

  view(app, data) {
    if (!data) {
      const command = h("code", {}, "enact serve");
      const advice = [
        "This console has only its store. Run the agent with ",
        command,
        ", or mount the gateway in it, and open that address.",
      ];
      return h("div.panel", {}, empty("Play needs the running agent", advice));
    }
    const cards = data.drafts.map((draft) => {
      const system = data.systems.find((it) => it.name === draft.form.system);
      return formView(app, draft, system, data.enabled.has(draft));
    });
    const nothing = app.query.size
      ? empty(
          "No form matches",
          app.query.has("key") && [link(hrefWith({ message: null }), "Try any message"), ", or "],
          link(href("play"), "show all"),
        )
      : empty("There is nothing to send now", "A form appears here as soon as a message enables it.");
    return [cards.length ? h("div.forms", {}, cards) : h("div.panel", {}, nothing), pager(app, data.next)];
  },
};

/** @type {(app: App, form: Form, systems: System[]) => Draft | undefined} */
function draftOf(app, form, systems) {
  const system = systems.find((it) => it.name === form.system);
  const protocol = app.protocols.find((it) => it.name === system?.protocol);
  const message = protocol?.messages.find((it) => it.name === form.message);
  const key = JSON.stringify(form);
  if (protocol && message && !drafts.has(key)) drafts.set(key, new Draft(form, protocol, message));
  return drafts.get(key);
}
