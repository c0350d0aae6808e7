// An enactment's sequence diagram. Each row has an SVG of its own, so that long values can wrap beside it.

import { h } from "../dom.js";
import { plain } from "../json.js";
import { clock, day, duration } from "../time.js";
import { clip, inOrder, name, number, pairs, prose } from "../values.js";
import { badge } from "../widgets.js";

/** A role, with its agent if that is known. @typedef {{role: string, agent: string | undefined}} Actor */
/** @typedef {{name: string, from: Actor, to: Actor[], state: string}} Arrow */

// With more than this, the other members of a role share one line.
const MOST_LIFELINES = 6;
const LONG_PAUSE = 60_000;
const MOVES = 3;

/** @type {(app: App, it: Enactment, options: {showsAll: boolean, showsMoves: boolean}) => View} */
export function sequence(app, it, { showsAll, showsMoves }) {
  const own = { role: it.role, agent: app.about.agent };
  const messages = new Map(
    app.protocols.find((protocol) => protocol.name === it.protocol)?.messages.map((message) => [message.name, message]),
  );
  /** @type {(message: string, values: Values, state: string) => Arrow} */
  const arrow = (message, values, state) => {
    /** @type {(party: Party) => Actor} */
    const actor = ({ role, parameter }) => {
      const member = parameter === null ? it.parties[role] : values[parameter];
      return { role, agent: member === undefined ? undefined : plain(member) };
    };
    // A message of another version of the protocol may have no schema here.
    const [schema, other] = [messages.get(message), { role: "Unknown", agent: undefined }];
    if (schema) return { name: message, from: actor(schema.sender), to: schema.recipients.map(actor), state };
    return {
      name: message,
      state,
      ...(state === "received" ? { from: other, to: [own] } : { from: own, to: [other] }),
    };
  };
  const past = it.messages.map((line) => ({ line, arrow: arrow(line.message, line.bindings, stateOf(line)) }));
  const future = (showsMoves ? it.moves : []).flatMap(({ message, first }) =>
    first.slice(0, MOVES).map(({ agent, keys }) => {
      // A message whose keys are all among the move's has settled its values, such as the recipient's name.
      const settled = it.messages.filter((line) =>
        messages
          .get(line.message)
          ?.keys.every((key) => JSON.stringify(keys[key]) === JSON.stringify(line.bindings[key])),
      );
      const next = arrow(message, Object.assign({}, ...settled.map((line) => line.bindings), keys), "next");
      return { keys, arrow: { ...next, from: { ...next.from, agent: agent ?? undefined } } };
    }),
  );
  const lifelines = new Lifelines(
    own,
    [...past, ...future].flatMap(({ arrow }) => [arrow.from, ...arrow.to]),
  );
  const seen = new Set();
  const rows = past.map(({ line, arrow }, at) => {
    const schema = messages.get(line.message);
    const values = inOrder(line.bindings, schema).filter(([key, value]) => {
      const text = JSON.stringify([key, value]);
      const isNew = !seen.has(text) || schema?.outs.includes(key) || schema?.keys.includes(key);
      seen.add(text);
      return showsAll || (isNew && !Object.hasOwn(it.keys, key));
    });
    const when = [h("span.line", {}, number(line.line)), clock(line.time)];
    return [
      pause(past[at - 1]?.line, line, lifelines),
      row(line.line, when, arrow, lifelines, [pairs(values), deliveries(line)]),
    ];
  });
  const moves = future.map(({ keys, arrow }, at) => {
    const inner = Object.entries(keys).filter(([key]) => !Object.hasOwn(it.keys, key));
    return row(`next ${at}`, [h("span.line"), "next"], arrow, lifelines, pairs(inner));
  });
  const heads = lifelines.all.map((actor) =>
    h(
      "div",
      { "data-own": actor === own },
      h("strong", {}, name(actor.agent ?? actor.role)),
      h("small", {}, actor.agent === undefined ? "any" : actor.role),
    ),
  );
  const head = h("div.head", { "aria-hidden": "true" }, h("div.when"), h("div.lifelines", {}, heads), h("div.values"));
  return h(
    "div.sequence",
    { "data-lifelines": Math.min(MOST_LIFELINES, heads.length) },
    head,
    h("ol", {}, rows, moves),
  );
}

