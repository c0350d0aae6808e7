// Starts agents and a browser for a test, all on loopback, and ends them after it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @import { ChildProcess } from "node:child_process" */
/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

export const ENACT = process.env.ENACT_COMMAND ?? "enact";

/** @type {(path: string) => string} */
export const inCheckout = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

/** @type {() => Promise<Browser>} */
export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((it) => join(it, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "put `chromium` on the PATH, or name a browser in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export class Scene {
  folder = mkdtempSync(join(tmpdir(), "enact-console-"));
  /** Scripts' errors, breaches of the security policy, and requests to anywhere else. @type {string[]} */
  faults = [];
  /** @type {(() => unknown)[]} */
  #endings = [];

  /** @param {Browser} browser */
  constructor(browser) {
    this.browser = browser;
  }

  async end() {
    for (const end of this.#endings.reverse()) await end();
    rmSync(this.folder, { recursive: true });
    assert.deepEqual(this.faults, []);
  }

  /** @param {string} name @param {string} text */
  write(name, text) {
    writeFileSync(join(this.folder, name), text);
    return name;
  }

  /** @param {string} program @param {string[]} args @param {Record<string, string>} [variables] */
  async run(program, args, variables = {}) {
    const env = { ...process.env, ENACT_TOKEN: undefined, ...variables };
    const child = spawn(program, args, { cwd: this.folder, env, stdio: ["ignore", "pipe", "inherit"] });
    this.#endings.push(() => stop(child));
    const [line] = await Promise.race([once(createInterface(child.stdout), "line"), once(child, "exit")]);
    assert(typeof line === "string", `${program} has not started`);
    return { child, line };
  }

  /** Runs `enact serve` or `enact console`. @param {string[]} args @param {Record<string, string>} [variables] */
  async gateway(args, variables) {
    const { child, line } = await this.run(ENACT, [...args, "--listen", "127.0.0.1:0"], variables);
    /** @type {{url: string, agents: {address: string}[]}} */
    const { url, agents } = JSON.parse(line);
    /** @type {(...messages: [string, object][]) => Promise<void>} */
    const send = async (...messages) => {
      const body = JSON.stringify({ messages: messages.map(([message, bindings]) => ({ message, bindings })) });
      const answer = await fetch(`${url}/v1/send`, { method: "POST", body });
      assert.equal(answer.status, 200, await answer.text());
    };
    /** @type {(path: string) => Promise<string>} */
    const get = async (path) => (await fetch(`${url}/v1/${path}`)).text();
    return { url, address: agents[0]?.address, send, get, stop: () => stop(child) };
  }

  /** A peer that answers each message as `answer` says: with an error, or else with an acknowledgement. @param {() => string | undefined} answer */
  async peer(answer) {
    const socket = await bound();
    this.#endings.push(() => socket.close());
    socket.on("message", (packet, from) => {
      for (const [, name, label] of packet.toString().matchAll(/:receiver (\w+).*?:reply-with ([^ )]+)/gs)) {
        const error = answer();
        const rest = `:sender ${name} :in-reply-to ${label}`;
        socket.send(error ? `(error ${rest} :comment "${error}")` : `(reply ${rest})`, from.port, from.address);
      }
    });
    return `udp://127.0.0.1:${socket.address().port}`;
  }

  /** @param {string} url @param {BrowserContextOptions} [options] @returns {Promise<Page>} */
  async open(url, options) {
    const context = await this.browser.newContext({ locale: "en", ...options });
    this.#endings.push(() => context.close());
    context.setDefaultTimeout(60_000);
    if (process.env.CONSOLE_FROM_DISK) {
      await context.route("**/console/**/*.{js,css}", (route) =>
        route.fulfill({ path: inCheckout(`gateway${new URL(route.request().url()).pathname}`) }),
      );
    }
    const page = await context.newPage();
    page.on("pageerror", (error) => this.faults.push(String(error.stack)));
    page.on(
      "console",
      (it) => it.type() !== "error" || /Failed to load resource/.test(it.text()) || this.faults.push(it.text()),
    );
    page.on("request", (it) => it.url().startsWith(new URL(url).origin) || this.faults.push(it.url()));
    await page.goto(url);
    return page;
  }
}

/** @param {ChildProcess} child */
async function stop(child) {
  if (child.exitCode === null && child.kill("SIGKILL")) await once(child, "exit");
}

async function bound() {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  return socket;
}

export async function freeAddress() {
  const socket = await bound();
  const { port } = socket.address();
  await once(socket.close(), "close");
  return `udp://127.0.0.1:${port}`;
}
