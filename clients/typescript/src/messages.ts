// Messages, forms and `out` values, and what stands for each kind of them.

import type { RecordCodec } from "./values.js";
import type { WireObject } from "./wire.js";

/** Sets apart types that have the same fields. No value has it. */
export declare const brand: unique symbol;

/** All the values of a message. */
export interface Message<Name extends string = string> {
  readonly [brand]?: { message: Name };
}

/** The `in` values of a message that the agent may send. */
export interface Form<Name extends string = string> {
  readonly [brand]?: { form: Name };
}

/** The `out` values of a message, as its function in `out` takes them. */
export interface Values<Name extends string = string> {
  readonly [brand]?: { values: Name };
}

/** What comes from one version of a protocol. */
export interface Generated {
  readonly protocol: string;
  /** @internal */
  readonly fingerprint: string;
  /** @internal */
  readonly codec: RecordCodec;
}

/** A kind of message or form, such as `msg.Quote` or `form.Buy`. */
export interface Kind<T> extends Generated {
  readonly [brand]?: T;
  readonly message: string;
}

/** The values with which the role `R` fills in the form `F`. */
export class Out<R, F extends Form = Form> {
  declare readonly [brand]: { sender: R; form: F };
  /** @internal */
  readonly kind: Kind<unknown>;
  /** @internal */
  readonly bindings: WireObject;

  /** @internal */
  constructor(kind: Kind<unknown>, bindings: WireObject) {
    this.kind = kind;
    this.bindings = bindings;
  }
}

/** Stands for a message that the agent has sent, so that you can await what follows from it. */
export type Ticket = { readonly system: string; readonly message: string; readonly bindings: WireObject };

/** A message or form as the agent gives it. A form has a `form`, by which an answer names it. */
export type Found = Ticket & { readonly form?: string };

const origins = new WeakMap<object, Found>();

export function read<T>(kind: Kind<T>, found: Found): T {
  const value = kind.codec.read(found.bindings);
  origins.set(value, found);
  return value as T;
}

/** What the agent said of a message or form, with its values exactly as they were spelled. */
export function origin(value: Message | Form): Found {
  const found = origins.get(value);
  if (found === undefined) {
    throw new TypeError("use the very message or form that a handler or a query was given, and not a copy");
  }
  return found;
}

export function ticketOf(value: Ticket | Message): Ticket {
  const { system, message, bindings } = origins.get(value) ?? ("bindings" in value ? value : origin(value));
  return { system, message, bindings };
}

/** The name of the system that a message or a form belongs to. */
export function systemOf(value: Message | Form): string {
  return origin(value).system;
}

/** How a request names a kind. */
export function naming({ protocol, message }: Kind<unknown>): { protocol: string; message: string } {
  return { protocol, message };
}

export function written(out: Out<unknown>): { message: string; bindings: WireObject } {
  if (!(out instanceof Out)) throw new TypeError("expected what a function in `out` returns, as in `out.Quote({ … })`");
  return { message: out.kind.message, bindings: out.bindings };
}
