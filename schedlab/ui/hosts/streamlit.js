// Streamlit's side of the app. Streamlit calls the default export whenever the component's data changes.

/** @typedef {typeof import("../web/main.js")} App */
/** @typedef {{parentElement: HTMLElement, data: {script: string, view: View},
 *   setStateValue(name: string, value: unknown): void}} Component */

/** Each page has a component of its own, and may get another copy of this module.
 * @type {{schedlabComponent?: Component}} */
const shared = /** @type {any} */ (window);

function isAway() {
  return !!document.querySelector('[data-test-connection-state]:not([data-test-connection-state="CONNECTED"])');
}

/** @type {Host} */
const host = {
  post: (letter) => isAway() || shared.schedlabComponent?.setStateValue("letter", letter),
  losesLetters: true,
  isBusy: () => isAway() || !document.querySelector('[data-test-script-state="notRunning"]'),
  store: "schedlab",
  hrefOf: (page) => (page === "design" ? "./" : `./${page}`),
  scroller: () => document.querySelector('[data-testid="stMain"]'),
  showAddress({ kept }) {
    if (!kept) return;
    const address = new URL(location.href);
    address.search = new URLSearchParams(kept.query).toString();
    if (address.href !== location.href) history.replaceState(history.state, "", address);
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing on plain http.
    document.cookie = "schedlab_kept=1; path=/; max-age=31536000; samesite=strict";
  },
};

/** @param {App} app */
function start(app) {
  app.start(host);
  // A server that has restarted runs nothing until it is spoken to.
  const connection = { subtree: true, attributeFilter: ["data-test-connection-state"] };
  new MutationObserver(() => isAway() || app.send("nothing")).observe(document.body, connection);
  // Before it changes the page, Streamlit clears the query in an entry of its own. Back would stop there too.
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const isSamePage = new URL(address ?? "", location.href).pathname === location.pathname;
    if (isSamePage) history.replaceState(state, title, address);
    else push(state, title, address);
  };
}

/** @param {Component} component */
export default async function (component) {
  /** @type {App} */
  const app = await import(new URL(component.data.script, document.baseURI).href);
  const before = shared.schedlabComponent;
  shared.schedlabComponent = component;
  if (!before) start(app);
  app.show(component.parentElement, component.data.view);
  // A letter to the last page's component is lost with it.
  if (before?.parentElement !== component.parentElement) app.flush();
}
