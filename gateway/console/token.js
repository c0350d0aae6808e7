// The token, which this tab keeps until it is closed. It is no cookie, since those reach every port of a host.

// Several gateways may be mounted in one server.
const NAME = `enact token ${import.meta.url}`;

/** @type {() => string | null} */
export const token = () => sessionStorage.getItem(NAME);

/** @type {(text: string | null) => void} */
export function setToken(text) {
  if (text) sessionStorage.setItem(NAME, text.trim());
  else sessionStorage.removeItem(NAME);
}

/** Takes the token out of an address that ends with `#token=…`, and out of the tab's history. */
export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return;
  // A `+` here is part of the token, and no space.
  setToken(new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token"));
  history.replaceState(null, "", "#/");
}
