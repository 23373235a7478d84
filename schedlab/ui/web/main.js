// Draws a form of `page.py`. Streamlit calls `mount` again whenever the form's data changes.

import { controls } from "./controls.js";
import { patch } from "./dom.js";
import { listen } from "./keys.js";
import { startPolling } from "./poll.js";
import { receive } from "./post.js";

const styled = Promise.all(
  ["controls.css", "layout.css", "chart.css"].map(
    (name) =>
      new Promise((onload) => {
        const href = new URL(name, import.meta.url).href;
        document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href, onload }));
      }),
  ),
);
listen();
startPolling();

/** @param {Component} component */
export async function mount(component) {
  await styled;
  const { parentElement, data } = component;
  let root = parentElement.querySelector(".sl-form");
  root ??= parentElement.appendChild(Object.assign(document.createElement("div"), { className: "sl-form" }));
  patch(root, controls(data.nodes, data.applied));
  root.setAttribute("data-applied", String(data.applied));
  if (data.post) receive(component, data.post);
}
