// The site's side of the app. It shows the view that the page came with, until the worker's Python is ready.

import * as app from "../../web/main.js";

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const root = new URL("../../../", import.meta.url);
/** @type {View} */
const first = JSON.parse(document.getElementById("first-view")?.textContent ?? "");

/** The worker gets one letter at a time. A newer one holds all that an older one did. @type {object | null} */
let waiting = null;
let isBusy = true;

/** @param {string} page */
function addressOf(page) {
  return new URL(page === "design" ? "./" : `${page}/`, root);
}

function pageOfAddress() {
  return location.pathname.slice(root.pathname.length).replace("index.html", "").replace(/\/$/, "") || "design";
}

function postWaiting() {
  if (isBusy || !waiting) return;
  worker.postMessage({ letter: JSON.stringify(waiting) });
  [waiting, isBusy] = [null, true];
}

/** @param {string} reason */
function failed(reason) {
  console.error(reason);
  let why = "It needs a browser of mid-2024 or later, and all of the site's files.";
  if (/call stack|recursion/.test(reason)) why = "What it read is nested too deeply for a browser.";
  app.showStatus(`schedlab has stopped. ${why} Reload the page, and your work comes back.`);
}

/** The message that Back sent. A view from before it must not move the address again. */
let wentBack = 0;

app.start({
  post(letter) {
    waiting = letter;
    postWaiting();
  },
  losesLetters: false,
  isBusy: () => isBusy,
  store: `schedlab ${root.pathname}`,
  hrefOf: (page) => addressOf(page).href,
  scroller: () => document.scrollingElement,
  showAddress(view) {
    if (view.applied < wentBack) return;
    const address = addressOf(view.page);
    if (view.kept) address.search = new URLSearchParams(view.kept.query).toString();
    if (view.page !== pageOfAddress()) history.pushState(null, "", address);
    else if (view.kept && address.href !== location.href) history.replaceState(null, "", address);
    document.title = view.title;
  },
});
window.addEventListener("popstate", () => {
  wentBack = app.send("back", pageOfAddress());
});

worker.onerror = (error) => failed(error.message ?? "The worker could not be loaded.");
worker.onmessage = ({ data }) => {
  if (data.failure) return failed(data.failure);
  app.showStatus(...(data.progress ?? []));
  if (!data.drawn) return;
  isBusy = false;
  app.show(document.body, JSON.parse(data.drawn));
  postWaiting();
};

const query = Object.fromEntries(new URLSearchParams(location.search));
const hasWork = await app.hasWork();
const visit = { root: root.href, page: first.page, query, has_work: hasWork };
worker.postMessage({ visit: JSON.stringify(visit), letter: "null" });
document.getElementById("not-served")?.remove();
// The view that the page came with is of the first example, which is not what a link or kept work holds.
if (!hasWork && !location.search) app.draw(document.body, first);
app.showStatus("Starting Python in your browser…");
