import { EnactError } from "./errors.js";

/** The messages of a handler or a decision, until they go to the agent. */
export class Draft<T> {
  readonly messages: T[] = [];
  readonly #additions: Promise<unknown>[] = [];
  #isClosed = false;

  /** Returns its position. */
  add(message: T): number {
    if (this.#isClosed) throw new EnactError("nothing more can be sent, since this handler or decision has ended");
    return this.messages.push(message) - 1;
  }

  /** Has `close` wait for work that adds messages, so that a forgotten `await` loses none. */
  include<R>(addition: Promise<R>): Promise<R> {
    addition.catch(() => {});
    this.#additions.push(addition);
    return addition;
  }

  /** Gives the messages, or none if it was closed before. */
  async close(): Promise<T[]> {
    if (this.#isClosed) return [];
    try {
      await Promise.all(this.#additions);
      return this.messages;
    } finally {
      this.#isClosed = true;
    }
  }
}
