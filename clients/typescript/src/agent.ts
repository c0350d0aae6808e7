/// <reference lib="esnext.disposable" preserve="true" />

import { fileURLToPath } from "node:url";
import { type Commitment, type CommitmentKind, type Commitments, selectCommitments } from "./commitments.js";
import { type Connection, WAIT, type WaitOptions } from "./connection.js";
import { Decision, decide, send } from "./decision.js";
import type { Enactment } from "./enactment.js";
import { EnactError } from "./errors.js";
import { Router } from "./kqml/router.js";
import { Link, type Way } from "./link.js";
import type { Form, Found, Kind, Message, Out, Ticket } from "./messages.js";
import { read, ticketOf, written } from "./messages.js";
import { Program } from "./program.js";
import { handlersOf, type Role, type RoleClass } from "./roles.js";
import { members, type Select, select } from "./select.js";
import { type Duration, milliseconds } from "./time.js";
import type { Trigger } from "./trigger.js";
import { type Json, readJson } from "./values.js";
import type { WireObject } from "./wire.js";

type Path = string | URL;

interface CommonOptions {
  /** Whether new handlers also run for what the agent's history has already. They do by default. */
  readonly catchUp?: boolean;
}

export interface AgentOptions extends CommonOptions {
  /** The agent's TOML configuration. */
  readonly config: Path;
  /** Further .bspl files whose protocols and types are used. */
  readonly imports?: readonly Path[];
}

export interface AttachOptions extends CommonOptions {
  /** It is `ENACT_TOKEN` by default. */
  readonly token?: string;
  /** The certificates that an `https` gateway's must be signed by, in PEM, in place of the usual ones. */
  readonly ca?: string;
  /** How long the agent may be out of reach before a call fails: 10 seconds by default. Handlers wait for ever. */
  readonly patience?: Duration;
}

/** Something that the agent has committed. */
export interface Event {
  readonly cursor: bigint;
  readonly kind: "received" | "sent" | "refused" | "complete";
  readonly system: string;
  readonly message: string;
  /** By the names that the protocol has. */
  readonly bindings: { readonly [parameter: string]: Json };
  /** Why a peer has refused the message. */
  readonly reason?: string;
}

/** An agent, as a program sees it. Give it handlers and decision makers, and then `start` or `run` it. */
export class Agent {
  readonly router = new Router(
    () => this.#connection(),
    (topic, responder) => this.#unstarted().topics.push([topic, responder]),
  );
  readonly #program = new Program();
  readonly #catchUp: boolean;
  #way: Way;
  #link: Link | undefined;

  /** An agent that runs beside this program, for the protocols of a .bspl file. */
  constructor(protocol: Path, { config, imports = [], catchUp = true }: AgentOptions) {
    const path = (it: Path) => (it instanceof URL ? fileURLToPath(it) : it);
    const imported = imports.map((it) => `--import=${path(it)}`);
    this.#way = { serve: [`--config=${path(config)}`, ...imported, "--", path(protocol)] };
    this.#catchUp = catchUp;
  }

  /** An agent that is running already, behind `enact serve`. */
  static attach(url: string | URL, options: AttachOptions = {}): Agent {
    const { token = process.env.ENACT_TOKEN, ca, patience = { seconds: 10 }, catchUp = true } = options;
    const agent = new Agent("", { config: "", catchUp });
    agent.#way = { url: String(url), token, ca, patience: milliseconds(patience) };
    return agent;
  }

  /** Gives a role its handlers, as an instance of a class that extends the generated one. */
  role(handlers: Role): this {
    this.#unstarted().handlers.push(...handlersOf(handlers));
    return this;
  }

  /** Declares a function as the role's handler that runs once for each such message that arrives. */
  on<R extends Role, M extends Message>(
    role: RoleClass<R>,
    message: Kind<M>,
    handler: (message: M, e: Enactment<R>) => unknown,
  ): this {
    this.#unstarted().handlers.push({ occasion: "on", role: role.$role.name, kind: message, call: handler });
    return this;
  }

  /** Declares a function as the role's handler that runs once for each such form that becomes enabled. */
  when<R extends Role, F extends Form>(
    role: RoleClass<R>,
    form: Kind<F>,
    handler: (enabled: F, e: Enactment<R>) => unknown,
  ): this {
    this.#unstarted().handlers.push({ occasion: "when", role: role.$role.name, kind: form, call: handler });
    return this;
  }

  /** Declares a function as a decision maker that runs each time that the trigger fires. */
  decideOn<E>(trigger: Trigger<E>, maker: (d: Decision, event: E) => unknown): this {
    this.#unstarted().addDecisionMaker({ trigger, call: maker });
    return this;
  }

