// What the code from `enact gen` calls. It changes without notice, so generate that code again after an upgrade.

import type { CommitmentKind } from "./commitments.js";
import { type Form, type Kind, Out } from "./messages.js";
import type { RoleDefinition } from "./roles.js";
import { type Fields, record } from "./values.js";

export type { Values } from "./messages.js";
export { type Outcome, Role } from "./roles.js";
export { bool, bytes, float, int, json, list, optional, record, text } from "./values.js";

interface Protocol {
  readonly name: string;
  readonly fingerprint: string;
  readonly parameters: Fields;
}

export function protocol(name: string, fingerprint: string, parameters: Fields): Protocol {
  return { name, fingerprint, parameters };
}

export function kind<T>(
  { name, fingerprint, parameters }: Protocol,
  message: string,
  fields: readonly string[],
): Kind<T> {
  const own = Object.fromEntries(fields.map((field) => [field, parameters[field]])) as Fields;
  return { protocol: name, fingerprint, message, codec: record(message, own) };
}

export function commitment<C>(protocol: Protocol, name: string, keys: readonly string[]): CommitmentKind<C> {
  const { fingerprint, codec } = kind(protocol, name, keys);
  return { protocol: protocol.name, fingerprint, commitment: name, codec };
}

export function out<R, F extends Form, V>(
  protocol: Protocol,
  message: string,
  fields: readonly string[],
): (values: V) => Out<R, F> {
  const own = kind(protocol, message, fields);
  return (values) => new Out(own, own.codec.write(values));
}

export function role(name: string, handlers: RoleDefinition["handlers"]): RoleDefinition {
  return { name, handlers };
}
