// All that runs from the start of an agent to its shutdown.

import { setMaxListeners } from "node:events";
import { type Access, Connection } from "./connection.js";
import { messageOf, report, SetupError, Unreachable } from "./errors.js";
import { Process } from "./process.js";
import type { Program } from "./program.js";
import { endsWithin } from "./time.js";
import { Worker } from "./worker.js";

const GRACE = 5000;
/** An agent beside the program is never away, but it may have closed an idle socket. */
const PATIENCE_BESIDE = 1000;

/** The arguments of `enact serve`, or where one is running. */
export type Way = { readonly serve: readonly string[] } | (Access & { readonly url: string });

export class Link {
  /** Ends with the shutdown, and gives the fault that caused it, if one did. */
  readonly ended: Promise<unknown>;
  connection: Connection | undefined;
  #process: Process | undefined;
  #worker: Worker | undefined;
  readonly #closing = new AbortController();

  constructor() {
    const { signal } = this.#closing;
    setMaxListeners(0, signal);
    this.ended = new Promise((resolve) => {
      signal.onabort = () => resolve(this.#tearDown(signal.reason).then(() => signal.reason ?? undefined));
    });
  }

  get isClosing(): boolean {
    return this.#closing.signal.aborted;
  }

  async open(way: Way, program: Program, catchUp: boolean): Promise<void> {
    const connection = "serve" in way ? await this.#startProcess(way.serve) : new Connection(way.url, way);
    this.connection = connection;
    await settingUp(connection.greet(!("serve" in way)));
    for (const kind of program.kinds()) connection.checkVersion(kind);
    const declaration = program.declaration();
    // A program that attaches only to send or to read leaves the agent's handlers as they are.
    if ("serve" in way || Object.values(declaration).some((list) => list.length > 0)) {
      const worker = new Worker(connection, { ...declaration, catch_up: catchUp }, (run) =>
        program.perform(connection, run),
      );
      this.#worker = worker;
      await settingUp(worker.declare());
      worker.work().catch((fault) => this.#fail(fault));
    }
    this.#process?.exit.then((how) => this.#fail(new Unreachable(how)));
    program.followStreams(connection, this.#closing.signal);
  }

  async close(): Promise<void> {
    this.#closing.abort(null);
    await this.ended;
  }

  async #startProcess(args: readonly string[]): Promise<Connection> {
    this.#process = new Process(args);
    return new Connection(await this.#process.url(), { token: this.#process.token, patience: PATIENCE_BESIDE });
  }

  #fail(fault: unknown): void {
    if (this.isClosing) return;
    report(messageOf(fault));
    this.#closing.abort(fault);
  }

  async #tearDown(fault: unknown): Promise<void> {
    if (this.#worker && !fault && !(await endsWithin(GRACE, this.#worker.finish()))) {
      report("shut down with handlers unfinished; the agent keeps their tasks");
    }
    this.#worker?.stop();
    this.connection?.close();
    await this.#process?.stop();
  }
}

function settingUp(step: Promise<void>): Promise<void> {
  return step.catch((error) => Promise.reject(new SetupError(messageOf(error))));
}
