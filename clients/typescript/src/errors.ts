/** The agent could not do what was asked. The library's other errors extend this one. */
export class EnactError extends Error {
  override readonly name = this.constructor.name;
}

/** The agent could not start, or does not accept the program's handlers. */
export class SetupError extends EnactError {}

/** The agent does not answer. What was being sent has been sent whole or not at all. */
export class Unreachable extends EnactError {}

/** The protocol does not allow a set of messages, so none of them was sent. */
export class Refusal extends EnactError {}

/** Throw this in a handler or a triggered decision maker to have it parked without another try. */
export class Permanent extends EnactError {}

/** The agent does not know this client or run, as after a restart. */
export class NotFound extends EnactError {}

/** Tells of a failure that no caller is there to be given. */
export function report(what: string, ...causes: unknown[]): void {
  console.error("enact: %s", what, ...causes);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
