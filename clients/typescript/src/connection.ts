// Requests to an agent's gateway. `fetch` is not used, since it has no bound on sockets and bars some ports.

import { setMaxListeners } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { EnactError, messageOf, NotFound, Refusal, report, SetupError, Unreachable } from "./errors.js";
import type { Generated } from "./messages.js";
import { sleep } from "./time.js";
import { parse, stringify, type WireObject } from "./wire.js";

/** The seconds for which the agent holds a request that waits. It is then made again. */
export const WAIT = 25;
const ANSWER_SECONDS = 90;
const PAUSE = 200;
/** The gateway closes a socket after 30 idle seconds, and a request that met that could not always be repeated. */
const IDLE_TIME = 20_000;
/** Each kind of request has sockets of its own, so that none can hold up another. */
const SOCKETS = { calls: 64, waits: 512, runs: 2 };
const ERRORS: Record<number, typeof EnactError> = { 404: NotFound, 408: Unreachable, 409: Refusal };

export interface Access {
  readonly token?: string | undefined;
  readonly ca?: string | undefined;
  /** The milliseconds for which the agent may be away before a request fails. */
  readonly patience: number;
}

export interface WaitOptions {
  /** Ends the wait, as `AbortSignal.timeout(5000)` does. */
  readonly signal?: AbortSignal | undefined;
}

interface Options extends WaitOptions {
  readonly pool?: keyof typeof SOCKETS;
  /** The seconds for which the agent may hold it. */
  readonly wait?: number;
  /** Whether it must not be made again if it may have reached the agent. */
  readonly once?: boolean;
}

export class Connection {
  readonly #url: string;
  readonly #access: Access;
  readonly #transport: typeof http | typeof https;
  readonly #pools = new Map<string, http.Agent>();
  readonly #closed = new AbortController();
  #fingerprints = new Map<string, string>();
  #isAttached = false;

  constructor(url: string, access: Access) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new SetupError(`\`${url}\` is not a URL such as http://127.0.0.1:8080`);
    }
    this.#url = url.replace(/\/+$/, "");
    this.#access = access;
    this.#transport = /^https/i.test(url) ? https : http;
    for (const [pool, maxSockets] of Object.entries(SOCKETS)) {
      this.#pools.set(
        pool,
        new this.#transport.Agent({ keepAlive: true, timeout: IDLE_TIME, maxSockets, ca: access.ca }),
      );
    }
    setMaxListeners(0, this.#closed.signal);
  }

  /** Learns which version of each protocol the agent has. */
  async greet(isAttached: boolean): Promise<void> {
    this.#isAttached = isAttached;
    const { fingerprints } = await this.request<{ fingerprints: Record<string, string> }>("GET /v1/about");
    this.#fingerprints = new Map(Object.entries(fingerprints));
  }

  /** Refuses types that are stale. An agent that lacks the whole protocol says so itself, when it is asked. */
  checkVersion(kind: Generated): void {
    const { protocol, fingerprint } = kind;
    if ((this.#fingerprints.get(protocol) ?? fingerprint) === fingerprint) return;
    const complaint =
      `the types of \`${protocol}\` were generated from another version of it than the agent has; ` +
      "generate them again from the agent's .bspl file, with `enact gen FILE --lang typescript`";
    if (!this.#isAttached) throw new SetupError(complaint);
    // The agent is upgraded apart from this program, which must still start during a rollout.
    report(complaint);
    this.#fingerprints.delete(protocol);
  }

  /** Fails each request that is under way. */
  close(): void {
    this.#closed.abort(new Unreachable("the agent has been shut down"));
    for (const pool of this.#pools.values()) pool.destroy();
  }

  /** `route` is a method and a path. A `body` that is text is JSON already. */
  async request<T>(route: string, body?: WireObject | string, options: Options = {}): Promise<T> {
    const text = typeof body === "object" ? stringify(body) : body;
    let deadline: number | undefined;
    for (;;) {
      this.#checkWanted(options);
      let why: string;
      let mayHaveArrived = true;
      try {
        const [status, answer] = await this.#exchange(route, text, options);
        // A peer's backlog is full, and nothing has changed. A sender waits for that, as in Rust.
        if (status === 429) {
          await this.#pause();
          continue;
        }
        if (status < 500) return read(status, answer) as T;
        why = reason(status, answer);
      } catch (error) {
        if (error instanceof EnactError) throw error;
        this.#checkWanted(options);
        const { code } = error as NodeJS.ErrnoException;
        why = messageOf(error) || String(code);
        mayHaveArrived = code !== "ECONNREFUSED";
      }
      deadline ??= performance.now() + this.#access.patience;
      if ((options.once && mayHaveArrived) || performance.now() >= deadline) {
        throw new Unreachable(`the agent at ${this.#url} cannot be reached: ${why}`);
      }
      await this.#pause();
    }
  }

  async #pause(): Promise<void> {
    await sleep(PAUSE, this.#closed.signal).catch(() => {});
  }

  #checkWanted({ signal }: Options): void {
    signal?.throwIfAborted();
    this.#closed.signal.throwIfAborted();
  }

  #exchange(route: string, body: string | undefined, options: Options): Promise<[number, string]> {
    const [method, path] = route.split(" ");
    const { token } = this.#access;
    const headers = { "content-type": "application/json", ...(token ? { authorization: `Bearer ${token}` } : {}) };
    const [agent, timeout] = [this.#pools.get(options.pool ?? "calls"), ((options.wait ?? 0) + ANSWER_SECONDS) * 1000];
    return new Promise((resolve, reject) => {
      const request = this.#transport.request(this.#url + path, {
        method,
        headers,
        agent,
        timeout,
        signal: options.signal,
      });
      // One that waited for a socket gets it only when the others have been closed.
      request.on("socket", () => this.#closed.signal.aborted && request.destroy());
      request.on("timeout", () => request.destroy(new Error("it has not answered in time")));
      request.on("error", reject);
      request.on("response", (response) => {
        const chunks: Buffer[] = [];
        response.on("data", (chunk) => chunks.push(chunk));
        response.on("error", reject);
        response.on("end", () => resolve([response.statusCode ?? 0, Buffer.concat(chunks).toString()]));
      });
      request.end(body);
    });
  }
}

function read(status: number, text: string): WireObject {
  const answer = status === 200 ? objectIn(text) : undefined;
  if (answer === undefined) throw new (ERRORS[status] ?? EnactError)(reason(status, text));
  return answer;
}

function reason(status: number, text: string): string {
  const given = objectIn(text)?.reason;
  if (typeof given === "string") return given;
  return `the server is not an agent's gateway: it answered ${status} ${JSON.stringify(text.slice(0, 200))}`;
}

function objectIn(text: string): WireObject | undefined {
  try {
    return text.startsWith("{") ? (parse(text) as WireObject) : undefined;
  } catch {
    return undefined;
  }
}
