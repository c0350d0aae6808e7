// The set of messages that a decision maker fills in.

import { type Commitment, type CommitmentKind, type Commitments, selectCommitments } from "./commitments.js";
import type { Connection, WaitOptions } from "./connection.js";
import { Draft } from "./draft.js";
import { Refusal } from "./errors.js";
import { type Form, type Found, type Kind, type Message, type Out, origin, type Ticket, written } from "./messages.js";
import type { Role } from "./roles.js";
import { members, type Select, select } from "./select.js";
import type { WireObject } from "./wire.js";

const ATTEMPTS = 16;

/** A form, with the `out` values that fill it in. */
export type Filled = { readonly form: Found; readonly outs: WireObject };

/**
 * A set of messages in the making, over every enactment, system and protocol of an agent.
 *
 * The set is checked when it is committed, and sent whole or not at all. Its members cannot depend on one another.
 * Each query takes values to narrow it by, as in `d.forms(form.Buy, { id })`.
 */
export class Decision {
  readonly #connection: Connection;
  readonly #draft: Draft<Filled>;
  readonly #run: bigint | undefined;

  /** @internal */
  constructor(connection: Connection, draft = new Draft<Filled>(), run?: bigint) {
    this.#connection = connection;
    this.#draft = draft;
    this.#run = run;
  }

  /** The enabled forms of a message. */
  forms<F extends Form>(form: Kind<F>, values?: Partial<NoInfer<F>>): Select<F> {
    return this.#select("forms", form, values);
  }

  /** The instances of a message that the agent has sent. */
  sent<M extends Message>(message: Kind<M>, values?: Partial<NoInfer<M>>): Select<M> {
    return this.#select("sent", message, values);
  }

  /** The instances of a message that the agent has received. */
  received<M extends Message>(message: Kind<M>, values?: Partial<NoInfer<M>>): Select<M> {
    return this.#select("received", message, values);
  }

  /** The forms that the triggering reception or emission enabled. */
  added<F extends Form>(form: Kind<F>, values?: Partial<NoInfer<F>>): Select<F> {
    return this.#select("added", form, values, this.#run);
  }

  /** The forms that the triggering reception or emission disabled. */
  removed<F extends Form>(form: Kind<F>, values?: Partial<NoInfer<F>>): Select<F> {
    return this.#select("removed", form, values, this.#run);
  }

  /** The instances of a commitment, as they stand now. */
  commitments<C extends Commitment>(commitment: CommitmentKind<C>, keys?: Partial<NoInfer<C>>): Commitments<C> {
    return selectCommitments(this.#connection, commitment, keys);
  }

  /** Fills in a form, and adds the message to the set. */
  send<F extends Form>(form: F, out: Out<Role, NoInfer<F>>): Ticket {
    const [found, { message, bindings }] = [origin(form), written(out)];
    if (message !== found.message) {
      throw new TypeError(`a form of \`${found.message}\` cannot be filled in as \`${message}\``);
    }
    const filled = { form: found, outs: bindings };
    this.#draft.add(filled);
    return whole(filled);
  }

  /** Fills in a form once for each present member, with what `out` makes of its name. */
  sendToAll<F extends Form>(form: F, out: (member: string) => Out<Role, NoInfer<F>>): Promise<Ticket[]> {
    const { system, message } = origin(form);
    const names = members(this.#connection, system, { message });
    return this.#draft.include(names.then((all) => all.map((name) => this.send(form, out(name)))));
  }

  /**
   * Checks the set and sends it, and returns once it is in the store. It may throw a `Refusal`.
   *
   * A decision maker that the agent runs need not call this. If it does, and is run again after a failure or a
   * crash, it sends again.
   */
  async commit(options?: WaitOptions): Promise<void> {
    const set = await this.#draft.close();
    if (set.length > 0) await send(this.#connection, set.map(whole), options);
  }

  #select<T>(source: string, kind: Kind<T>, values: Partial<T> | undefined, run?: bigint): Select<T> {
    return select(this.#connection, kind, { source, run }, values);
  }
}

function whole({ form: { system, message, bindings }, outs }: Filled): Ticket {
  return { system, message, bindings: { ...bindings, ...outs } };
}

/** A member of a set, as the answer to a run carries it. */
export function answering({ form: { system, message, form }, outs }: Filled): WireObject {
  return { system, message, form, bindings: outs };
}

/** Sends a set that ends no run, and returns its messages with all their values. */
export async function send(connection: Connection, messages: Ticket[], options?: WaitOptions): Promise<Ticket[]> {
  // The request can be repeated, since it has every key, and the agent sends no message twice.
  return (await connection.request<{ messages: Ticket[] }>("POST /v1/send", { messages }, options)).messages;
}

/** Runs a decision maker and commits its set, and does so again if the set has gone stale. */
export async function decide<T>(
  connection: Connection,
  maker: (d: Decision) => T | Promise<T>,
  options?: WaitOptions,
): Promise<T> {
  for (let attempt = 1; ; attempt += 1) {
    const draft = new Draft<Filled>();
    const decision = new Decision(connection, draft);
    const value = await maker(decision);
    try {
      await decision.commit(options);
      return value;
    } catch (error) {
      if (!(error instanceof Refusal) || attempt === ATTEMPTS || !(await isStale(connection, draft))) throw error;
    }
  }
}

/** Whether one of its forms has been disabled since it was found. */
async function isStale(connection: Connection, draft: Draft<Filled>): Promise<boolean> {
  for (const { system, message, bindings } of new Set(draft.messages.map((it) => it.form))) {
    const query = { source: "forms", system, message, with: bindings, limit: 1n };
    if ((await connection.request<{ found: Found[] }>("POST /v1/query", query)).found.length === 0) return true;
  }
  return false;
}
