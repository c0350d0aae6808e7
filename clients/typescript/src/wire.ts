// JSON as the agent means it. `JSON.parse` would round a 64-bit integer, and take `4.0` for `4`.

/** Each integer is a `bigint`, and each `number` is a float. */
export type Wire = null | boolean | bigint | number | string | readonly Wire[] | WireObject;
export type WireObject = { readonly [name: string]: Wire | undefined };

const TOKEN = /[\s,:]*(?:([[\]{}"])|(true|false|null)|(-?\d+)((?:\.\d+)?(?:[eE][+-]?\d+)?))/y;
const END = Symbol();

/** Reads what a server has written. It does not look for every fault that a person could make. */
export function parse(text: string): Wire {
  let position = 0;
  const fault = () => new SyntaxError(`not JSON, at character ${position}`);

  function string(): string {
    const start = position - 1;
    while (position < text.length && text[position] !== '"') {
      position += text[position] === "\\" ? 2 : 1;
    }
    position += 1;
    return JSON.parse(text.slice(start, position));
  }

  function items(): Wire[] {
    const found = [];
    for (let item = next(); item !== END; item = next()) found.push(item);
    return found;
  }

  function object(): WireObject {
    const [found, entries] = [items(), [] as [string, Wire | undefined][]];
    for (let at = 0; at < found.length; at += 2) entries.push([String(found[at]), found[at + 1]]);
    // Unlike an assignment, this makes a field even of `__proto__`.
    return Object.fromEntries(entries);
  }

  function next(): Wire | typeof END {
    TOKEN.lastIndex = position;
    const token = TOKEN.exec(text);
    if (token === null) throw fault();
    position = TOKEN.lastIndex;
    const [, mark, constant, whole, rest] = token;
    if (whole !== undefined) return rest ? Number(whole + rest) : BigInt(whole);
    if (constant !== undefined) return constant === "null" ? null : constant === "true";
    if (mark === '"') return string();
    if (mark === "[") return items();
    return mark === "{" ? object() : END;
  }

  const value = next();
  if (value === END || text.slice(position).trim() !== "") throw fault();
  return value;
}

/** A field that is `undefined` is left out. */
export function stringify(value: Wire): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return float(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (isList(value)) return `[${value.map(stringify).join(",")}]`;
  const fields = Object.entries(value).flatMap(([name, field]) =>
    field === undefined ? [] : `${JSON.stringify(name)}:${stringify(field)}`,
  );
  return `{${fields.join(",")}}`;
}

export function isList(value: unknown): value is readonly Wire[] {
  return Array.isArray(value);
}

function float(value: number): string {
  if (!Number.isFinite(value)) throw new TypeError(`${value} cannot be sent`);
  const text = Object.is(value, -0) ? "-0" : String(value);
  return /[.e]/.test(text) ? text : `${text}.0`;
}
