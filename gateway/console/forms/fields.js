// The fields for a value of each type.

import { h } from "../dom.js";
import { prose, visible } from "../values.js";
import { entryOf, partsOf, randomUuid } from "./draft.js";

/** @import { Draft, Slot } from "./draft.js" */
/** @typedef {{app: App, draft: Draft, system: System | undefined}} Context */

// With more members than this, a name is typed, and the first that fit it are suggested.
const MOST_CHOICES = 50;

/** @type {Partial<Record<Shape["kind"], string>>} */
const EXAMPLES = {
  decimal: "Such as 12.50",
  timestamp: "Such as 2030-01-31T09:00:00Z",
  bytes: "Base64",
  json: "JSON, or plain text",
};

/** @type {(shape: Shape) => string} */
function typeName(shape) {
  if (shape.kind === "list") return `list of ${typeName(shape.item)}`;
  return "name" in shape ? shape.name : shape.kind === "json" ? "any value" : shape.kind;
}

/** @type {(context: Context, slot: Slot, onRemove?: () => void) => View} */
export function field(context, slot, onRemove) {
  const { shape, entry, path } = slot;
  const id = `field-${entry.id}`;
  const error = context.draft.errors.get(path);
  const variant = shape.kind === "enum" ? shape.variants.find((it) => it.name === entry.text) : undefined;
  const comment = [slot.comment ?? ("comment" in shape && !onRemove && shape.comment), variant?.comment]
    .filter(Boolean)
    .join(" ");
  const title = [
    h("span.name", {}, slot.name),
    " ",
    h("span.type", {}, typeName(shape), slot.ifBlank && `, ${slot.ifBlank}`),
  ];
  const notes = h(
    "div",
    { id: `${id}-notes` },
    error && h("div.error", { role: "alert" }, prose(error)),
    comment && h("p.hint", {}, comment),
  );
  const remove = onRemove && action(context, "Remove", `Remove ${path}`, onRemove);
  const aria = { id, "aria-describedby": `${id}-notes`, "aria-invalid": error && "true" };
  if (shape.kind === "list" || shape.kind === "record" || shape.kind === "bool") {
    const inside = shape.kind === "bool" ? choices(context, slot) : parts(context, slot);
    return h(
      "fieldset.field",
      { key: id, tabindex: -1, "data-kind": shape.kind, ...aria },
      h("legend", {}, title, remove),
      notes,
      inside,
    );
  }
  const input = control(context, slot, { name: path, value: entry.text, oninput: typing(context, slot), ...aria });
  return h(
    "div.field",
    { key: id },
    h("label", { for: id }, title),
    h("div.control", {}, input, filler(context, slot), remove),
    notes,
  );
}

/** @type {(context: Context, slot: Slot) => (event: Event) => void} */
function typing({ app, draft }, { entry, path }) {
  return (event) => {
    entry.text = /** @type {HTMLInputElement} */ (event.target).value;
    draft.touch();
    draft.errors.delete(path);
    app.render();
  };
}

/** A button that edits the draft. @type {(context: Context, text: string, label: string, edit: () => void) => View} */
function action({ app, draft }, text, label, edit) {
  /** @type {(event: Event) => void} */
  const onclick = (event) => {
    const button = /** @type {HTMLElement} */ (event.currentTarget);
    const outer = button.closest(".field")?.parentElement?.closest("fieldset");
    edit();
    draft.touch();
    // The paths of a list's items may have changed.
    draft.errors.clear();
    app.render();
    if (!button.isConnected) outer?.focus();
  };
  return h("button.quiet", { type: "button", "aria-label": label, onclick }, text);
}

/** @type {(context: Context, slot: Slot, props: View["props"]) => Child} */
function control({ system }, { shape, entry }, props) {
  if (shape.kind === "enum" || shape.kind === "member") {
    const names =
      shape.kind === "enum" ? shape.variants.map((it) => it.name) : [system?.roles[shape.name] ?? []].flat();
    if (shape.kind === "member" && names.length > MOST_CHOICES) return memberSearch(names, entry.text, props);
    const options = [...new Set(["", ...names, entry.text])];
    const none = names.length ? "Choose…" : `No ${shape.name} is known`;
    return h(
      "select",
      props,
      options.map((value) => h("option", { key: value, value }, visible(value) || none)),
    );
  }
  const common = {
    ...props,
    placeholder: EXAMPLES[shape.kind],
    autocomplete: "off",
    spellcheck: String(shape.kind === "string"),
  };
  if (shape.kind === "json" || shape.kind === "bytes") return h("textarea", { ...common, rows: 1 });
  // A field of the type `number` would round a long one.
  return h("input", { ...common, type: "text" });
}

/** @type {(names: string[], typed: string, props: View["props"]) => Child} */
function memberSearch(names, typed, props) {
  const list = `${props.id}-members`;
  const fitting = names.filter((it) => it.includes(typed)).slice(0, MOST_CHOICES);
  const options = fitting.map((value) => h("option", { key: value, value }));
  return [h("input", { ...props, type: "text", list, autocomplete: "off" }), h("datalist", { id: list }, options)];
}

/** @type {(context: Context, slot: Slot) => Child} */
function filler(context, { shape, entry, path }) {
  /** @type {(make: () => string) => () => void} */
  const fill = (make) => () => {
    entry.text = make();
  };
  if (shape.kind === "uuid") return action(context, "New", `A new UUID for ${path}`, fill(randomUuid));
  return (
    shape.kind === "timestamp" &&
    action(
      context,
      "Now",
      `Now for ${path}`,
      fill(() => new Date().toISOString()),
    )
  );
}

/** Neither is chosen at first, so that nothing is approved by an oversight. @type {(context: Context, slot: Slot) => View} */
function choices(context, slot) {
  const radios = ["true", "false", ...(slot.ifBlank === "optional" ? [""] : [])].map((value) => {
    const props = {
      type: "radio",
      name: slot.path,
      value,
      checked: slot.entry.text === value,
      onchange: typing(context, slot),
    };
    return h("label", {}, h("input", props), value || "leave out");
  });
  return h("div.choices", {}, radios);
}

/** @type {(context: Context, slot: Slot) => Child} */
function parts(context, slot) {
  const { shape, entry, path } = slot;
  const toggle = action(
    context,
    entry.isPresent ? "Leave out" : "Include",
    `${entry.isPresent ? "Leave out" : "Include"} ${path}`,
    () => {
      entry.isPresent = !entry.isPresent;
    },
  );
  const inner = entry.isPresent ? partsOf(slot) : [];
  const isList = shape.kind === "list";
  const add =
    isList &&
    entry.isPresent &&
    action(context, "Add an item", `Add an item to ${path}`, () => entry.parts.push(entryOf(shape.item)));
  return [
    inner.map((it, at) => field(context, it, isList ? () => entry.parts.splice(at, 1) : undefined)),
    h("div.actions", {}, slot.ifBlank === "optional" && toggle, add),
  ];
}
