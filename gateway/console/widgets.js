// The parts that every screen is made of.

import { h } from "./dom.js";
import { hrefWith } from "./route.js";
import { name, number } from "./values.js";

/** @typedef {"good" | "bad" | "warn" | "info" | "plain"} Tone */

/** @type {(tone: Tone, ...children: Child[]) => View} */
export const badge = (tone, ...children) => h("span.badge", { "data-tone": tone }, children);

/** @type {(tone: Tone, ...children: Child[]) => View} */
export const notice = (tone, ...children) => h("div.notice", { "data-tone": tone }, children);

/** @type {(href: string, ...children: Child[]) => View} */
export const link = (href, ...children) => h("a", { href }, children);

/** @type {(title: string, about: string, ...actions: Child[]) => View} */
export function heading(title, about, ...actions) {
  return h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p", {}, about)), h("div.actions", {}, actions));
}

/** @type {(title: string, aside: Child, ...children: Child[]) => View} */
export function panel(title, aside, ...children) {
  const head = h("header", {}, h("h2", {}, title), h("div.aside", {}, aside));
  return h("section.panel", { key: title, "aria-label": title }, head, children);
}

/** Says that there is nothing, and what to do. @type {(what: string, ...advice: Child[]) => View} */
export const empty = (what, ...advice) => h("div.empty", {}, h("strong", {}, what), h("p", {}, advice));

/**
 * On a narrow screen each row becomes a card, with the columns' names as labels.
 * @param {string[]} columns The name of one that holds numbers begins with `#`.
 * @param {{key: string, cells: Child[]}[]} rows
 */
export function table(columns, rows) {
  const kinds = columns.map((it) => ({ label: it.replace("#", ""), kind: it.startsWith("#") ? ".number" : "" }));
  const head = kinds.map(({ label, kind }) => h(`th${kind}`, { scope: "col" }, label));
  /** @type {(cells: Child[]) => View[]} */
  const row = (cells) => kinds.map((it, at) => h(`td${it.kind}`, { "data-label": it.label }, h("div", {}, cells[at])));
  const body = rows.map(({ key, cells }) => h("tr", { key }, row(cells)));
  return h("div.table", {}, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/** An agent's name, marked if it is this agent's. @type {(app: App, agent: string) => Child} */
export function party(app, agent) {
  return [name(agent), agent === app.about.agent && h("span.own", {}, " (you)")];
}

/** @type {(shown: number, count: number) => Child} */
export function andMore(shown, count) {
  return count > shown && h("span.faint", {}, ` and ${number(count - shown)} more`);
}

/** @type {(summary: Summary) => View} */
export function stateBadge({ complete, abandoned, set_aside }) {
  if (set_aside !== null) return badge("warn", "Set aside");
  if (abandoned !== null) return badge("plain", "Abandoned");
  return complete ? badge("good", "Complete") : badge("info", "Open");
}

/** Links for a list that has cursors. The browser's Back is the page before. @type {(app: App, next: Json) => Child} */
export function pager(app, next) {
  const after = typeof next === "string" ? next : JSON.stringify(next);
  const links = [
    app.query.has("after") && h("a.button", { key: "first", href: hrefWith({ after: null }) }, "First page"),
    next !== null && h("a.button", { key: "next", href: hrefWith({ after }) }, "Next page"),
  ];
  return links.some(Boolean) && h("nav.pager", { "aria-label": "Pages" }, links);
}

/** A form whose fields are a part of the view's address. @type {(...fields: Child[]) => View} */
export const filters = (...fields) => searchForm((query) => hrefWith({ after: null, skip: null, ...query }), fields);

/** @type {(target: (query: Record<string, string>) => string, fields: Child) => View} */
export function searchForm(target, fields) {
  /** @type {(event: Event) => void} */
  const apply = (event) => {
    event.preventDefault();
    const values = [...new FormData(/** @type {HTMLFormElement} */ (event.currentTarget))];
    const changes = Object.fromEntries(values.map(([key, value]) => [key, String(value).trim()]));
    location.hash = target(changes);
  };
  /** @type {(event: Event) => void} */
  const onchange = (event) => {
    if (event.target instanceof HTMLSelectElement) apply(event);
  };
  const button = h("button", { type: "submit" }, "Search");
  return h("form.filters", { role: "search", onsubmit: apply, onchange }, fields, button);
}

/** @type {(app: App, key: string, label: string, placeholder: string, suggestions?: string[]) => View} */
export function textFilter(app, key, label, placeholder, suggestions = []) {
  const list = `${key}-suggestions`;
  const props = { name: key, type: "search", value: app.query.get(key) ?? "", placeholder, list, autocomplete: "off" };
  const options = suggestions.map((value) => h("option", { value }));
  return h("label", { key }, h("span", {}, label), h("input", props), h("datalist", { id: list }, options));
}

/** Each choice is a value and its label. @type {(app: App, key: string, label: string, choices: string[][]) => View} */
export function choiceFilter(app, key, label, choices) {
  const value = app.query.get(key) ?? "";
  const all = choices.some((it) => it[0] === value) ? choices : [...choices, [value, value]];
  const options = all.map(([value, text]) => h("option", { key: value, value }, text));
  return h("label", { key }, h("span", {}, label), h("select", { name: key, value }, options));
}
