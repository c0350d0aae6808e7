// A program's handlers, decision makers and KQML handlers: how they are declared, and how each is run.

import type { Connection } from "./connection.js";
import { answering, Decision, decide, type Filled } from "./decision.js";
import { Draft } from "./draft.js";
import { Enactment } from "./enactment.js";
import { report } from "./errors.js";
import type { Responder, Topic } from "./kqml/router.js";
import { type Generated, naming, read } from "./messages.js";
import type { Handler } from "./roles.js";
import { sleep } from "./time.js";
import { declared, type Trigger } from "./trigger.js";
import type { WireObject } from "./wire.js";
import type { Run } from "./worker.js";

/** Delayed runs of one stream that wait at a time. The stream is read no further meanwhile. */
const WAITING_RUNS = 100_000;

export interface DecisionMaker {
  readonly trigger: Trigger<unknown>;
  call(d: Decision, event: unknown): unknown;
}

export class Program {
  readonly handlers: Handler[] = [];
  readonly topics: [Topic, Responder][] = [];
  readonly #triggered: DecisionMaker[] = [];
  /** Those of timers and streams, which the agent knows nothing of. */
  readonly #streamed: DecisionMaker[] = [];

  addDecisionMaker(maker: DecisionMaker): void {
    (maker.trigger.source.kind === "stream" ? this.#streamed : this.#triggered).push(maker);
  }

  /** The messages, forms and commitments that its declaration names. */
  kinds(): Generated[] {
    const subjects = this.#triggered.flatMap(({ trigger: { source } }) => ("cause" in source && source.subject) || []);
    return [...this.handlers.map((it) => it.kind), ...subjects];
  }

  declaration(): Record<"handlers" | "triggers" | "topics", WireObject[]> {
    return {
      handlers: this.handlers.map(({ occasion, role, kind }) => ({ kind: occasion, role, ...naming(kind) })),
      triggers: this.#triggered.map(({ trigger }) => declared(trigger)),
      topics: this.topics.map(([topic]) => topic),
    };
  }

  /** Returns what the run's answer carries. */
  async perform(connection: Connection, run: Run): Promise<WireObject> {
    const chosen = <T>(list: T[]) => list[Number(run.index)] as T;
    if (run.kind === "kqml") return { replies: await chosen(this.topics)[1](run.request) };
    if (run.kind === "on" || run.kind === "when") {
      const [{ kind, call }, draft] = [chosen(this.handlers), new Draft<WireObject>()];
      await call(read(kind, run), new Enactment({ connection, run: run.run, system: run.system, draft }));
      return { messages: await draft.close() };
    }
    const [{ trigger, call }, draft] = [chosen(this.#triggered), new Draft<Filled>()];
    const event = "read" in trigger.source ? trigger.source.read(run) : undefined;
    await call(new Decision(connection, draft, run.run), event);
    return { messages: (await draft.close()).map(answering) };
  }

  /** Runs the decision makers of timers and streams, until the signal. */
  followStreams(connection: Connection, stopped: AbortSignal): void {
    for (const maker of this.#streamed) {
      follow(connection, maker, stopped).catch((error) => {
        if (!stopped.aborted) report("a trigger's stream has ended", error);
      });
    }
  }
}

async function follow(connection: Connection, { trigger, call }: DecisionMaker, stopped: AbortSignal): Promise<void> {
  if (trigger.source.kind !== "stream") return;
  const { delay = 0 } = trigger.settings;
  const waiting = new Set<Promise<unknown>>();
  for await (const event of trigger.source.events(stopped)) {
    if (stopped.aborted) return;
    const run: Promise<unknown> = sleep(delay, stopped)
      .then(() => decide(connection, (d) => call(d, event)))
      .catch((error) => stopped.aborted || report("a decision maker failed, and sent nothing", error))
      .finally(() => waiting.delete(run));
    waiting.add(run);
    if (delay === 0 || waiting.size >= WAITING_RUNS) await waiting.values().next().value;
  }
}
