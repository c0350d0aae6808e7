// The base of a generated role, and how its handlers are found.

import type { brand, Kind } from "./messages.js";

/** What a handler returns. To fail, it throws. */
export type Outcome = void | Promise<void>;

export interface RoleDefinition {
  readonly name: string;
  /** By the name of the method, which begins with `on` or `when`. */
  readonly handlers: { readonly [method: string]: Kind<unknown> };
}

/** The base of a generated role. Extend that, and write the handlers that you need. */
export abstract class Role<Name extends string = string> {
  declare readonly [brand]: Name;
}

/** A generated role's class, such as `Seller`. */
export type RoleClass<R extends Role> = (abstract new () => R) & { readonly $role: RoleDefinition };

export interface Handler {
  readonly occasion: "on" | "when";
  readonly role: string;
  readonly kind: Kind<unknown>;
  call(value: unknown, e: unknown): unknown;
}

/** Those that it has written. The agent makes no task for the others. */
export function handlersOf(role: Role): Handler[] {
  if (!(role instanceof Role)) throw new TypeError("expected an instance of a class that extends a generated role");
  const { name, handlers } = (role.constructor as RoleClass<Role>).$role;
  const stray = namesIn(role).find(
    (it) => /^(on|when)\p{Lu}/u.test(it) && !(it in handlers) && typeof Reflect.get(role, it) === "function",
  );
  if (stray !== undefined) {
    const known = Object.keys(handlers).join(", ");
    throw new TypeError(`\`${stray}\` would never run, since the handlers of \`${name}\` are ${known}`);
  }
  return Object.entries(handlers).flatMap(([method, kind]): Handler[] => {
    const handler: unknown = Reflect.get(role, method);
    if (typeof handler !== "function") return [];
    return [{ occasion: method.startsWith("on") ? "on" : "when", role: name, kind, call: handler.bind(role) }];
  });
}

function namesIn(object: object | null): string[] {
  return object === null ? [] : [...Object.getOwnPropertyNames(object), ...namesIn(Object.getPrototypeOf(object))];
}
