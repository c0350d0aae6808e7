// Shows what peers have written, so that it cannot hide, or pass for a part of the page.

import { h } from "./dom.js";
import { plain } from "./json.js";

const LONGEST = 160;
// Control characters but for line ends and tabs, and those that have no width or turn text round.
const INVISIBLE =
  /(?![\n\t])[\p{Cc}\u00ad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** @type {(text: string) => string} */
export function visible(text) {
  return text.replace(INVISIBLE, (it) => `\\u{${it.codePointAt(0)?.toString(16)}}`);
}

/** @type {(text: string, most: number) => string} */
export function clip(text, most) {
  return visible(text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text);
}

/** A name, or other short text. @type {(text: string) => View} */
export const name = (text) => h("bdi", {}, clip(text, LONGEST));

/** Text that opens if it is long. @type {(text: string, most?: number) => View} */
export function prose(text, most = 2 * LONGEST) {
  if (text.length <= most) return h("bdi.text", {}, visible(text));
  const start = h("summary", {}, h("bdi", {}, clip(text, most)));
  return h("details.long", {}, start, h("bdi.text", {}, visible(text)));
}

/** A string has quotes only where it could be taken for something else. @type {(value: Json) => string} */
export function spell(value) {
  const isDoubtful = typeof value === "string" && /^$|^[\s"[{]|\s$|^(true|false|null|-?[\d.]+)$/.test(value);
  return isDoubtful ? JSON.stringify(value) : plain(value);
}

/** Parameters with their values. @type {(values: [string, Json][], isShort?: boolean) => View} */
export function pairs(values, isShort = false) {
  /** @type {(entry: [string, Json]) => Child} */
  const pair = ([key, value]) => {
    const shown = isShort ? name(spell(value)) : prose(spell(value), LONGEST);
    return [h("span.pair", { key }, h("span.parameter", {}, key), " ", h("span.value", {}, shown)), " "];
  };
  return h("span.pairs", {}, values.map(pair));
}

/** As the message lists them, since JSON has them by name. @type {(values: Values, message?: Message) => [string, Json][]} */
export function inOrder(values, message) {
  const names = message ? [...message.ins, ...message.outs] : [];
  return Object.entries(values).sort(([one], [other]) => names.indexOf(one) - names.indexOf(other));
}

/** The keys that name something, for a link or a heading. @type {(keys: Values) => Child} */
export function keysOf(keys) {
  const entries = Object.entries(keys);
  return entries.length ? pairs(entries, true) : "(no common key)";
}

/** The same, as text. @type {(keys: Values) => string} */
export function keysText(keys) {
  return Object.entries(keys)
    .map(([key, value]) => `${key} ${clip(spell(value), 60)}`)
    .join(", ");
}

/** @type {(count: number) => string} */
export const number = (count) => count.toLocaleString("en");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
