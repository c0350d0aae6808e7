import type { Connection } from "../connection.js";
import { Draft } from "../draft.js";
import { EnactError, Refusal as Rejected } from "../errors.js";
import { type Duration, milliseconds } from "../time.js";
import type { Wire, WireObject } from "../wire.js";
import { type Expr, Message, read, write } from "./expressions.js";

/** A peer has answered with `error`, or there is no way to it. In a handler, throw it to answer so. */
export class Refusal extends EnactError {}

/** A peer has understood, but has no answer. In a handler, throw it to answer with `sorry`. */
export class Sorry extends Refusal {}

/** The messages that a handler is for. What is left out fits any. */
export type Topic = { readonly performative?: string; readonly language?: string; readonly ontology?: string };

/** Runs a handler for a request, and gives its answers. */
export type Responder = (request: Wire) => Promise<Wire[]>;

/** A message for a handler. Its answers are sent when the handler returns. */
export class Request {
  readonly #answers: Draft<Wire>;

  constructor(
    readonly message: Message,
    answers: Draft<Wire>,
  ) {
    this.#answers = answers;
  }

  /** The message's `:content`. If it has none, the sender is answered with an `error`. */
  get content(): Expr {
    const { content, performative } = this.message;
    if (content === undefined) throw new Refusal(`\`${performative}\` needs \`:content\``);
    return content;
  }

  /** Answers with a `reply` that has this content. */
  reply(content: Expr): void {
    this.answer(new Message("reply", { content }));
  }

  /** Sends any message back the way this one came, with `:receiver` and `:in-reply-to` filled in. */
  answer(answer: Message | string): void {
    this.#answers.add(write(answer));
  }
}

/** An agent's means to send, ask and answer KQML. A message may also be given as KQML's text. */
export class Router {
  readonly #connection: () => Connection;
  readonly #declare: (topic: Topic, responder: Responder) => void;

  /** @internal */
  constructor(connection: () => Connection, declare: (topic: Topic, responder: Responder) => void) {
    this.#connection = connection;
    this.#declare = declare;
  }

  /** Declares a handler for a performative, or a topic. Of those that fit a message, the most specific one runs. */
  on(topic: string | Topic, handler: (request: Request) => unknown): this {
    this.#declare(typeof topic === "string" ? { performative: topic } : topic, async (message) => {
      const answers = new Draft<Wire>();
      const request = new Request(read(message) as Message, answers);
      try {
        await handler(request);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        request.answer(new Message(error instanceof Sorry ? "sorry" : "error", { comment: error.message }));
      }
      return answers.close();
    });
    return this;
  }

  /** Sends a message to the peer that its `:receiver` names, or else to the facilitator. */
  async send(message: Message | string): Promise<void> {
    await this.#request("send", { message: write(message) }, 30);
  }

  /** Sends a `tell`. */
  tell(receiver: string, content: Expr, parameters: Message["parameters"] = {}): Promise<void> {
    return this.send(new Message("tell", { ...parameters, receiver, content }));
  }

  /**
   * Sends a message under a fresh `:reply-with`, and returns the first answer.
   *
   * It throws `Sorry` or `Refusal` if that is a `sorry` or an `error`, and a `TimeoutError` if none comes.
   */
  async ask(message: Message | string, { timeout = { seconds: 30 } }: { timeout?: Duration } = {}): Promise<Message> {
    const wait = milliseconds(timeout) / 1000;
    const { answer } = await this.#request("ask", { message: write(message), wait }, wait);
    if (!answer) throw new DOMException(`no answer came within ${wait} seconds`, "TimeoutError");
    const found = read(answer) as Message;
    const comment = String(found.parameters.comment ?? found.performative);
    if (found.performative === "sorry") throw new Sorry(comment);
    if (found.performative === "error") throw new Refusal(comment);
    return found;
  }

  async #request(operation: string, body: WireObject, wait: number): Promise<WireObject> {
    try {
      return await this.#connection().request(`POST /v1/kqml/${operation}`, body, { pool: "waits", wait, once: true });
    } catch (error) {
      throw error instanceof Rejected ? new Refusal(error.message) : error;
    }
  }
}
