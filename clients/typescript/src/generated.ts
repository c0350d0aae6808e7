// What the code from `enact gen` calls. It changes without notice, so generate that code again after an upgrade.

import type { CommitmentKind } from "./commitments.js";
import { type Form, type Kind, Out } from "./messages.js";
import type { RoleDefinition } from "./roles.js";
import { type Fields, record } from "./values.js";

export { Role } from "./roles.js";
export { bool, bytes, float, int, json, list, optional, record, text } from "./values.js";

interface Protocol {
  readonly name: string;
  readonly parameters: Fields;
}

export function protocol(name: string, parameters: Fields): Protocol {
  return { name, parameters };
}

export function kind<T>({ name, parameters }: Protocol, message: string, fields: readonly string[]): Kind<T> {
  const own = Object.fromEntries(fields.map((field) => [field, parameters[field]])) as Fields;
  return { protocol: name, message, codec: record(message, own) };
}

export function commitment<C>(protocol: Protocol, name: string, keys: readonly string[]): CommitmentKind<C> {
  return { protocol: protocol.name, commitment: name, codec: kind(protocol, name, keys).codec };
}

export function out<R, F extends Form, V>(
  protocol: Protocol,
  message: string,
  fields: readonly string[],
): (values: V) => Out<R, F> {
  const { codec } = kind(protocol, message, fields);
  return (values) => new Out(message, codec.write(values));
}

export function role(name: string, handlers: RoleDefinition["handlers"]): RoleDefinition {
  return { name, handlers };
}
