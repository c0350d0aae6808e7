// Requests to the gateway that served this file.

import { parse } from "./json.js";
import { search } from "./route.js";
import { token } from "./token.js";

const ROOT = new URL("../v1/", import.meta.url);
// Each is a little longer than the gateway's own patience.
const READ_PATIENCE = 35_000;
const WRITE_PATIENCE = 310_000;

/** Why a request has failed. Its `status` is 0 if there was no answer. */
export class Failure extends Error {
  /** @param {number} status @param {string} reason */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }

  /** Whether the same request may succeed later. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }

  /** @param {unknown} error */
  static of(error) {
    return error instanceof Failure ? error : new Failure(0, String(error));
  }
}

/** @type {<T>(path: string, query: import("./route.js").Query, signal: AbortSignal) => Promise<T>} */
export function get(path, query, signal) {
  return request(path + search(query), {}, { signal: AbortSignal.any([signal, AbortSignal.timeout(READ_PATIENCE)]) });
}

/** @type {<T>(path: string, body: Json, headers?: Record<string, string>) => Promise<T>} */
export function post(path, body, headers = {}) {
  const signal = AbortSignal.timeout(WRITE_PATIENCE);
  return request(path, headers, { method: "POST", body: JSON.stringify(body), signal });
}

/** @type {<T>(path: string, headers: Record<string, string>, options: RequestInit) => Promise<T>} */
async function request(path, headers, options) {
  // Text that no header can carry is a wrong token like any other.
  const bearer = token()?.replace(/[^!-~]/g, " ");
  let response;
  let text;
  try {
    const all = bearer ? { ...headers, Authorization: `Bearer ${bearer}` } : headers;
    response = await fetch(new URL(path, ROOT), { ...options, headers: all });
    text = await response.text();
  } catch {
    throw new Failure(0, "The gateway does not answer.");
  }
  const answer = response.headers.get("Content-Type")?.startsWith("application/json") ? parse(text) : null;
  if (response.ok && answer !== null) return /** @type {never} */ (answer);
  // A proxy may answer in JSON too, with fields of its own.
  const reason = /** @type {{reason?: unknown} | null} */ (answer)?.reason;
  const other = `Something other than the gateway has answered, with ${response.status}.`;
  throw new Failure(response.status, typeof reason === "string" ? reason : other);
}
