// Queries on forms and history.

import type { Connection } from "./connection.js";
import { EnactError } from "./errors.js";
import { type Found, type Kind, naming, read } from "./messages.js";
import type { RecordCodec } from "./values.js";
import type { WireObject } from "./wire.js";

/** A query. Awaiting it gives an array, oldest first. */
export class Select<T> implements PromiseLike<T[]> {
  readonly #connection: Connection;
  readonly #read: (found: unknown) => T;
  readonly #query: WireObject;

  /** @internal */
  constructor(connection: Connection, read: (found: unknown) => T, query: WireObject) {
    this.#connection = connection;
    this.#read = read;
    this.#query = query;
  }

  /** Only those in the named system. */
  inSystem(system: string): this {
    return this.narrow({ system });
  }

  /** The only result. It is an error if there is none, or there are several. */
  async one(): Promise<T> {
    const found = await this;
    const name = this.#query.message ?? this.#query.commitment;
    if (found.length !== 1) throw new EnactError(`expected one \`${name}\`, and found ${found.length}`);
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

  /** @internal */
  protected narrow(conditions: WireObject): this {
    return Reflect.construct(this.constructor, [this.#connection, this.#read, { ...this.#query, ...conditions }]);
  }

  async #find(limit?: bigint): Promise<T[]> {
    const query = { ...this.#query, limit };
    const { found } = await this.#connection.request<{ found: unknown[] }>("POST /v1/query", query);
    return found.map(this.#read);
  }
}

/** A query on one kind of message or form. */
export function select<T>(connection: Connection, kind: Kind<T>, query: WireObject, values?: Partial<T>): Select<T> {
  connection.checkVersion(kind);
  const whole = { ...naming(kind), ...query, with: narrowed(kind.message, kind.codec, values) };
  return new Select(connection, (found) => read(kind, found as Found), whole);
}

/** The values to which a query is narrowed. */
export function narrowed(name: string, codec: RecordCodec, values: object = {}): WireObject {
  // Such a condition would be left out, and the query would find every enactment.
  const unset = Object.entries(values).find(([, value]) => value === undefined);
  if (unset) throw new TypeError(`a query for \`${name}\` has no value for \`${unset[0]}\``);
  return codec.write(values);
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
