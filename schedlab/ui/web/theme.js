// Light or dark: the system's, until the user chooses.

import { h } from "./dom.js";

const KEY = "schedlab.theme";

/** A browser may refuse its storage, and the choice then lasts for this visit. @param {string | null} chosen */
export function applyTheme(chosen = null) {
  let theme = chosen;
  try {
    if (chosen) localStorage.setItem(KEY, chosen);
    theme = localStorage.getItem(KEY);
  } catch {}
  if (theme) document.documentElement.dataset.theme = theme;
}

function flip() {
  const chosen = document.documentElement.dataset.theme;
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  applyTheme(isDark ? "light" : "dark");
}

export function themeButton() {
  const name = "Light or dark";
  const half = [h("circle", { cx: 8, cy: 8, r: 7, fill: "none" }), h("path", { d: "M8 1a7 7 0 0 1 0 14z" })];
  const icon = h("svg", { width: 16, height: 16, fill: "currentColor", stroke: "currentColor" }, half);
  return h("button", { key: name, class: "sl-button sl-theme", title: name, "aria-label": name, onclick: flip }, icon);
}
