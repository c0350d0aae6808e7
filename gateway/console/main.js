// Shows the screen that the address names, and keeps it up to date.

import { Failure, get } from "./api.js";
import { h, patch } from "./dom.js";
import { current } from "./route.js";
import { commitments } from "./screens/commitments.js";
import { enactment } from "./screens/enactment.js";
import { enactments } from "./screens/enactments.js";
import { overview } from "./screens/overview.js";
import { parked } from "./screens/parked.js";
import { play } from "./screens/play.js";
import { failed, loading, noStore, oldBrowser, signIn, stale, topBar, unknownScreen } from "./shell.js";
import { takeTokenFromAddress } from "./token.js";
import { prose } from "./values.js";

/** @type {Map<string, Page<unknown>>} */
const SCREENS = new Map(Object.entries({ "": overview, enactments, enactment, commitments, parked, play }));
// In milliseconds. A slow screen rests longer, even if it fails, so that an open tab takes about a tenth of the agent's time at most.
const REST = { least: 2_000, most: 60_000, factor: 10 };
const PROTOCOLS_LAST = 20_000;
const TOAST_LASTS = 8_000;

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
let route = current();
/** @type {{about: About, protocols: Protocol[], time: number} | undefined} */
let agent;
/** @type {{data: unknown, time: string, address: string} | undefined} */
let shown;
/** @type {Failure | undefined} */
let failure;
/** @type {{text: string, tone: string} | undefined} */
let toast;
let reading = new AbortController();
let timer = 0;

/** @type {(known: {about: About, protocols: Protocol[]}) => App} */
function appOf({ about, protocols }) {
  return { about, protocols, query: route.query, render: () => render(), refresh, notify };
}

/** @type {App["notify"]} */
function notify(text, tone = "good") {
  const mine = { text, tone };
  toast = mine;
  if (tone === "good") setTimeout(() => toast === mine && dismiss(), TOAST_LASTS);
  render();
}

function dismiss() {
  toast = undefined;
  render();
}

/** @type {(app: App | undefined, screen: Page<unknown> | undefined) => Child} */
function content(app, screen) {
  if (failure?.status === 401) return signIn(refresh);
  if (!screen) return unknownScreen();
  if (app && !app.about.has_store && screen !== play) return noStore();
  const body = app && shown ? viewOf(app, screen, shown.data) : failure ? failed(failure, refresh) : loading();
  const isBusy = !failure && shown?.address !== location.hash;
  return [
    shown && failure && stale(failure, shown.time),
    app && screen.head?.(app),
    h("div.body", { "aria-busy": String(isBusy) }, body),
  ];
}

/** @type {(app: App, screen: Page<unknown>, data: unknown) => Child} */
function viewOf(app, screen, data) {
  try {
    return screen.view(app, data);
  } catch (error) {
    // The gateway may have been upgraded under an open tab.
    reportError(error);
    return failed(new Failure(0, `The page cannot draw this answer, so try reloading it. ${error}`), refresh);
  }
}

function render(dropsTyping = false) {
  const app = agent && failure?.status !== 401 ? appOf(agent) : undefined;
  const screen = SCREENS.get(route.screen);
  const close = h("button.quiet", { type: "button", onclick: dismiss }, "Dismiss");
  const parts = [
    topBar(app, route.screen, failure),
    h("main", { key: route.screen, tabindex: -1 }, content(app, screen)),
    h(
      "div.toasts",
      { role: "status" },
      toast && h("div.notice", { "data-tone": toast.tone }, prose(toast.text), close),
    ),
  ];
  patch(root, parts, dropsTyping);
  document.title = [screen?.title, app?.about.agent, "enact"].filter(Boolean).join(" · ");
}

/** @type {(signal: AbortSignal) => Promise<NonNullable<typeof agent>>} */
async function readAgent(signal) {
  if (agent && !failure && Date.now() - agent.time < PROTOCOLS_LAST) return agent;
  /** @type {[About, {protocols: Protocol[]}]} */
  const [about, { protocols }] = await Promise.all([get("about", {}, signal), get("console/protocols", {}, signal)]);
  return { about, protocols, time: Date.now() };
}

async function refresh() {
  clearTimeout(timer);
  reading.abort();
  reading = new AbortController();
  const [{ signal }, address, began] = [reading, location.hash, performance.now()];
  const isNewView = shown?.address !== address;
  try {
    agent = await readAgent(signal);
    const data = await SCREENS.get(route.screen)?.load(appOf(agent), signal);
    signal.throwIfAborted();
    [shown, failure] = [{ data, time: new Date().toISOString(), address }, undefined];
  } catch (error) {
    if (signal.aborted) return;
    failure = Failure.of(error);
    if (isNewView || !failure.isPassing) shown = undefined;
  }
  const rest = Math.min(REST.most, Math.max(REST.least, REST.factor * (performance.now() - began)));
  if (failure?.status !== 401) timer = setTimeout(() => document.hidden || refresh(), rest);
  render();
  if (isNewView && shown) restoreScroll();
}

// The browser would restore it before the data has come.
function restoreScroll() {
  if (history.state) scrollTo(0, history.state.scroll);
  else if (route.query.has("after")) scrollTo(0, 0);
  else if (route.query.has("skip")) document.querySelector(".sequence")?.closest(".panel")?.scrollIntoView();
}

function keepScroll() {
  let pending = 0;
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => {
    const [address, scroll] = [location.hash, scrollY];
    clearTimeout(pending);
    if (shown?.address !== address) return;
    pending = setTimeout(() => address === location.hash && history.replaceState({ scroll }, ""), 100);
  });
}

function navigate() {
  takeTokenFromAddress();
  const before = route;
  route = current();
  const isElsewhere = route.screen !== before.screen || route.query.get("keys") !== before.query.get("keys");
  if (isElsewhere) shown = undefined;
  if (failure?.status !== 401) failure = undefined;
  render(true);
  if (isElsewhere) document.querySelector("main")?.focus({ preventScroll: true });
  refresh();
}

/** `/` goes to the screen's search. @type {(event: KeyboardEvent) => void} */
function shortcut(event) {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  /** @type {HTMLElement | null} */ (document.querySelector("input[type=search]"))?.focus();
}

if (typeof JSON.rawJSON === "function") {
  addEventListener("hashchange", navigate);
  addEventListener("keydown", shortcut);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  keepScroll();
  navigate();
} else {
  patch(root, oldBrowser());
}
