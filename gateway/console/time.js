// Times, as the browser's own zone and clock have them.

import { h } from "./dom.js";

/** @type {[number, string][]} */
const UNITS = [
  [86_400, "d"],
  [3_600, "h"],
  [60, "m"],
  [1, "s"],
];

/** In at most two units, as in `4h 12m`. @type {(milliseconds: number) => string} */
export function duration(milliseconds) {
  let rest = Math.max(0, Math.floor(milliseconds / 1000));
  const parts = [];
  for (const [size, unit] of UNITS) {
    if (parts.length || rest >= size) parts.push(rest >= size ? `${Math.floor(rest / size)}${unit}` : "");
    rest %= size;
  }
  return parts.slice(0, 2).join(" ").trim() || "0s";
}

/** @type {(time: string, text: string) => View} */
const stamp = (time, text) => h("time", { datetime: time, title: time }, text);

/** How long it has been. @type {(time: string) => View} */
export const since = (time) => stamp(time, duration(Date.now() - Date.parse(time)));

/** `4h ago`, or `in 2d`. @type {(time: string) => View} */
export function relative(time) {
  const ahead = Date.parse(time) - Date.now();
  return stamp(time, ahead > 1000 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`);
}

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
});

/** @type {(time: string) => string} */
export const day = (time) => DAY.format(new Date(time));

/** @type {(time: string) => View} */
export const clock = (time) => stamp(time, CLOCK.format(new Date(time)));
