// What is round every screen, and what stands in for one that is loading, has failed or needs a token.

import { h } from "./dom.js";
import { href } from "./route.js";
import { relative } from "./time.js";
import { setToken, token } from "./token.js";
import { name, prose } from "./values.js";
import { badge, empty, link, notice } from "./widgets.js";

/** @import { Failure } from "./api.js" */

const ICON = new URL("icon.svg", import.meta.url).href;

/** @type {(app: App | undefined, screen: string, failure: Failure | undefined) => View} */
export function topBar(app, screen, failure) {
  const tabs = [
    ["", "Overview"],
    ["enactments", "Enactments"],
    ...(app?.protocols.some((it) => it.commitments.length) ? [["commitments", "Commitments"]] : []),
    ["parked", "Parked"],
    ["play", "Play"],
  ];
  const here = screen === "enactment" ? "enactments" : screen;
  const links = tabs.map(([to = "", label]) =>
    h("a", { key: to, href: href(to), "aria-current": to === here && "page" }, label),
  );
  const signOut = () => {
    setToken(null);
    location.reload();
  };
  const status = app && [
    app.about.read_only && badge("plain", "Read-only"),
    failure?.isPassing ? badge("bad", "Not updating") : h("span.live", { title: "It updates by itself" }, "Live"),
    token() && h("button.quiet", { type: "button", onclick: signOut }, "Sign out"),
  ];
  return h(
    "header.top",
    {},
    h("button.skip", { type: "button", onclick: () => document.querySelector("main")?.focus() }, "Skip to content"),
    h("div.brand", {}, h("img", { src: ICON, alt: "" }), "enact", app && h("strong", {}, name(app.about.agent))),
    app && h("nav", { "aria-label": "Screens" }, links),
    h("div.status", {}, status),
  );
}

/** @type {() => View} */
export const loading = () =>
  h("div.loading", { role: "status" }, "Loading… A search of a large store can take a while.");

/** @type {(failure: Failure, retry: () => void) => View} */
export function failed(failure, retry) {
  const again = h("button", { type: "button", onclick: retry }, "Try again now");
  /** @type {Child} */
  let advice = ["Change the search, or go to the ", link(href(""), "overview"), "."];
  if (failure.isPassing)
    advice = ["Check that the gateway is running, and see its log. This page keeps trying. ", again];
  else if (failure.status === 403) advice = "Open it by an address that it listens on, or add this one with --host.";
  const reason = h("p.reason", {}, prose(failure.message));
  return h(
    "div.panel",
    { role: "alert" },
    h("div.empty", {}, h("strong", {}, "This cannot be shown"), reason, h("p", {}, advice)),
  );
}

/** @type {(failure: Failure, loaded: string) => View} */
export function stale(failure, loaded) {
  const advice = [" What is below was read ", relative(loaded), ". This page keeps trying."];
  return notice("bad", h("strong", {}, prose(failure.message)), advice);
}

/** @type {() => View} */
export const unknownScreen = () => empty("There is no such screen", "Go to the ", link(href(""), "overview"), ".");

/** @type {() => View} */
export function noStore() {
  const advice = [
    "Give it one, if only a ",
    h("code", {}, "MemoryStore"),
    ". ",
    link(href("play"), "Play"),
    " works without.",
  ];
  return h("div.panel", {}, empty("This agent has no store, so it has no history to show", advice));
}

/** @type {() => View} */
export function oldBrowser() {
  return empty("This browser would round large numbers", "Use Chrome 123, Firefox 135, Safari 18.4 or a later one.");
}

/** @type {(retry: () => void) => View} */
export function signIn(retry) {
  /** @type {(event: SubmitEvent) => void} */
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(String(new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)).get("token")));
    retry();
  };
  const input = h("input", {
    name: "token",
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  return h(
    "form.panel.sign-in",
    { onsubmit },
    h("h1", {}, "Sign in"),
    h("p", {}, "Give the token that the gateway has in ", h("code", {}, "ENACT_TOKEN"), ", or your party's own."),
    h("label", {}, h("span", {}, "Token"), input),
    h("div", { role: "alert" }, token() && notice("bad", "The gateway does not know that token.")),
    h("button.primary", { type: "submit" }, "Sign in"),
    h("p.hint", {}, "This tab keeps it until you close it or sign out."),
  );
}
