// Play a role of a BSPL protocol from TypeScript.
//
// An `Agent` starts the `enact` command beside the program, or attaches to one that is running. That process keeps
// the history, applies the protocol's rules and talks to the peers. This library runs your handlers for it.

export { Agent, type AgentOptions, type AttachOptions, type Event } from "./agent.js";
export type { Commitment, CommitmentKind, CommitmentState, Commitments, Owed } from "./commitments.js";
export type { WaitOptions } from "./connection.js";
export type { Decision } from "./decision.js";
export type { Enactment } from "./enactment.js";
export { EnactError, Permanent, Refusal, SetupError, Unreachable } from "./errors.js";
export * as kqml from "./kqml/index.js";
export { type Form, type Kind, type Message, type Out, systemOf, type Ticket } from "./messages.js";
export type { Role, RoleClass } from "./roles.js";
export type { Select } from "./select.js";
export type { Duration } from "./time.js";
export { Trigger } from "./trigger.js";
export type { Decimal, Json, Timestamp, Uuid } from "./values.js";
