// JSON in which every number keeps its spelling. `JSON.stringify` writes such numbers back as they came.

/** @type {(text: string) => Json} */
export function parse(text) {
  /** @type {(name: string, value: unknown, context?: {source: string}) => unknown} */
  const keep = (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;
  return JSON.parse(text, keep);
}

/** A value as a query has it, where a string has no quotes. @type {(value: Json) => string} */
export function plain(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}
