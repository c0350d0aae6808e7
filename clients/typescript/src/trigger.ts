// The occasions on which a decision maker runs.

import { type Commitment, type CommitmentKind, type CommitmentState, type Owed, readOwed } from "./commitments.js";
import { type brand, type Found, type Generated, type Kind, type Message, naming, read } from "./messages.js";
import { type Duration, milliseconds, sleep } from "./time.js";
import type { WireObject } from "./wire.js";

export type Source<E> =
  /** `cause` is how the agent is told of it, and `read` makes the event of a run. */
  | {
      readonly kind: "received" | "sent" | "reached" | "change";
      readonly cause: WireObject;
      readonly subject?: Generated;
      read(run: Found): E;
    }
  | { readonly kind: "stream"; events(stopped: AbortSignal): AsyncIterable<E> | Iterable<E> };

export interface Settings {
  /** In milliseconds. */
  readonly delay?: number;
  readonly name?: string;
  readonly afterCommit?: boolean;
}

/**
 * When a decision maker runs, and the event `E` that it is given after its `Decision`.
 *
 * Runs that messages and commitments trigger are the agent's tasks, as handlers are: they are tried again if they
 * fail, and outlive a restart. Those of a timer or a stream are the program's, and are tried once.
 */
export class Trigger<E> {
  declare readonly [brand]: E;
  /** @internal */
  readonly source: Source<E>;
  /** @internal */
  readonly settings: Settings;

  private constructor(source: Source<E>, settings: Settings = {}) {
    this.source = source;
    this.settings = settings;
  }

  /** After each such message that the agent receives. */
  static received<M extends Message>(message: Kind<M>): Trigger<M> {
    return new Trigger({
      kind: "received",
      cause: naming(message),
      subject: message,
      read: (run) => read(message, run),
    });
  }

  /** After each such message that the agent sends. */
  static sent<M extends Message>(message: Kind<M>): Trigger<M> {
    return new Trigger({ kind: "sent", cause: naming(message), subject: message, read: (run) => read(message, run) });
  }

  /** Once for each instance of the commitment that reaches this state, even if the agent was down then. */
  static reached<C extends Commitment>(kind: CommitmentKind<C>, state: CommitmentState): Trigger<Owed<C>> {
    const cause = { protocol: kind.protocol, commitment: kind.commitment, state };
    return new Trigger({ kind: "reached", cause, subject: kind, read: (run) => readOwed(kind, run) });
  }

  /** After each reception, each set that is sent, and each new system that has forms. */
  static change(): Trigger<undefined> {
    return new Trigger({ kind: "change", cause: {}, read: () => undefined });
  }

  /** Once, each time that the program starts its agent. */
  static start(): Trigger<undefined> {
    return new Trigger({ kind: "stream", events: () => [undefined] });
  }

  /** A period after the start, and then a period after each run ends. */
  static every(period: Duration): Trigger<undefined> {
    // Without a pause, the program could do nothing else.
    const pause = Math.max(1, milliseconds(period));
    async function* events(stopped: AbortSignal) {
      for (;;) {
        await sleep(pause, stopped);
        yield undefined;
      }
    }
    return new Trigger({ kind: "stream", events });
  }

  /** For each item of a stream of your own. */
  static stream<T>(items: AsyncIterable<T>): Trigger<T> {
    return new Trigger({ kind: "stream", events: () => items });
  }

  /** A deadline: each run comes this long after its event. */
  delayed(delay: Duration): Trigger<E> {
    return new Trigger(this.source, { ...this.settings, delay: milliseconds(delay) });
  }

  /** The name by which its stored runs find it, among the triggers that have the same cause. */
  named(name: string): Trigger<E> {
    return new Trigger(this.source, { ...this.settings, name });
  }

  /** Has each run wait until its message is in the store, so that no crash can undo that. */
  afterCommit(): Trigger<E> {
    return new Trigger(this.source, { ...this.settings, afterCommit: true });
  }
}

/** How a trigger that is not a stream is declared to the agent. */
export function declared(trigger: Trigger<unknown>): WireObject {
  const { source, settings } = trigger;
  const { delay, name, afterCommit } = settings;
  const cause = "cause" in source ? source.cause : {};
  return { kind: source.kind, ...cause, name, delay: delay && delay / 1000, after_commit: afterCommit };
}
