import { readJson, writeJson } from "../values.js";
import { isList, type Wire, type WireObject } from "../wire.js";

/** A `string` is a KQML string, and an array is a list. A `boolean` is sent as a word. */
export type Expr = string | number | bigint | boolean | Word | Source | Message | readonly Expr[];

/** A symbol, a `:keyword` or a `?variable`. Use a plain string for people's text. */
export class Word {
  constructor(readonly word: string) {}

  toString(): string {
    return this.word;
  }
}

/** An expression in KQML's own syntax, such as `new Source("(price ibm ?p)")`. Never put people's text in one. */
export class Source {
  constructor(readonly text: string) {}
}

/** A performative with its parameters, which have KQML's names, such as `"reply-with"`. */
export class Message {
  constructor(
    readonly performative: string,
    readonly parameters: { readonly [name: string]: Expr } = {},
  ) {}

  get content(): Expr | undefined {
    return this.parameters.content;
  }

  get sender(): string | undefined {
    return this.parameters.sender?.toString();
  }
}

export function write(expr: Expr): Wire {
  if (expr instanceof Word || typeof expr === "boolean") return { word: String(expr) };
  if (expr instanceof Source) return { text: expr.text };
  if (expr instanceof Message) {
    const parameters = Object.entries(expr.parameters).map(([name, it]) => [name, write(it)]);
    return { performative: expr.performative, parameters: Object.fromEntries(parameters) };
  }
  if (Array.isArray(expr)) return expr.map(write);
  if (["string", "number", "bigint"].includes(typeof expr)) return writeJson(expr);
  throw new TypeError("a KQML expression is a string, a number, an array, a Word, a Source or a Message");
}

export function read(wire: Wire): Expr {
  if (isList(wire)) return wire.map(read);
  if (typeof wire !== "object" || wire === null) return readJson(wire) as Expr;
  if (typeof wire.word === "string") return new Word(wire.word);
  if (typeof wire.text === "string") return new Source(wire.text);
  const parameters = Object.entries(wire.parameters as WireObject).map(([name, it]) => [name, read(it as Wire)]);
  return new Message(wire.performative as string, Object.fromEntries(parameters));
}
