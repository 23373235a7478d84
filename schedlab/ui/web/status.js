// A line at the foot of the window, for work that takes long and for a host that has failed.

import { h, patch } from "./dom.js";

const holder = Object.assign(document.createElement("div"), { className: "sl-status", role: "status" });

/** Without words, it goes away. @param {string} words @param {number | null} share */
export function showStatus(words = "", share = null) {
  if (!holder.isConnected) document.body.append(holder);
  patch(holder, h("div", {}, words, words && share !== null && h("progress", { value: share })).children);
}
