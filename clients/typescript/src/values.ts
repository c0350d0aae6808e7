// JavaScript's values, to and from those that travel. Whether one fits its parameter is for the agent to say.

import { inspect } from "node:util";
import { EnactError, messageOf } from "./errors.js";
import { isList, type Wire, type WireObject } from "./wire.js";

/** A decimal number as its text, such as `"4.50"`. */
export type Decimal = string;
/** A UUID as its text. `crypto.randomUUID()` makes one. */
export type Uuid = string;
/** An instant in RFC 3339, such as `"2026-01-31T09:30:00.123456789Z"`. A `Date` would lose the nanoseconds. */
export type Timestamp = string;
/** A value that is untyped, or `json`. An integer is read as a `bigint` only if a `number` cannot hold it. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | { readonly [name: string]: Json };

export interface Codec {
  read(wire: Wire): unknown;
  write(value: unknown): Wire;
  /** Whether a record may lack it. */
  readonly optional?: boolean;
}

/** By field, the name in the protocol and the type. */
export type Fields = { readonly [field: string]: readonly [spelling: string, codec: Codec] };

function mismatch(expected: string, found: unknown): TypeError {
  return new TypeError(`expected ${expected}, found ${inspect(found, { depth: 0, maxStringLength: 80 })}`);
}

function primitive(expected: string, fits: (value: unknown) => boolean): Codec {
  return {
    read: (wire) => wire,
    write(value) {
      if (!fits(value)) throw mismatch(expected, value);
      return value as Wire;
    },
  };
}

export const text = primitive("a string", (value) => typeof value === "string");
export const bool = primitive("true or false", (value) => typeof value === "boolean");
export const int = primitive("a bigint, such as 4n", (value) => typeof value === "bigint");
export const float = primitive("a finite number", Number.isFinite);

export const bytes: Codec = {
  read: (wire) => new Uint8Array(Buffer.from(wire as string, "base64")),
  write(value) {
    if (!(value instanceof Uint8Array)) throw mismatch("a Uint8Array", value);
    return Buffer.from(value).toString("base64");
  },
};

export function optional(codec: Codec): Codec {
  return { ...codec, optional: true };
}

export function list(item: Codec): Codec {
  return {
    read: (wire) => (wire as Wire[]).map(item.read),
    write(value) {
      if (!Array.isArray(value)) throw mismatch("an array", value);
      return Array.from(value, (it) => item.write(it));
    },
  };
}

export interface RecordCodec extends Codec {
  read(wire: Wire): object;
  /** Writes the fields that it has. */
  write(value: unknown): WireObject;
}

export function record(name: string, fields: Fields): RecordCodec {
  const entries = Object.entries(fields);
  return {
    read(wire) {
      const [given, value] = [wire as WireObject, {} as Record<string, unknown>];
      for (const [field, [spelling, codec]] of entries) {
        const found = Object.hasOwn(given, spelling) ? given[spelling] : undefined;
        if (codec.optional && (found ?? null) === null) continue;
        if (found === undefined) {
          throw new EnactError(`the agent has no \`${spelling}\` for \`${name}\`; generate the types again`);
        }
        value[field] = codec.read(found);
      }
      return value;
    },
    write(value) {
      if (typeof value !== "object" || value === null) throw mismatch(`the fields of \`${name}\``, value);
      const given = Object.entries(value).filter(([, it]) => it !== undefined);
      return Object.fromEntries(given.map(([field, it]) => writeField(name, fields, field, it)));
    },
  };
}

function writeField(record: string, fields: Fields, field: string, value: unknown): [string, Wire] {
  const known = Object.hasOwn(fields, field) ? fields[field] : undefined;
  if (known === undefined) {
    throw new TypeError(`\`${record}\` has no field \`${field}\`; it has ${Object.keys(fields).join(", ") || "none"}`);
  }
  const [spelling, codec] = known;
  try {
    return [spelling, codec.optional && value === null ? null : codec.write(value)];
  } catch (error) {
    throw new TypeError(`\`${field}\` of \`${record}\`: ${messageOf(error)}`);
  }
}

/** For each array or object that was read, where it had a float such as `4.0`, which a `number` does not show. */
const wholeFloats = new WeakMap<object, Set<string>>();

export function readJson(wire: Wire): Json {
  if (typeof wire === "bigint") return Number.isSafeInteger(Number(wire)) ? Number(wire) : wire;
  if (typeof wire !== "object" || wire === null) return wire;
  const entries = Object.entries(wire) as [string, Wire][];
  const value = isList(wire) ? wire.map(readJson) : Object.fromEntries(entries.map(([at, it]) => [at, readJson(it)]));
  const floats = entries.filter(([, it]) => Number.isInteger(it));
  if (floats.length > 0) wholeFloats.set(value, new Set(floats.map(([at]) => at)));
  return value;
}

export function writeJson(value: unknown, wasFloat = false): Wire {
  if (typeof value === "number") {
    return Number.isSafeInteger(value) && !wasFloat ? BigInt(value) : float.write(value);
  }
  if (value === null || ["boolean", "bigint", "string"].includes(typeof value)) return value as Wire;
  if (typeof value !== "object") throw mismatch("a JSON value", value);
  const floats = wholeFloats.get(value);
  if (Array.isArray(value)) return Array.from(value, (it, at) => writeJson(it, floats?.has(String(at))));
  // A `Map` or a `Date` has no fields, and would be sent as `{}`.
  if (Object.prototype.toString.call(value) !== "[object Object]") throw mismatch("a JSON value", value);
  const given = Object.entries(value).filter(([, it]) => it !== undefined);
  return Object.fromEntries(given.map(([at, it]) => [at, writeJson(it, floats?.has(at))]));
}

export const json: Codec = { read: (wire) => readJson(wire), write: (value) => writeJson(value) };
