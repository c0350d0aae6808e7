// Queries on forms and history.

import type { Connection } from "./connection.js";
import { EnactError } from "./errors.js";
import { type Found, type Kind, naming, read } from "./messages.js";
import type { WireObject } from "./wire.js";

/** A query. Awaiting it gives an array, oldest first. */
export class Select<T> implements PromiseLike<T[]> {
  readonly #connection: Connection;
  readonly #kind: Kind<T>;
  readonly #query: WireObject;

  constructor(connection: Connection, kind: Kind<T>, query: WireObject) {
    this.#connection = connection;
    this.#kind = kind;
    this.#query = query;
  }

  /** Only those in the named system. */
  inSystem(system: string): Select<T> {
    return new Select(this.#connection, this.#kind, { ...this.#query, system });
  }

  /** The only result. It is an error if there is none, or there are several. */
  async one(): Promise<T> {
    const found = await this;
    if (found.length !== 1) throw new EnactError(`expected one \`${this.#kind.message}\`, and found ${found.length}`);
    return found[0] as T;
  }

  /** The first result, if there is any. */
  async first(): Promise<T | undefined> {
    return (await this.#find(1n))[0];
  }

  // biome-ignore lint/suspicious/noThenProperty: a query is meant to be awaited.
  then<A = T[], B = never>(
    onFound?: ((found: T[]) => A | PromiseLike<A>) | null,
    onFailure?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return this.#find().then(onFound, onFailure);
  }

  async #find(limit?: bigint): Promise<T[]> {
    const query = { ...naming(this.#kind), ...this.#query, limit };
    const { found } = await this.#connection.request<{ found: Found[] }>("POST /v1/query", query);
    return found.map((it) => read(this.#kind, it));
  }
}

/** The part of a query that narrows it to some values. */
export function narrowed<T>(kind: Kind<T>, values: Partial<T> = {}): WireObject {
  // Such a condition would be left out, and the query would find every enactment.
  const unset = Object.entries(values).find(([, value]) => value === undefined);
  if (unset) throw new TypeError(`a query for \`${kind.message}\` has no value for \`${unset[0]}\``);
  return { with: kind.codec.write(values) };
}

/** The present members of a role, or those that a message can be sent to. */
export async function members(
  connection: Connection,
  system: string,
  of: { role: string } | { message: string },
): Promise<string[]> {
  const query = { source: "members", system, ...of };
  return (await connection.request<{ members: string[] }>("POST /v1/query", query)).members;
}
