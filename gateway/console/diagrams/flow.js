// A protocol's diagram, with the number of enactments that wait at each message.

import { h } from "../dom.js";
import { href } from "../route.js";
import { clip, number } from "../values.js";
import { layOut } from "./layout.js";

/** @import { Cell, Edge } from "./layout.js" */

const HEIGHT = 46;
const STEP = HEIGHT + 36;
const MARGIN = 14;
// A wider diagram has the page's whole width, and scrolls if that is too little.
const WIDE = 640;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

/** @type {WeakMap<Protocol, ReturnType<typeof layOut>>} */
const layouts = new WeakMap();

/** @type {(protocol: Protocol, waiting: Waiting[]) => View} */
export function flow(protocol, waiting) {
  const lengths = protocol.messages.map(labels).map(([name, parties]) => Math.max(8 * name.length, 6 * parties.length));
  const boxWidth = 26 + Math.max(80, ...lengths);
  const layout = layouts.get(protocol) ?? layOut(protocol.messages, boxWidth);
  layouts.set(protocol, layout);
  const waits = Map.groupBy(
    waiting.filter((it) => it.protocol === protocol.name),
    (it) => it.message,
  );
  const boxes = layout.layers
    .flat()
    .map((cell) => cell.message && box(protocol, cell, cell.message, boxWidth, waits.get(cell.message.name) ?? []));
  const [width, height] = [layout.width + MARGIN, (layout.layers.length - 1) * STEP + HEIGHT + 2 * MARGIN];
  const props = {
    width,
    height,
    viewBox: `${-MARGIN / 2} ${-MARGIN} ${width} ${height}`,
    role: "group",
    "aria-label": `The messages of ${protocol.name}`,
  };
  return h("div.flow", { "data-wide": width > WIDE }, h("svg", props, layout.edges.map(edge), boxes));
}

/** @type {(message: Message) => [string, string]} */
function labels({ name, sender, recipients }) {
  const to = [...new Set(recipients.map((it) => it.role))].join(", ");
  return [clip(name, 26), clip(sender.role === to ? to : `${sender.role} → ${to}`, 34)];
}

/** @type {(edge: Edge) => View} */
function edge({ cells, parameters }) {
  let path = "";
  let [x, y] = [0, 0];
  for (const [at, cell] of cells.entries()) {
    const top = cell.layer * STEP;
    path += at ? `C${x} ${y + 22} ${cell.x} ${top - 24} ${cell.x} ${top - 5}` : `M${cell.x} ${top + HEIGHT}`;
    if (!cell.message) path += `V${top + HEIGHT}`;
    [x, y] = [cell.x, top + HEIGHT];
  }
  const head = h("path.head", { d: `M${x} ${y - HEIGHT}l-4 -7h8z` });
  return h("g.edge", {}, h("title", {}, parameters.join(", ")), h("path", { d: path }), head);
}

/** @type {(protocol: Protocol, cell: Cell, message: Message, width: number, waits: Waiting[]) => View} */
function box(protocol, cell, message, width, waits) {
  const count = waits.reduce((sum, it) => sum + it.count, 0);
  const [name, parties] = labels(message);
  const adorned = Object.entries({ in: message.ins, nil: message.nils, out: message.outs });
  const parameters = adorned.flatMap(([adornment, all]) => all.map((it) => `${adornment} ${it}`)).join(", ");
  const about = [`${message.name}[${parameters}]`, message.comment, count && `${number(count)} waiting`];
  const label = count < 1000 ? String(count) : COMPACT.format(count);
  const size = 14 + 7 * label.length;
  const target = href("enactments", {
    protocol: protocol.name,
    state: "open",
    waiting_for: message.name,
  });
  return h(
    "a.box",
    {
      key: message.name,
      href: count > 0 && target,
      transform: `translate(${cell.x - width / 2} ${cell.layer * STEP})`,
    },
    h("title", {}, about.filter(Boolean).join("\n")),
    h("rect", { width: width, height: HEIGHT, rx: 8 }),
    h("text.name", { x: 12, y: 20 }, name),
    h("text.parties", { x: 12, y: 36 }, parties),
    count > 0 && h("rect.count", { x: width - size + 6, y: -9, width: size, height: 20, rx: 10 }),
    count > 0 && h("text.count", { x: width - size / 2 + 6, y: 5 }, label),
  );
}
