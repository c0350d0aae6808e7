// Agents on loopback, which end with their test.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { fileURLToPath } from "node:url";
import { Agent } from "enact";

const ENACT = process.env.ENACT_COMMAND ?? "enact";
const path = (it: string) => fileURLToPath(new URL(it, import.meta.url));
const FILES = {
  Purchase: path("../../../../examples/protocols/purchase.bspl"),
  Tender: path("../../../../examples/protocols/tender.bspl"),
  Loan: path("../../../../tests/protocols/loan.bspl"),
  Echo: path("../echo.bspl"),
};

async function freeUdpPort(): Promise<number> {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  const { port } = socket.address();
  socket.close();
  return port;
}

export async function freeTcpPort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await once(server.close(), "close");
  return port;
}

export class Child {
  readonly process: ChildProcess;
  readonly exit: Promise<unknown[]>;
  readonly #lines: AsyncIterator<string>;

  constructor(command: string, args: string[], env = {}) {
    const child = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"], env: { ...process.env, ...env } });
    this.process = child;
    this.exit = once(child, "exit");
    this.#lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  }

  async line(): Promise<string> {
    return (await this.#lines.next()).value;
  }

  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<unknown[]> {
    this.process.kill(signal);
    return this.exit;
  }
}

/** The system `main`, with a configuration and a store for each of its agents. */
export class Cast {
  readonly #folder = mkdtempSync(join(tmpdir(), "enact-"));
  readonly #stops: (() => Promise<unknown>)[] = [];

  private constructor(readonly file: string) {}

  static async of(t: TestContext, protocol: keyof typeof FILES, roles: Record<string, string | string[]>) {
    const cast = new Cast(FILES[protocol]);
    t.after(async () => {
      await Promise.all(cast.#stops.map((stop) => stop()));
      rmSync(cast.#folder, { recursive: true });
    });
    const [names, shared] = [Object.values(roles).flat(), ["[limits]", "attempts = 2", "[agents]"]];
    for (const name of names) shared.push(`${name} = "udp://127.0.0.1:${await freeUdpPort()}"`);
    shared.push("[systems.main]", `protocol = "${protocol}"`, "[systems.main.roles]");
    shared.push(...Object.entries(roles).map(([role, agents]) => `${role} = ${JSON.stringify(agents)}`));
    for (const name of names) {
      writeFileSync(cast.config(name), [`name = "${name}"`, `store = "${name}.db"`, ...shared].join("\n"));
    }
    return cast;
  }

  static purchase(t: TestContext): Promise<Cast> {
    return Cast.of(t, "Purchase", { Buyer: "bob", Seller: "sally" });
  }

  config(name: string): string {
    return join(this.#folder, `${name}.toml`);
  }

  /** It has not started. */
  agent(name: string): Agent {
    return this.own(new Agent(this.file, { config: this.config(name) }));
  }

  own(agent: Agent): Agent {
    this.#stops.push(() => agent.shutdown());
    return agent;
  }

  async serve(name: string, port = 0, token = "secret", file = this.file): Promise<Child & { url: string }> {
    const args = ["serve", file, "--config", this.config(name), "--listen", `127.0.0.1:${port}`];
    const child = this.#child(ENACT, args, { ENACT_TOKEN: token });
    return Object.assign(child, { url: JSON.parse(await child.line()).url });
  }

  /** Runs `seller.ts`. */
  seller(...args: string[]): Child {
    return this.#child(process.execPath, [path("seller.js"), this.file, this.config("sally"), ...args]);
  }

  history(name: string, ...args: string[]): string {
    return execFileSync(ENACT, ["history", join(this.#folder, `${name}.db`), ...args], { encoding: "utf8" });
  }

  #child(command: string, args: string[], env = {}): Child {
    const child = new Child(command, args, env);
    this.#stops.push(() => child.kill());
    return child;
  }
}

/** A promise, and the function that fulfils it. */
export function latch<T = void>(): [Promise<T>, (value: T) => void] {
  let open = (_: T) => {};
  const opened = new Promise<T>((resolve) => {
    open = resolve;
  });
  return [opened, open];
}

/** Keeps what the library reports out of the test's output, and gives it as text. */
export function reports(t: TestContext): () => string {
  const { mock } = t.mock.method(console, "error", () => {});
  return () => mock.calls.map((call) => call.arguments.join(" ")).join("\n");
}
