// Asks before something that cannot be undone. The dialog is outside the screen, so no update touches it.

import { Failure } from "./api.js";
import { h, patch } from "./dom.js";
import { prose } from "./values.js";
import { notice } from "./widgets.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Child} text
 * @property {string} verb The label of the button that does it.
 * @property {string} [field] The label of a text that must be given.
 * @property {(text: string) => Promise<void>} act If it fails, the dialog stays and says why.
 */

const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
addEventListener("hashchange", () => dialog.close());

/** @type {(app: App, question: Question) => void} */
export function ask(app, { title, text, verb, field, act }) {
  let isBusy = false;
  let error = "";
  /** @type {(event: SubmitEvent) => Promise<void>} */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (isBusy) return;
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    [isBusy, error] = [true, ""];
    draw();
    try {
      await act(String(new FormData(form).get("answer") ?? ""));
    } catch (failure) {
      error = Failure.of(failure).message;
    }
    isBusy = false;
    // It may have been closed meanwhile, and opened for another question.
    const isShown = dialog.open && form.isConnected;
    if (isShown && error) draw();
    else if (isShown) dialog.close();
    else if (error) app.notify(error, "bad");
    app.refresh();
  };
  const draw = () => {
    const input = h("input", { name: "answer", required: true, autocomplete: "off" });
    const buttons = [
      h("button", { type: "button", onclick: () => dialog.close() }, isBusy ? "Close" : "Cancel"),
      h("button.danger", { type: "submit", "aria-disabled": String(isBusy) }, isBusy ? "Working…" : verb),
    ];
    const parts = [
      h("h2", { id: "question" }, title),
      h("div.explanation", {}, text),
      field && h("label", {}, h("span", {}, field), input),
      h("div", { role: "alert" }, error && notice("bad", prose(error))),
      h("div.actions", {}, buttons),
    ];
    patch(dialog, h("form", { onsubmit }, parts));
  };
  patch(dialog, []);
  draw();
  dialog.showModal();
}
