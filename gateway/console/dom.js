// Describes elements, and changes the page to match. An element that stays keeps its focus, scroll and typing.
// Text only ever becomes a text node or an attribute's value.

/** @type {WeakMap<Node, {identity: string, props: View["props"]}>} */
const drawn = new WeakMap();

/**
 * @param {string} selector A tag with its classes, as in `p.hint`.
 * @param {View["props"]} [props] Attributes, handlers such as `onclick`, and a `key` that tells it from its siblings.
 * @param {...Child} children
 * @returns {View}
 */
export function h(selector, props = {}, ...children) {
  return { selector, props, children };
}

/**
 * @param {Element} parent
 * @param {Child} children
 * @param {boolean} [dropsTyping] Whether each field is given its `value` even if that has not changed.
 */
export function patch(parent, children, dropsTyping = false) {
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.identity, node]));
  /** @type {Map<string, number>} */
  const counts = new Map();
  const nodes = flatten(children).map((view) => {
    const kind = typeof view === "string" ? "" : `${view.selector} ${view.props.key ?? ""}`;
    const count = counts.get(kind) ?? 0;
    counts.set(kind, count + 1);
    const identity = `${count} ${kind}`;
    const node = old.get(identity) ?? create(parent, view);
    old.delete(identity);
    if (typeof view !== "string") update(/** @type {Element} */ (node), view, dropsTyping);
    else if (node.nodeValue !== view) node.nodeValue = view;
    drawn.set(node, { identity, props: typeof view === "string" ? {} : view.props });
    return node;
  });
  // What has gone is removed first, since moving an element would take its focus.
  for (const node of old.values()) parent.removeChild(node);
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @type {(child: Child) => (View | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (typeof child === "number") return [String(child)];
  return child ? [child] : [];
}

/** @type {(parent: Element, view: View | string) => ChildNode} */
function create(parent, view) {
  if (typeof view === "string") return document.createTextNode(view);
  const [tag = "", ...classes] = view.selector.split(".");
  const element = document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
  if (classes.length) element.classList.add(...classes);
  return element;
}

/** @type {(element: Element, view: View, dropsTyping: boolean) => void} */
function update(element, { props, children }, dropsTyping) {
  const before = drawn.get(element)?.props ?? {};
  // A `select` needs its options before its value.
  patch(element, children, dropsTyping);
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (name === "value" || name === "checked") {
      const isDue = dropsTyping || value !== before[name];
      if (isDue && Reflect.get(element, name) !== value) Reflect.set(element, name, value);
    } else if (name === "key" || value === before[name]) continue;
    else if (name.startsWith("on")) Reflect.set(element, name, value);
    else if (value === undefined || value === null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
}
