// Commitments: who owes what, and by when. The agent works out their states.

import type { Connection } from "./connection.js";
import type { brand, Generated } from "./messages.js";
import { narrowed, Select } from "./select.js";
import type { Timestamp } from "./values.js";
import type { WireObject } from "./wire.js";

export type CommitmentState = "created" | "detached" | "discharged" | "expired" | "violated";

/** The keys of a commitment's instance. */
export interface Commitment<Name extends string = string> {
  readonly [brand]?: { commitment: Name };
}

/** A kind of commitment, such as `commitment.Delivery`. */
export interface CommitmentKind<C> extends Generated {
  readonly [brand]?: C;
  readonly commitment: string;
}

/** One instance of a commitment, as it stood when the agent was asked. */
export interface Owed<C> {
  readonly keys: C;
  readonly system: string;
  readonly debtor: string;
  readonly creditor: string;
  /** The one that it has most lately reached. */
  readonly state: CommitmentState;
  /** Its next deadline, if it has one. */
  readonly due: Timestamp | undefined;
  /** When it reached that state, if it has. */
  reached(state: CommitmentState): Timestamp | undefined;
}

/** An instance as the agent gives it. */
type FoundOwed = Omit<Owed<WireObject>, "due" | "reached"> & {
  readonly due: Timestamp | null;
  readonly reached: Partial<Record<CommitmentState, Timestamp>>;
};

export function readOwed<C>(kind: CommitmentKind<C>, found: unknown): Owed<C> {
  const { keys, system, debtor, creditor, state, due, reached } = found as FoundOwed;
  const typed = kind.codec.read(keys) as C;
  return { keys: typed, system, debtor, creditor, state, due: due ?? undefined, reached: (it) => reached[it] };
}

/** A query on one commitment's instances. Awaiting it gives an array. */
export class Commitments<C> extends Select<Owed<C>> {
  /** Only those that have most lately reached this state. */
  inState(state: CommitmentState): this {
    return this.narrow({ state });
  }

  /** Only those that have reached this state, whatever has followed. */
  havingReached(state: CommitmentState): this {
    return this.narrow({ reached: state });
  }

  /** Only those that this agent owes. */
  debtor(agent: string): this {
    return this.narrow({ debtor: agent });
  }

  /** Only those that are owed to this agent. */
  creditor(agent: string): this {
    return this.narrow({ creditor: agent });
  }
}

export function selectCommitments<C>(
  connection: Connection,
  kind: CommitmentKind<C>,
  values: Partial<C> | undefined,
): Commitments<C> {
  connection.checkVersion(kind);
  const { protocol, commitment, codec } = kind;
  const query = { source: "commitments", protocol, commitment, with: narrowed(commitment, codec, values) };
  return new Commitments(connection, (found) => readOwed(kind, found), query);
}
