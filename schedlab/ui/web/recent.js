// The work that other tabs of this browser have kept, as buttons that open it.

import { h, patch } from "./dom.js";
import { send } from "./mailbox.js";
import * as storage from "./storage.js";

/** @param {string} id @param {Entry} entry */
function button(id, entry) {
  const when = new Date(Math.max(storage.editTime(entry), 0) || entry.time);
  const time = when.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const open = async () => send(id, { record: entry.record, texts: Object.fromEntries(await storage.textsOf(entry)) });
  const words = [entry.title ?? "A design", h("span", { class: "sl-caption" }, time)];
  return h("button", { class: "sl-button", onclick: open }, words);
}

/** @param {string} id @param {HTMLElement} element */
async function fill(id, element) {
  const entries = await storage.recent().catch(() => []);
  const buttons = entries.map((entry) => button(id, entry));
  patch(element, buttons.length ? [h("h2", { class: "sl-text sl-caption" }, "Recent work"), ...buttons] : []);
}

/** @param {Control} node */
export function recentWork(node) {
  const ref = (/** @type {HTMLElement} */ element) => fill(String(node.id), element);
  return h("div", { key: node.id, opaque: true, class: "sl-recent", role: "group", "aria-label": "Recent work", ref });
}
