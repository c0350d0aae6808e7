// The occasions on which a decision maker runs.

import { type Kind, type Message, naming } from "./messages.js";
import { type Duration, milliseconds, sleep } from "./time.js";

export type Source<E> =
  | { readonly kind: "received" | "sent"; readonly message: Kind<E> }
  | { readonly kind: "change" }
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
 * Runs that messages trigger are the agent's tasks, as handlers are: they are tried again if they fail, and outlive
 * a restart. Those of a timer or a stream are the program's, and are tried once.
 */
export class Trigger<E> {
  private constructor(
    readonly source: Source<E>,
    readonly settings: Settings = {},
  ) {}

  /** After each such message that the agent receives. */
  static received<M extends Message>(message: Kind<M>): Trigger<M> {
    return new Trigger({ kind: "received", message });
  }

  /** After each such message that the agent sends. */
  static sent<M extends Message>(message: Kind<M>): Trigger<M> {
    return new Trigger({ kind: "sent", message });
  }

  /** After each reception, each set that is sent, and each new system that has forms. */
  static change(): Trigger<undefined> {
    return new Trigger({ kind: "change" });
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

  /** The name by which its stored runs find it, among the triggers for the same message and direction. */
  named(name: string): Trigger<E> {
    return new Trigger(this.source, { ...this.settings, name });
  }

  /** Has each run wait until its message is in the store, so that no crash can undo that. */
  afterCommit(): Trigger<E> {
    return new Trigger(this.source, { ...this.settings, afterCommit: true });
  }
}

/** How a trigger that is not a stream is declared to the agent. */
export function declared({ source, settings: { delay, name, afterCommit } }: Trigger<unknown>) {
  const message = "message" in source ? naming(source.message) : {};
  return { kind: source.kind, ...message, name, delay: delay && delay / 1000, after_commit: afterCommit };
}
