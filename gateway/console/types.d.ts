// The gateway's answers, as `/openapi.json` describes them, and what the screens share.

/** A number whose spelling JavaScript would change, such as an integer of 64 bits. */
interface RawJson {
  rawJSON: string;
}

interface JSON {
  rawJSON(text: string): RawJson;
  isRawJSON(value: unknown): value is RawJson;
}

type Json = null | boolean | number | string | RawJson | Json[] | { [name: string]: Json };
type Values = Record<string, Json>;

interface About {
  agent: string;
  version: string;
  hosts_agent: boolean;
  has_store: boolean;
  read_only: boolean;
}

interface Named {
  name: string;
  comment: string | null;
}

type Shape =
  | { kind: "string" | "int" | "float" | "bool" | "decimal" | "uuid" | "timestamp" | "bytes" | "json" }
  | { kind: "member"; name: string }
  | { kind: "list"; item: Shape }
  | (Named & { kind: "enum"; variants: Named[] })
  | (Named & { kind: "record"; fields: (Named & { shape: Shape; optional: boolean })[] });

interface Parameter extends Named {
  shape: Shape;
  default: string | null;
  can_be_fresh: boolean;
}

interface Party {
  role: string;
  parameter: string | null;
}

interface Message extends Named {
  sender: Party;
  recipients: Party[];
  ins: string[];
  outs: string[];
  nils: string[];
  keys: string[];
  may_send: boolean;
}

interface Protocol extends Named {
  roles: { name: string; many: boolean }[];
  parameters: Parameter[];
  messages: Message[];
  commitments: string[];
}

interface System {
  name: string;
  protocol: string;
  roles: Record<string, string | string[]>;
}

interface Form {
  system: string;
  message: string;
  bindings: Values;
}

interface Waiting {
  agent: string;
  protocol: string;
  message: string;
  count: number;
  since: string;
}

interface Backlog {
  peer: string;
  undelivered: number;
  parked: number;
}

/** What names an enactment. */
interface Place {
  protocol: string;
  role: string;
  system: string;
  keys: Values;
}

interface Parked extends Omit<Place, "system"> {
  id: Json;
  what: string;
  error: string;
  system: string | null;
  message: string | null;
}

interface ParkedPage {
  parked: Parked[];
  next: Json;
  count: number;
}

interface Commitment extends Place {
  commitment: string;
  debtor: string;
  creditor: string;
  state: "created" | "detached" | "discharged" | "expired" | "violated";
  due: string | null;
  since: string;
  awaits: string | null;
  enactment: Values;
}

/** The length of a list, and its first few. */
interface Counted<T> {
  count: number;
  first: T[];
}

interface Moves extends Counted<{ agent: string | null; keys: Values }> {
  message: string;
  role: string;
}

interface Summary extends Place {
  complete: boolean;
  abandoned: string | null;
  set_aside: string | null;
  waiting_on: Counted<string>;
  moves: Moves[];
  lines: number;
  first: { message: string; time: string };
  last: { message: string; time: string };
  undelivered: number;
  refused: number;
}

interface Line {
  line: number;
  sent: boolean;
  message: string;
  bindings: Values;
  time: string;
  delivery?: { to: string; state: "undelivered" | "refused"; reason?: string }[];
}

interface Enactment extends Summary {
  parties: Record<string, string>;
  matching: number;
  messages: Line[];
  unaccepted: Counted<Line>;
  waits_for: Counted<{ parameter: string; keys: Values; from: { message: string; sender: string }[] }>;
  forms: Record<string, number>;
  commitments: Counted<Commitment>;
}

/** The description of an element. */
interface View {
  selector: string;
  props: Record<string, unknown>;
  children: Child[];
}

type Child = View | string | number | null | undefined | false | Child[];

/** What a screen is given. */
interface App {
  about: About;
  protocols: Protocol[];
  /** That of the screen's URL. */
  query: URLSearchParams;
  /** Draws the page again from what it has. */
  render(): void;
  /** Asks the gateway again. */
  refresh(): void;
  notify(text: string, tone?: "good" | "bad"): void;
}

/** A screen, which shows data of the type `T`. */
interface Page<T> {
  title: string;
  /** What is shown even if there is no data. */
  head?(app: App): Child;
  load(app: App, signal: AbortSignal): Promise<T>;
  view(app: App, data: T): Child;
}
