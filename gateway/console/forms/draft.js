// What has been typed into a form, and the values that it stands for. The gateway judges them.

import { parse, plain } from "../json.js";

/**
 * What has been typed for one value. A list has its items as `parts`, and a record its fields.
 * @typedef {{id: number, text: string, parts: Entry[], isPresent: boolean}} Entry
 */

/**
 * A place for a value. Its `path` is as the gateway spells it in a refusal: `stops[2].place`.
 * @typedef {Named & {path: string, shape: Shape, entry: Entry, ifBlank?: string}} Slot
 */

let ids = 0;

/** @type {(shape: Shape, value?: Json, isOptional?: boolean) => Entry} */
export function entryOf(shape, value, isOptional = false) {
  const isGiven = value !== undefined && (value !== null || !isOptional);
  /** @type {Entry} */
  const entry = { id: ids++, text: "", parts: [], isPresent: isGiven || !isOptional };
  if (shape.kind === "list") {
    entry.parts = Array.isArray(value) ? value.map((it) => entryOf(shape.item, it)) : [];
  } else if (shape.kind === "record") {
    const values = new Map(Object.entries(value ?? {}));
    entry.parts = shape.fields.map((it) => entryOf(it.shape, values.get(it.name), it.optional));
  } else if (isGiven) {
    entry.text = shape.kind === "json" ? JSON.stringify(value) : plain(value);
  }
  return entry;
}

/** The items of a list, or the fields of a record. @type {(slot: Slot) => Slot[]} */
export function partsOf({ shape, entry, path }) {
  return entry.parts.flatMap(
    /** @returns {Slot[]} */ (entry, at) => {
      if (shape.kind === "list")
        return [{ name: `${at + 1}`, comment: null, path: `${path}[${at}]`, shape: shape.item, entry }];
      const field = shape.kind === "record" && shape.fields[at];
      return field
        ? [{ ...field, path: `${path}.${field.name}`, entry, ifBlank: field.optional ? "optional" : undefined }]
        : [];
    },
  );
}

export class Draft {
  /** By path, and under "" for the whole form. @type {Map<string, string>} */
  errors = new Map();
  isTouched = false;
  /** How often it has been changed, which tells whether it has been since it was sent. */
  edits = 0;
  isSending = false;
  /** The request whose outcome is unknown, so that sending it again cannot do it twice. @type {{body: string, key: string} | undefined} */
  attempt;
  /** @type {Slot[]} */
  slots = [];
  /** The empty strings that have been pointed out once. @type {Set<Entry>} */
  #queried = new Set();
  #parameters;

  /** @param {Form} form @param {Protocol} protocol @param {Message} message */
  constructor(form, protocol, message) {
    this.form = form;
    this.message = message;
    // The gateway fills in the agent's own name.
    const outs = message.outs.filter((it) => it !== message.sender.parameter);
    this.#parameters = outs.flatMap((out) => protocol.parameters.find((it) => it.name === out) ?? []);
    this.clear();
  }

  clear() {
    this.slots = this.#parameters.map((it) => {
      const isFresh = it.can_be_fresh && this.message.keys.includes(it.name);
      const hasDefault = it.default !== null && it.shape.kind !== "string";
      const entry = entryOf(it.shape, it.default === null ? undefined : parse(it.default));
      return {
        ...it,
        path: it.name,
        entry,
        ifBlank: isFresh ? "made fresh if left empty" : hasDefault ? `default ${it.default}` : undefined,
      };
    });
    this.errors.clear();
    this.#queried.clear();
    this.isTouched = false;
    this.attempt = undefined;
  }

  touch() {
    this.isTouched = true;
    this.edits += 1;
  }

  /** All of the message's values, unless there are `errors`. @returns {Values} */
  read() {
    this.errors.clear();
    return { ...this.form.bindings, ...this.#object(this.slots) };
  }

  /** Puts a refusal beside the innermost field that it names, or else at the form's end. @param {string} reason */
  refuse(reason) {
    /** @type {(slot: Slot) => string[]} */
    const paths = (slot) => [slot.path, ...partsOf(slot).flatMap(paths)];
    const named = this.slots.flatMap(paths).filter((it) => reason.includes(`\`${it}\``));
    const [first = ""] = named.toSorted((one, other) => reason.indexOf(`\`${one}\``) - reason.indexOf(`\`${other}\``));
    this.errors.set(named.findLast((it) => it.startsWith(`${first}.`) || it.startsWith(`${first}[`)) ?? first, reason);
  }

  /** @param {Slot[]} slots @returns {Values} */
  #object(slots) {
    const values = slots.flatMap((slot) => {
      const value = this.#value(slot);
      return value === undefined ? [] : [[slot.name, value]];
    });
    return Object.fromEntries(values);
  }

  /** @param {Slot} slot @returns {Json | undefined} */
  #value(slot) {
    const { shape, entry } = slot;
    if (shape.kind === "list") return entry.isPresent ? partsOf(slot).map((it) => this.#value(it) ?? null) : undefined;
    if (shape.kind === "record") return entry.isPresent ? this.#object(partsOf(slot)) : undefined;
    const text = ["string", "member", "enum"].includes(shape.kind) ? entry.text : entry.text.trim();
    try {
      if (text) return scalar(shape, text);
      if (slot.ifBlank) return undefined;
      if (shape.kind !== "string" && shape.kind !== "bytes") throw new Error("This needs a value.");
      if (this.#queried.has(entry)) return "";
      this.#queried.add(entry);
      throw new Error("This is empty. Fill it in, or send again if you mean that.");
    } catch (error) {
      this.errors.set(slot.path, /** @type {Error} */ (error).message);
      return undefined;
    }
  }
}

/** @type {(shape: Shape, text: string) => Json} */
function scalar({ kind }, text) {
  if (kind === "bool") return text === "true";
  if (kind === "int") {
    if (!/^[+-]?\d+$/.test(text)) throw new Error("Write a whole number, in digits alone.");
    if (BigInt.asIntN(64, BigInt(text)) !== BigInt(text)) throw new Error("This does not fit in 64 bits.");
    return JSON.rawJSON(BigInt(text).toString());
  }
  if (kind === "float") {
    if (!Number.isFinite(Number(text))) throw new Error("Write a number, with a point before its decimals.");
    // Written out in full, a large one would be taken for an integer.
    return JSON.rawJSON(Number(text).toExponential());
  }
  if (kind !== "json") return text;
  try {
    return parse(text);
  } catch {
    if (/^["[{]/.test(text))
      throw new Error("This begins as JSON, but is not. To send it as text, write it as a JSON string.");
    return text;
  }
}

/** `crypto.randomUUID` is missing where a page comes by plain HTTP. @type {() => string} */
export function randomUuid() {
  const hex = [...crypto.getRandomValues(new Uint8Array(30))].map((it) => (it % 16).toString(16)).join("");
  return hex.replace(/(.{8})(.{4})(.{3})(.{3})(.{12})/, "$1-$2-4$3-8$4-$5");
}
