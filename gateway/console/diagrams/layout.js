// Arranges a protocol's messages in layers, each below those that bind what it needs.

/** A message, or a gap through which an edge passes. @typedef {{message?: Message, above: Cell[], x: number, layer: number}} Cell */
/** @typedef {{cells: Cell[], parameters: string[]}} Edge */

const GAP = 18;
const PASSAGE = 12;

/** Less any that is the rival of one that the message cannot do without. @type {(message: Message, earlier: Message[]) => Message[]} */
function bindersOf(message, earlier) {
  const choices = message.ins.map((parameter) => earlier.filter((it) => it.outs.includes(parameter)));
  const needed = choices.filter((it) => it.length === 1).flat();
  const bound = new Set(needed.flatMap((it) => it.outs));
  return [...new Set(choices.flat())].filter((it) => needed.includes(it) || !it.outs.some((out) => bound.has(out)));
}

/**
 * For each message, the earlier ones that bind its `in` parameters, less those that another implies.
 * @type {(messages: Message[]) => Map<Message, Message[]>}
 */
function sources(messages) {
  /** @type {Map<Message, Message[]>} */
  const direct = new Map();
  /** @type {Map<Message, Set<Message>>} */
  const before = new Map();
  const known = new Set();
  const rest = new Set(messages);
  // Taking them in an order in which they could be sent leaves out the edges that would make a cycle.
  while (rest.size) {
    const ready = [...rest].filter((it) => it.ins.every((parameter) => known.has(parameter)));
    for (const message of ready.length ? ready : [...rest].slice(0, 1)) {
      const binders = bindersOf(message, [...direct.keys()]);
      const implied = new Set(binders.flatMap((it) => [...(before.get(it) ?? [])]));
      direct.set(
        message,
        binders.filter((it) => !implied.has(it)),
      );
      before.set(message, new Set([...implied, ...binders]));
      for (const out of message.outs) known.add(out);
      rest.delete(message);
    }
  }
  return direct;
}

/** @type {(messages: Message[], boxWidth: number) => {layers: Cell[][], edges: Edge[], width: number}} */
export function layOut(messages, boxWidth) {
  /** @type {Cell[][]} */
  const layers = [];
  /** @type {(cell: Cell) => Cell} */
  const add = (cell) => {
    layers[cell.layer] = [...(layers[cell.layer] ?? []), cell];
    return cell;
  };
  /** @type {Map<Message, Cell>} */
  const placed = new Map();
  /** @type {Edge[]} */
  const edges = [];
  for (const [message, binders] of sources(messages)) {
    const starts = binders.flatMap((it) => placed.get(it) ?? []);
    const cell = add({ message, above: [], x: 0, layer: Math.max(0, ...starts.map((it) => it.layer + 1)) });
    placed.set(message, cell);
    for (const start of starts) {
      const cells = [start];
      for (let layer = start.layer + 1; layer < cell.layer; layer++)
        cells.push(add({ above: cells.slice(-1), x: 0, layer }));
      cell.above.push(...cells.slice(-1));
      edges.push({ cells: [...cells, cell], parameters: message.ins.filter((it) => start.message?.outs.includes(it)) });
    }
  }
  /** @type {(cell: Cell) => number} */
  const size = (cell) => (cell.message ? boxWidth : PASSAGE) + GAP;
  /** @type {(layer: Cell[]) => number} */
  const span = (layer) => layer.reduce((sum, it) => sum + size(it), 0);
  const width = Math.max(0, ...layers.map(span));
  for (const layer of layers) {
    // Each is as near to the middle of its sources as the others leave room for.
    for (const cell of layer) cell.x = cell.above.reduce((sum, it) => sum + it.x / cell.above.length, 0);
    layer.sort((one, other) => one.x - other.x);
    let [left, needed] = [0, span(layer)];
    for (const cell of layer) {
      const wanted = cell.above.length ? cell.x - size(cell) / 2 : (width - span(layer)) / 2;
      left = Math.min(Math.max(left, wanted), width - needed);
      cell.x = left + size(cell) / 2;
      [left, needed] = [left + size(cell), needed - size(cell)];
    }
  }
  return { layers, edges, width };
}