class Lifelines {
  /** @param {Actor} own @param {Actor[]} actors */
  constructor(own, actors) {
    /** @type {(all: Actor[]) => Actor[]} */
    const distinct = (all) =>
      [...Map.groupBy([own, ...all], (it) => JSON.stringify([it.role, it.agent])).values()].flatMap((it) =>
        it.slice(0, 1),
      );
    const [, ...others] = distinct(actors);
    const roles = Map.groupBy(others, (it) => it.role);
    const shared = () =>
      [...roles].flatMap(([role, members]) => (members.length > 1 ? [{ role, agent: undefined }] : members));
    this.all = distinct(others.length < MOST_LIFELINES ? others : shared());
  }

  /** Across the diagram, in percent. @param {Actor} actor */
  x({ role, agent }) {
    const exact = this.all.findIndex((it) => it.role === role && it.agent === agent);
    const at = exact >= 0 ? exact : this.all.findIndex((it) => it.role === role && it.agent === undefined);
    return (100 * (at + 0.5)) / this.all.length;
  }

  lines() {
    return this.all.map((it) => h("line.lifeline", { x1: `${this.x(it)}%`, x2: `${this.x(it)}%`, y2: "100%" }));
  }
}

/** @type {(line: Line) => string} */
function stateOf({ sent, delivery = [] }) {
  if (delivery.some((it) => it.state === "refused")) return "refused";
  return delivery.length ? "undelivered" : sent ? "sent" : "received";
}

/** @type {(line: Line) => Child} */
function deliveries({ delivery = [] }) {
  return delivery.map(({ to, state, reason }) => {
    const mark =
      state === "refused" ? badge("bad", "Refused by ", name(to)) : badge("warn", "Undelivered to ", name(to));
    return h("div.delivery", {}, mark, reason !== undefined && prose(reason));
  });
}

/** A row for a new day, or for a long wait. @type {(before: Line | undefined, line: Line, lifelines: Lifelines) => Child} */
function pause(before, line, lifelines) {
  const gap = before ? Date.parse(line.time) - Date.parse(before.time) : 0;
  const isNewDay = !before || day(before.time) !== day(line.time);
  if (!isNewDay && gap < LONG_PAUSE) return null;
  return h(
    "li.pause",
    { key: line.line },
    h("div.when", {}, h("span.line"), isNewDay && day(line.time)),
    h("div.lifelines", {}, h("svg", { "aria-hidden": "true" }, lifelines.lines())),
    h("div.values", {}, gap >= LONG_PAUSE && `${duration(gap)} later`),
  );
}

/** @type {(key: string | number, when: Child, arrow: Arrow, lifelines: Lifelines, values: Child) => View} */
function row(key, when, { name, from, to, state }, lifelines, values) {
  const [start, ends] = [lifelines.x(from), to.map((it) => lifelines.x(it))];
  const others = ends.filter((it) => it !== start);
  /** @type {(x: number, ...parts: Child[]) => View} */
  const at = (x, ...parts) => h("svg", { x: `${x}%`, y: 26 }, parts);
  const shafts = others.map((end) => [
    h("line.shaft", { x1: `${start}%`, x2: `${end}%`, y1: 26, y2: 26 }),
    at(
      end,
      h("path.tip", {
        d: state === "refused" ? "M-4 -4l8 8m0 -8l-8 8" : end > start ? "M-1 0l-8 -4v8z" : "M1 0l8 -4v8z",
      }),
    ),
  ]);
  const loop =
    !others.length &&
    at(start, h("path.shaft", { d: "M0 -13h12a6.5 6.5 0 0 1 0 13h-6" }), h("path.tip", { d: "M1 0l8 -4v8z" }));
  const [nearest] = others;
  const place =
    nearest === undefined
      ? { x: `${start}%`, dx: 26, y: 24 }
      : { x: `${(start + nearest) / 2}%`, y: 19, "text-anchor": "middle" };
  /** @type {(actor: Actor) => string} */
  const called = (actor) => clip(actor.agent ?? actor.role, 60);
  const label = `${name} from ${called(from)} to ${to.map(called).join(", ")}, ${state}`;
  const dot = others.length > 0 && h("circle", { cx: `${start}%`, cy: 26, r: 3 });
  const picture = h(
    "svg",
    { role: "img", "aria-label": label },
    lifelines.lines(),
    shafts,
    loop,
    dot,
    h("text", place, clip(name, 32)),
  );
  return h(
    "li",
    { key, "data-state": state },
    h("div.when", {}, when),
    h("div.lifelines", {}, picture),
    h("div.values", {}, values),
  );
}