  /** Starts the agent or attaches to it, and has the handlers run until `shutdown`. */
  async start(): Promise<this> {
    if (this.#link?.isClosing === false) throw new EnactError("the agent has started already");
    const [earlier, link] = [this.#link, new Link()];
    this.#link = link;
    try {
      await earlier?.ended;
      await link.open(this.#way, this.#program, this.#catchUp);
    } catch (error) {
      await link.close();
      throw error;
    }
    return this;
  }

  /** Gives running handlers five seconds, and then stops the agent, or leaves it if it was attached to. */
  async shutdown(): Promise<void> {
    await this.#link?.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.shutdown();
  }

  /** Waits for the shutdown. It throws if the agent dies, or turns to another program's handlers. */
  async stopped(): Promise<void> {
    const fault = await this.#link?.ended;
    if (fault) throw fault;
  }

  /** Starts the agent, and serves until Ctrl-C or SIGTERM. */
  async run(): Promise<void> {
    await this.start();
    const stop = () => this.shutdown();
    process.once("SIGINT", stop).once("SIGTERM", stop);
    try {
      await this.stopped();
    } finally {
      process.off("SIGINT", stop).off("SIGTERM", stop);
    }
  }

  /** Sends a message that begins an enactment, and returns once it is in the store. */
  async begin<R extends Role>(
    _role: RoleClass<R>,
    system: string,
    first: Out<NoInfer<R>>,
    options?: WaitOptions,
  ): Promise<Ticket> {
    const [connection, message] = [this.#connection(), { system, ...written(first) }];
    connection.checkVersion(first.kind);
    const [sent] = await send(connection, [message], options);
    return sent as Ticket;
  }

  /** Begins a decision, which does nothing until it is committed. */
  decision(): Decision {
    return new Decision(this.#connection());
  }

  /** Runs a decision maker and commits what it sends. If the set is stale, it runs again, 16 times in all. */
  async decide<T>(maker: (d: Decision) => T | Promise<T>, options?: WaitOptions): Promise<T> {
    return decide(this.#connection(), maker, options);
  }

  /** The instances of a message that the agent has sent or received, once they are in the store. */
  seen<M extends Message>(message: Kind<M>, values?: Partial<NoInfer<M>>): Select<M> {
    return select(this.#connection(), message, { source: "seen" }, values);
  }

  /** The instances of a commitment, as they stand now. */
  commitments<C extends Commitment>(commitment: CommitmentKind<C>, keys?: Partial<NoInfer<C>>): Commitments<C> {
    return selectCommitments(this.#connection(), commitment, keys);
  }

  /** The names of the present members of a `many` role, in order. */
  async members(role: RoleClass<Role>, system: string): Promise<string[]> {
    return members(this.#connection(), system, { role: role.$role.name });
  }

  /** Waits until the agent has sent or received such a message in the context of the ticket's. */
  async waitFor<M extends Message>(message: Kind<M>, ticket: Ticket | Message, options?: WaitOptions): Promise<M> {
    this.#connection().checkVersion(message);
    const found = await this.#wait({ until: "seen", ticket: ticketOf(ticket), message: message.message }, options);
    return read(message, found);
  }

  /** Waits until the enactment of the ticket's message is complete. */
  async waitUntilComplete(ticket: Ticket | Message, options?: WaitOptions): Promise<void> {
    await this.#wait({ until: "complete", ticket: ticketOf(ticket) }, options);
  }

  /** Waits until the agent has nothing to do: no handler, no deadline and no unanswered message. */
  async idle(options?: WaitOptions): Promise<void> {
    await this.#wait({ until: "idle" }, options);
  }

  /** All that the agent has committed after a cursor, in order. Unless `follow` is false, it then waits for more. */
  async *events(options: WaitOptions & { after?: bigint; follow?: boolean } = {}): AsyncGenerator<Event> {
    const { follow = true, signal } = options;
    const wait = follow ? WAIT : 0;
    for (let after = options.after ?? 0n; ; ) {
      const { events } = await this.#connection().request<{ events: (Event & WireObject)[] }>(
        `GET /v1/events?after=${after}&wait=${wait}`,
        undefined,
        { pool: "waits", wait, signal },
      );
      if (events.length === 0 && !follow) return;
      for (const { cursor, kind, system, message, bindings, reason } of events) {
        after = cursor;
        const values = readJson(bindings) as Event["bindings"];
        yield { cursor, kind, system, message, bindings: values, ...(reason ? { reason } : {}) };
      }
    }
  }

  async #wait(request: WireObject, { signal }: WaitOptions = {}): Promise<Found> {
    for (;;) {
      const { done, found } = await this.#connection().request<{ done: boolean; found: Found }>(
        "POST /v1/wait",
        { ...request, wait: WAIT },
        { pool: "waits", wait: WAIT, signal },
      );
      if (done) return found;
    }
  }

  #connection(): Connection {
    const connection = this.#link?.connection;
    if (connection === undefined) throw new EnactError("the agent is not running; await its `start` first");
    return connection;
  }

  #unstarted(): Program {
    if (this.#link?.isClosing === false) throw new EnactError("give an agent its handlers before it starts");
    return this.#program;
  }
}
