// Fetches the agent's runs, and answers them, many to a request.

import { type Connection, WAIT } from "./connection.js";
import { EnactError, messageOf, NotFound, Permanent, report, Unreachable } from "./errors.js";
import type { Found } from "./messages.js";
import { sleep } from "./time.js";
import { stringify, type Wire, type WireObject } from "./wire.js";

const RUNS_AT_ONCE = 1024n;
const BATCH_CHARACTERS = 1 << 20;
const ERROR_CHARACTERS = 2000;
const PAUSE = 250;

/** One call of the program's code. `index` is a position in the list that was declared for its kind. */
export type Run = Found & {
  readonly run: bigint;
  readonly kind: "on" | "when" | "received" | "sent" | "reached" | "change" | "kqml";
  readonly index: bigint;
  readonly commitment?: string;
  readonly request: Wire;
};

/** What lasts until the agent restarts, since it then has new runs for the tasks that it had not finished. */
interface Session {
  readonly client: string;
  /** A run stays here until the agent has its answer. The agent hands out again any that is not. */
  readonly running: Map<bigint, Promise<void>>;
  readonly answers: Answer[];
  isAnswering: boolean;
}

interface Answer {
  readonly run: bigint;
  readonly text: string;
  delivered(): void;
}

export class Worker {
  readonly #connection: Connection;
  readonly #declaration: WireObject;
  readonly #perform: (run: Run) => Promise<WireObject>;
  readonly #stopped = new AbortController();
  #session: Session | undefined;
  #isFinishing = false;

  /** `perform` runs the program's code, and returns what the answer carries. */
  constructor(connection: Connection, declaration: WireObject, perform: (run: Run) => Promise<WireObject>) {
    this.#connection = connection;
    this.#declaration = declaration;
    this.#perform = perform;
  }

  async declare(): Promise<void> {
    const { client } = await this.#connection.request<{ client: string }>("PUT /v1/handlers", this.#declaration);
    this.#session = { client, running: new Map(), answers: [], isAnswering: false };
  }

  /** Goes on until `stop`. It fails if the agent will have this client no longer. */
  async work(): Promise<void> {
    let isAway = false;
    while (!this.#stopped.signal.aborted) {
      try {
        await (this.#session ? this.#poll(this.#session) : this.declare());
        isAway = false;
      } catch (error) {
        if (this.#stopped.signal.aborted) return;
        if (!(error instanceof Unreachable)) throw error;
        if (!isAway && !this.#isFinishing) report(`${error.message}; trying again until it is back`);
        isAway = true;
        await this.#pause();
      }
    }
  }

  /** Begins no more runs, and waits for those that have begun. */
  async finish(): Promise<void> {
    this.#isFinishing = true;
    await Promise.all(this.#session?.running.values() ?? []);
  }

  stop(): void {
    this.#stopped.abort();
    this.#session = undefined;
  }

  async #poll(session: Session): Promise<void> {
    const { client, running } = session;
    const poll = { client, running: [...running.keys()], limit: this.#isFinishing ? 0n : RUNS_AT_ONCE, wait: WAIT };
    let news: { runs: Run[]; failures: { error: string }[] };
    try {
      news = await this.#connection.request("POST /v1/runs", poll, { pool: "runs", wait: WAIT });
    } catch (error) {
      if (!(error instanceof NotFound)) throw error;
      this.#session = undefined;
      return;
    }
    for (const { error } of news.failures) report(error);
    for (const run of this.#isFinishing ? [] : news.runs) {
      if (running.has(run.run)) continue;
      const answered = this.#run(session, run).finally(() => running.delete(run.run));
      running.set(run.run, answered);
    }
  }

  async #run(session: Session, run: Run): Promise<void> {
    let text: string;
    try {
      text = stringify({ run: run.run, ...(await this.#perform(run)) });
    } catch (error) {
      const cause = [run.kind, run.commitment ?? run.message].join(" ").trim();
      report(`the run for \`${cause}\` failed, and sent nothing`, error);
      text = failure(run.run, error);
    }
    await new Promise<void>((delivered) => {
      session.answers.push({ run: run.run, text, delivered });
      if (session.isAnswering) return;
      session.isAnswering = true;
      // The other runs of this poll may be about to end.
      setImmediate(() => this.#answerAll(session));
    });
  }

  async #answerAll(session: Session): Promise<void> {
    while (session.answers.length > 0) {
      let size = 0;
      const fitting = session.answers.filter(({ text }) => {
        size += text.length;
        return size <= BATCH_CHARACTERS;
      });
      const batch = session.answers.splice(0, Math.max(1, fitting.length));
      await this.#answer(session, batch);
      for (const answer of batch) answer.delivered();
    }
    session.isAnswering = false;
  }

  async #answer(session: Session, batch: Answer[]): Promise<void> {
    const refusal = await this.#post(session, batch.map((it) => it.text).join(","));
    if (refusal === undefined) return;
    // The agent cannot read the request, so the answer that is to blame must be found.
    for (const answer of batch) {
      if (batch.length > 1) {
        await this.#answer(session, [answer]);
      } else {
        report(`the agent cannot take a run's answer: ${messageOf(refusal)}`);
        await this.#post(session, failure(answer.run, refusal));
      }
    }
  }

  /** Tries for as long as the session lasts, and returns the agent's refusal if there is one. */
  async #post(session: Session, answers: string): Promise<unknown> {
    const body = `{"client":${stringify(session.client)},"answers":[${answers}]}`;
    while (this.#session === session) {
      try {
        await this.#connection.request("POST /v1/answers", body, { pool: "runs" });
        break;
      } catch (error) {
        if (error instanceof NotFound) break;
        if (!(error instanceof Unreachable)) return error;
        await this.#pause();
      }
    }
    return undefined;
  }

  async #pause(): Promise<void> {
    await sleep(PAUSE, this.#stopped.signal).catch(() => {});
  }
}

function failure(run: bigint, error: unknown): string {
  const kind = error instanceof Error && !(error instanceof EnactError) ? `${error.name}: ` : "";
  const text = (kind + messageOf(error)).slice(0, ERROR_CHARACTERS).toWellFormed();
  return stringify({ run, error: text, permanent: error instanceof Permanent });
}
