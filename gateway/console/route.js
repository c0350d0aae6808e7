// The address of each view. It is in the fragment, so it works under any prefix, and a page's load logs no key.

/** @typedef {Record<string, string | number | boolean | null | undefined | string[]>} Query */

/** @type {() => {screen: string, query: URLSearchParams}} */
export function current() {
  const [, screen = "", query = ""] = location.hash.match(/^#\/?([^?]*)\??(.*)$/s) ?? [];
  return { screen, query: new URLSearchParams(query) };
}

/** `?a=1`, without what is empty. @type {(query: Query) => string} */
export function search(query) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value].flat().flatMap((it) => (it ? [[name, String(it)]] : [])),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/** @type {(screen: string, query?: Query) => string} */
export function href(screen, query = {}) {
  return `#/${screen}${search(query)}`;
}

/** This view, with some changes. @type {(changes: Query) => string} */
export function hrefWith(changes) {
  const { screen, query } = current();
  return href(screen, { ...Object.fromEntries([...query.keys()].map((it) => [it, query.getAll(it)])), ...changes });
}

/** @type {(place: Place) => string} */
export function enactmentHref({ protocol, role, system, keys }) {
  return href("enactment", { protocol, role, system, keys: JSON.stringify(keys) });
}

/** Those of a query's values that have these names. @type {(query: URLSearchParams, ...names: string[]) => Query} */
export function pick(query, ...names) {
  return Object.fromEntries(names.map((name) => [name, query.getAll(name)]));
}
