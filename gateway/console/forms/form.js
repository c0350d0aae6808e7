// One form, and its sending.

import { Failure, post } from "../api.js";
import { h } from "../dom.js";
import { plain } from "../json.js";
import { inOrder, keysText, name, pairs, prose } from "../values.js";
import { notice } from "../widgets.js";
import { randomUuid } from "./draft.js";
import { field } from "./fields.js";

/** @import { Draft } from "./draft.js" */

/** @type {(app: App, draft: Draft, system: System | undefined, isEnabled: boolean) => View} */
export function formView(app, draft, system, isEnabled) {
  const { form, message } = draft;
  /** @type {(event: SubmitEvent) => Promise<void>} */
  const onsubmit = async (event) => {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    if (draft.isSending) return;
    await send(app, draft);
    app.render();
    /** @type {HTMLElement | null} */ (element.querySelector("[aria-invalid]"))?.focus();
  };
  const clear = () => {
    draft.clear();
    app.render();
    app.refresh();
  };
  const recipients = message.recipients.map(({ role, parameter }, at) => {
    const agent = parameter === null ? system?.roles[role] : form.bindings[parameter];
    return [at > 0 && ", ", agent === undefined ? `a ${role}` : name(plain(agent))];
  });
  const given = inOrder(form.bindings, message);
  const error = draft.errors.get("");
  const isGone = !isEnabled && draft.isTouched && !draft.isSending;
  const buttons = [
    h(
      "button.primary",
      { type: "submit", "aria-disabled": String(draft.isSending) },
      draft.isSending ? "Sending…" : `Send ${message.name}`,
    ),
    draft.isTouched && !draft.isSending && h("button.quiet", { type: "button", onclick: clear }, "Clear"),
  ];
  return h(
    "form.panel",
    {
      key: JSON.stringify(form),
      "aria-label": `${message.name} ${keysText(keysIn(message, form.bindings))}`,
      onsubmit,
    },
    h(
      "div.given",
      {},
      h("h2", {}, message.name, h("span.faint", {}, " to ", recipients, " in ", name(form.system))),
      given.length > 0 && pairs(given),
      message.comment && h("p.hint", {}, message.comment),
    ),
    h(
      "fieldset.fields",
      { disabled: app.about.read_only },
      draft.slots.map((slot) => field({ app, draft, system }, slot)),
      isGone &&
        notice("warn", "This form is no longer listed, so it may have been used or ruled out. Your typing is kept."),
      h("div", { role: "alert" }, error && notice("bad", prose(error))),
      h("div.actions", {}, buttons),
    ),
  );
}

/** @type {(message: Message, bindings: Values) => Values} */
function keysIn(message, bindings) {
  return Object.fromEntries(Object.entries(bindings).filter(([key]) => message.keys.includes(key)));
}

/** @type {(app: App, draft: Draft) => Promise<void>} */
async function send(app, draft) {
  const messages = [{ ...draft.form, bindings: draft.read() }];
  if (draft.errors.size) return;
  const body = JSON.stringify(messages);
  if (draft.attempt?.body !== body) draft.attempt = { body, key: randomUuid() };
  [draft.isSending, draft.isTouched] = [true, true];
  const { edits } = draft;
  app.render();
  try {
    /** @type {{result: string, messages: Form[]}} */
    const answer = await post(
      "send",
      { messages },
      app.about.has_store ? { "Idempotency-Key": draft.attempt.key } : {},
    );
    const what = `${draft.message.name} for ${keysText(keysIn(draft.message, answer.messages[0]?.bindings ?? {}))}`;
    // What has been typed meanwhile is the start of another message.
    if (draft.edits === edits) draft.clear();
    else draft.attempt = undefined;
    app.notify(answer.result === "duplicate" ? `${what} had been sent already.` : `Sent ${what}.`);
  } catch (error) {
    const { status, isPassing, message } = Failure.of(error);
    const advice = app.about.has_store ? "Send it again: it cannot go twice." : "Check before you send it again.";
    if (isPassing) draft.errors.set("", status === 429 ? message : `${message} It may have been sent. ${advice}`);
    else draft.refuse(message);
    // A rejection is kept under its key, and would be the answer even once the message is allowed.
    if (status === 409) draft.attempt = undefined;
  }
  draft.isSending = false;
  app.refresh();
}
