// The handle that a handler sends through.

import type { Connection } from "./connection.js";
import type { Draft } from "./draft.js";
import { type Form, type Kind, type Message, type Out, written } from "./messages.js";
import type { Role, RoleClass } from "./roles.js";
import { members, type Select, select } from "./select.js";
import type { WireObject } from "./wire.js";

/** One run of a handler. */
export interface Call {
  readonly connection: Connection;
  readonly run: bigint;
  readonly system: string;
  readonly draft: Draft<WireObject>;
}

/**
 * The role `R`'s view of one enactment.
 *
 * What a handler sends is one transaction. The agent checks and commits it when the handler returns, and drops it
 * if the handler throws.
 */
export class Enactment<R extends Role> {
  readonly #call: Call;
  /** The position of the message that this handle goes on from, if that is not the run's own. */
  readonly #after: bigint | undefined;

  /** @internal */
  constructor(call: Call, after?: bigint) {
    this.#call = call;
    this.#after = after;
  }

  /** The name of the system that the enactment belongs to. */
  get system(): string {
    return this.#call.system;
  }

  /** Sends a message, with its `in` values taken from this enactment. The next handle knows its values too. */
  send(out: Out<R>): Enactment<R> {
    const position = this.#call.draft.add({ ...written(out), after: this.#after });
    return new Enactment(this.#call, BigInt(position));
  }

  /** Sends a message that binds a key, and returns a handle for the context that it opens. */
  open(out: Out<R>): Enactment<R> {
    return this.send(out);
  }

  /** Sends each present member what `out` makes of its name, and says how many there are. */
  openToAll<F extends Form>(form: Kind<F>, out: (member: string) => Out<R, NoInfer<F>>): Promise<number> {
    const names = members(this.#call.connection, this.system, { message: form.message });
    return this.#call.draft.include(names.then((all) => all.map((name) => this.open(out(name))).length));
  }

  /** The names of the present members of a `many` role in this system, in order. */
  members(role: RoleClass<Role>): Promise<string[]> {
    return members(this.#call.connection, this.system, { role: role.$role.name });
  }

  /** Whether the message could be sent from here now, given what this handler has sent so far. */
  async canSend(form: Kind<Form>): Promise<boolean> {
    return (await this.ready(form)) !== undefined;
  }

  /** The message's `in` values, if it could be sent from here now. */
  ready<F extends Form>(form: Kind<F>): Promise<F | undefined> {
    return this.#select("forms", form).first();
  }

  /** The instances of a message that the role has sent or received in this context. */
  async seen<M extends Message>(message: Kind<M>): Promise<M[]> {
    return await this.#select("seen", message);
  }

  #select<T>(source: string, kind: Kind<T>): Select<T> {
    const { connection, run, draft } = this.#call;
    return select(connection, kind, { source, run, messages: draft.messages, after: this.#after });
  }
}
