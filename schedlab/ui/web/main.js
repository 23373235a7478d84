// The app in a document. A host starts it, and hands it each view that `frame.py` draws.

import { controls } from "./controls.js";
import { patch } from "./dom.js";
import { useHost } from "./host.js";
import { listen } from "./keys.js";
import { startPolling } from "./poll.js";
import { receive } from "./post.js";
import { applyTheme } from "./theme.js";

export { flush, send } from "./mailbox.js";
export { showStatus } from "./status.js";
export { hasWork } from "./storage.js";

/** What sticks under the header has to know its height. */
const header = new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--top", `${target.clientHeight}px`);
});

/** @param {Host} host */
export function start(host) {
  useHost(host);
  if (host.store) applyTheme();
  listen();
  startPolling();
}

/** Draws a view that no session stands behind yet. Edits wait for one. @param {Element} parent @param {View} view */
export function draw(parent, view) {
  let root = parent.querySelector(".sl-form");
  root ??= parent.appendChild(Object.assign(document.createElement("div"), { className: "sl-form" }));
  patch(root, controls(view.nodes, view.applied));
  root.setAttribute("data-applied", String(view.applied));
  root.setAttribute("data-page", view.page);
  header.observe(root.children[0]);
}

/** @param {Element} parent @param {View} view */
export function show(parent, view) {
  draw(parent, view);
  receive(view);
}
