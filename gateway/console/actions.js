// The buttons that change something: retry, discard, abandon and erase.

import { Failure, post } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { href } from "./route.js";
import { counted, keysText, prose } from "./values.js";

/** @type {(app: App, label: string, onclick: () => unknown) => View} */
function button({ about }, label, onclick) {
  const title = about.read_only && "This console is read-only";
  return h("button", { key: label, type: "button", disabled: about.read_only, title, onclick }, label);
}

/** @type {(app: App, work: Parked[], label?: string) => View} */
export function retryButton(app, work, label = "Retry") {
  return button(app, label, async () => {
    try {
      await post("retry", { ids: work.map((it) => it.id) });
      const when = app.about.hosts_agent ? "now" : "within seconds if it is running, or else when it starts";
      app.notify(`The agent will try ${counted(work.length, "item")} again ${when}.`);
    } catch (error) {
      app.notify(Failure.of(error).message, "bad");
    }
    app.refresh();
  });
}

/** @type {(app: App, work: Parked) => View} */
export function discardButton(app, work) {
  const act = async () => {
    await post("discard", { ids: [work.id] });
    app.notify("Discarded.");
  };
  const text = [
    h("p", {}, prose(work.what)),
    h("p", {}, "It is never tried again, and its enactment stays as it is. This cannot be undone."),
  ];
  return button(app, "Discard…", () => ask(app, { title: "Discard this work?", text, verb: "Discard", act }));
}

/** @type {(app: App, place: Place) => View} */
export function abandonButton(app, { protocol, role, system, keys }) {
  /** @type {(reason: string) => Promise<void>} */
  const act = async (reason) => {
    /** @type {{abandoned: number}} */
    const { abandoned } = await post("abandon", { protocol, role, system, keys, reason });
    app.notify(abandoned ? `Abandoned ${keysText(keys)}.` : "It had been abandoned or removed already.");
  };
  const text = [
    h("p", {}, "Its handlers, deadlines, resends and parked work are dropped, and nothing more is sent or accepted."),
    h("p", {}, "The other parties are not told. This cannot be undone."),
  ];
  const question = { title: `Abandon ${keysText(keys)}?`, text, verb: "Abandon", field: "Reason", act };
  return button(app, "Abandon…", () => ask(app, question));
}

/** @type {(app: App, place: Place) => View} */
export function eraseButton(app, { protocol, role, system, keys }) {
  const act = async () => {
    const address = location.hash;
    /** @type {{erased: number}} */
    const { erased } = await post("erase", { protocol, role, system, keys });
    app.notify(erased ? "Erased." : "It had been removed already.");
    // Erasing can take minutes, and the person may have gone on to another screen.
    if (location.hash === address) location.replace(href("enactments"));
  };
  const text = [
    h("p", {}, "Its messages, forms and work are removed from the store. Only a digest of its keys stays."),
    h("p", {}, "A SQLite file is rewritten, and the agent's commits wait meanwhile. This cannot be undone."),
  ];
  return button(app, "Erase…", () => ask(app, { title: `Erase ${keysText(keys)}?`, text, verb: "Erase", act }));
}
