// The `enact serve` that runs beside a program.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { SetupError } from "./errors.js";
import { endsWithin } from "./time.js";

/** A start may have to read a large store, after a change of protocol. */
const START_TIME = 600_000;
const STOP_TIME = 15_000;
const LOG_CHARACTERS = 4000;

/** It exits when its standard input ends, which happens however this program dies. */
export class Process {
  readonly token = randomBytes(32).toString("base64url");
  /** Says how it has ended. */
  readonly exit: Promise<string>;
  readonly #child: ChildProcessWithoutNullStreams;
  #log = "";

  constructor(args: readonly string[]) {
    const command = process.env.ENACT_COMMAND || "enact";
    this.#child = spawn(command, ["serve", "--listen", "127.0.0.1:0", "--exit-with-stdin", ...args], {
      env: { ...process.env, ENACT_TOKEN: this.token },
      // Ctrl-C is for the program, which stops the agent once its handlers have finished.
      detached: true,
      windowsHide: true,
    });
    this.#child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#log = (this.#log + text).slice(-LOG_CHARACTERS);
      process.stderr.write(text);
    });
    this.exit = once(this.#child, "close").then(
      ([status, signal]) => `the agent has ${signal ? `been killed by ${signal}` : `exited with status ${status}`}`,
      (error) => `the command \`${command}\` cannot be run (${error.code}); put it on the PATH, or set ENACT_COMMAND`,
    );
  }

  /** Waits until it serves. */
  async url(): Promise<string> {
    const line = once(createInterface(this.#child.stdout), "line");
    const outcome = Promise.race([line, this.exit]);
    if (!(await endsWithin(START_TIME, outcome))) throw new SetupError("the agent has not started within ten minutes");
    const first = await outcome;
    // The log says why, and whoever catches this may not see standard error.
    if (typeof first === "string") throw new SetupError(`${first}\n${this.#log}`.trimEnd());
    return JSON.parse(first[0]).url;
  }

  async stop(): Promise<void> {
    this.#child.kill("SIGTERM");
    if (!(await endsWithin(STOP_TIME, this.exit))) this.#child.kill("SIGKILL");
    await this.exit;
  }
}
