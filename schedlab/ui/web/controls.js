// The controls of `controls.py` as elements. Users' text only ever becomes text nodes and attribute values, but for
// Markdown, which `render/markdown.py` has made safe.

import { boxOf } from "./box.js";
import { chartTree, light } from "./chart.js";
import { h, pictureOf } from "./dom.js";
import { host } from "./host.js";
import { isPending, send } from "./mailbox.js";
import { recentWork } from "./recent.js";
import { gripOf, move, place } from "./reorder.js";
import { themeButton } from "./theme.js";
import { uploader } from "./upload.js";

const MARGIN = 8;
const MOST_STYLED_LINES = 1000;
/** @type {[RegExp, string][]} */
const DIFF_LINES = [
  [/^(@@|--- |\+\+\+ )/, "sl-hunk"],
  [/^\+/, "sl-added"],
  [/^-/, "sl-removed"],
];

/** @param {Event} event */
const elementOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);

/** @param {Control} node @param {number} applied */
function group(node, applied) {
  const props = {
    key: `${node.layout} ${node.stage ?? ""} ${node.label ?? ""}`,
    class: `sl-${node.layout}`,
    style: node.color && `--own: ${node.color}`,
    role: node.label && "group",
    "aria-label": node.nav ?? node.label,
    "data-stage": node.stage,
    ...place(node.member),
    onpointerover:
      node.stage &&
      ((/** @type {Event} */ event) => {
        event.stopPropagation();
        light(elementOf(event), node.stage);
      }),
    onpointerleave: node.stage && ((/** @type {Event} */ event) => light(elementOf(event), null)),
  };
  return h(node.nav ? "nav" : "div", props, controls(node.children, applied));
}

/** @param {Control} node @param {number} applied */
function fold(node, applied) {
  const inside = h("div", { class: "sl-column" }, controls(node.children, applied));
  return h("details", { key: node.label, class: "sl-fold", open: node.open }, h("summary", {}, node.label), inside);
}

/** Keeps an open menu's panel inside the window. @param {Event} event */
function placePanel(event) {
  const menu = elementOf(event);
  const panel = /** @type {HTMLElement} */ (menu.lastElementChild);
  if (!menu.hasAttribute("open")) return;
  const button = menu.getBoundingClientRect();
  const left = Math.min(button.left, document.documentElement.clientWidth - panel.offsetWidth - 3 * MARGIN);
  const [above, below] = [button.top - MARGIN, window.innerHeight - button.bottom - MARGIN];
  const opensUp = panel.scrollHeight > below && above > below;
  panel.style.left = `${Math.max(left, MARGIN) - button.left}px`;
  panel.style.maxHeight = `${(opensUp ? above : below) - MARGIN}px`;
  panel.classList.toggle("sl-up", opensUp);
}

/** @param {Control} node @param {number} applied */
function menu(node, applied) {
  const summary = {
    class: `sl-button sl-${node.kind}`,
    role: "button",
    "aria-label": node.named,
    onclick: (/** @type {MouseEvent} */ click) => void (click.detail > 1 && click.preventDefault()),
  };
  const panel = h(
    "div",
    { class: `sl-panel sl-column ${node.wide || node.stays ? "sl-broad" : ""}` },
    controls(node.children, applied),
  );
  const props = { key: node.key ?? node.label, class: "sl-menu", "data-stays": node.stays, ontoggle: placePanel };
  return h("details", props, h("summary", summary, node.label), panel);
}

/** The second click of a double click does nothing, whatever has moved under it.
 * @param {Control} node @param {() => void} act */
function pressing(node, act) {
  return (/** @type {MouseEvent} */ click) => {
    click.preventDefault();
    // A button that looks disabled still sends, since an edit on its way may enable it. Its handler decides.
    if (click.detail > 1 && !node.repeats) return;
    const menu = /** @type {HTMLDetailsElement | null} */ (elementOf(click).closest(".sl-menu:not([data-stays])"));
    act();
    if (menu) {
      menu.querySelector("summary")?.focus({ preventScroll: true });
      menu.open = false;
    }
  };
}

/** @param {Control} node */
function button(node) {
  const props = {
    key: node.id,
    class: `sl-button sl-${node.picture ? "pictured" : node.kind}`,
    title: node.help,
    style: node.color && `border-left: 6px solid ${node.color}`,
    "aria-disabled": node.disabled && "true",
    "aria-expanded": node.expanded === undefined ? undefined : String(node.expanded),
    onclick: pressing(node, () => send(String(node.id))),
  };
  if (!node.picture) return h("button", props, node.label);
  // A class's name may break where a new word starts.
  const words = String(node.label).split(/(?<=[a-z])(?=[A-Z])/);
  const name = words.flatMap((word) => [word, h("wbr", {})]);
  return h("button", props, h("img", { loading: "lazy", src: pictureOf(node.picture), alt: "" }), h("span", {}, name));
}

/** @param {Control} node */
function link(node) {
  const follow = pressing(node, () => send(String(node.id)));
  const props = {
    key: node.id,
    class: node.kind ? `sl-button sl-${node.kind}` : "sl-link",
    href: host.hrefOf(node.page),
    "aria-current": node.current && "page",
    onclick: (/** @type {MouseEvent} */ click) =>
      void ((host.store && (click.ctrlKey || click.metaKey)) || follow(click)),
  };
  return h("a", props, node.label);
}

/** @param {Control} node @param {number} applied */
function toggle(node, applied) {
  const id = String(node.id);
  const input = h("input", {
    type: "checkbox",
    onchange: (/** @type {Event} */ event) => send(id, elementOf(event).checked),
    ref: (/** @type {HTMLInputElement} */ element) => {
      if (!isPending(id, applied)) element.checked = node.value;
    },
  });
  return h("label", { key: id, class: "sl-switch", title: node.help }, input, node.label);
}

/** @param {Control} node @param {number} applied */
function select(node, applied) {
  const id = String(node.id);
  /** @type {{value: unknown, label: string}[]} */
  const options = node.options;
  const props = {
    "aria-label": node.label,
    onchange: (/** @type {Event} */ event) => send(id, options[Number(elementOf(event).value)].value),
    ref: (/** @type {HTMLSelectElement} */ element) => {
      if (!isPending(id, applied)) element.selectedIndex = options.findIndex(({ value }) => value === node.value);
    },
  };
  const list = h(
    "select",
    props,
    options.map(({ label }, index) => h("option", { value: index }, label)),
  );
  const label = h("label", { title: node.help }, !node.unlabelled && h("span", {}, node.label), list);
  return h("div", { key: id, class: "sl-field sl-select" }, label);
}

/** @param {Control} node @param {number} applied */
function segments(node, applied) {
  const id = String(node.id);
  const choices = node.options.map((/** @type {{value: unknown, label: string}} */ { value, label }) => {
    const input = h("input", {
      type: "radio",
      name: id,
      onchange: () => send(id, value),
      ref: (/** @type {HTMLInputElement} */ element) => {
        if (!isPending(id, applied)) element.checked = value === node.value;
      },
    });
    return h("label", {}, input, label);
  });
  const look = node.tabs ? "sl-tabstrip" : node.stacked ? "sl-choices" : "sl-segments";
  return h("div", { key: id, class: look, role: "radiogroup", "aria-label": node.label }, choices);
}

/** @param {Control} node */
function text(node) {
  const speaks = node.reveals || node.announces;
  const props = {
    key: node.reveals && `${node.strong}${node.text}`,
    class: `sl-text sl-${node.tone}`,
    role: speaks && "status",
    // The answer to a click must not land below the fold.
    ref: (/** @type {HTMLElement} */ element) => {
      if (node.reveals && !element.dataset.seen && document.activeElement?.closest(".sl-results, .sl-question")) {
        requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
      }
      element.dataset.seen = "yes";
    },
  };
  return h(node.tone === "heading" ? "h2" : "p", props, node.strong && [h("strong", {}, node.strong), " "], node.text);
}

/** @param {Control} node */
function table(node) {
  const row = (/** @type {string} */ tag, /** @type {string[]} */ cells, /** @type {number[]} */ heat = []) =>
    h(
      "tr",
      {},
      cells.map((cell, index) => h(tag, { style: heat[index] ? `--heat: ${heat[index]}` : null }, cell)),
    );
  /** @type {string[][]} */
  const rows = node.rows;
  const body = h(
    "tbody",
    {},
    rows.map((cells, index) => row("td", cells, node.heat?.[index])),
  );
  const props = { key: node.label, class: "sl-table", tabindex: 0, role: "region", "aria-label": node.label };
  return h("div", props, h("table", {}, h("thead", {}, row("th", node.heads)), body));
}

/** A long line wraps under its own indent. The lines of a diff are coloured by their sign. @param {string} code */
function codeLines(code) {
  const isDiff = /^@@ -\d.* @@/m.test(code);
  const lines = code.split("\n");
  if (lines.length > MOST_STYLED_LINES && !isDiff) return code;
  return lines.flatMap((line, index) => {
    const sign = isDiff && DIFF_LINES.find(([start]) => start.test(line))?.[1];
    const indent = Math.min((line.match(/^[+-]? */)?.[0].length ?? 0) + 4, 20);
    return [index > 0 && "\n", line && h("span", { class: sign, style: `--indent: ${indent}ch` }, line)];
  });
}

/** @param {Control} node */
function code(node) {
  const copy = async (/** @type {Event} */ click) => {
    const button = elementOf(click);
    // An edit that is on its way comes first.
    const [form, message] = [/** @type {HTMLElement} */ (button.closest(".sl-form")), send("nothing")];
    while (Number(form.dataset.applied) < message && form.isConnected)
      await new Promise((done) => setTimeout(done, 30));
    const shown = button.closest(".sl-code")?.lastElementChild;
    if (!shown?.isConnected) return;
    getSelection()?.selectAllChildren(shown);
    const copied = await navigator.clipboard?.writeText(shown.textContent ?? "").then(
      () => true,
      () => false,
    );
    button.dataset.done = copied ? " ✓" : ": press Ctrl+C";
    setTimeout(() => delete button.dataset.done, 2000);
  };
  const head = h(
    "div",
    { class: "sl-head" },
    h("span", {}, node.label),
    h("button", { class: "sl-button sl-quiet", onclick: copy }, "Copy"),
  );
  const lines = h(
    "pre",
    { tabindex: 0, role: "region", "aria-label": node.label, class: node.wraps && "sl-wraps" },
    node.wraps ? node.text : codeLines(node.text),
  );
  return h("div", { key: "code", class: "sl-code" }, head, lines);
}

/** @param {Control} node */
function markdown(node) {
  const ref = (/** @type {HTMLElement} */ element) => {
    if (element.dataset.drawn) return;
    element.innerHTML = node.html;
    element.dataset.drawn = "yes";
    for (const link of element.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  };
  return h("div", { key: node.html, opaque: true, class: "sl-prose", ref });
}

/** @type {Record<string, (node: Control, applied: number) => Tree | null>} */
const KINDS = {
  Group: group,
  Fold: fold,
  Menu: menu,
  Button: button,
  Link: link,
  Select: select,
  Segments: segments,
  Text: text,
  Markdown: markdown,
  Table: table,
  Code: code,
  Switch: toggle,
  Box: boxOf,
  Plot: chartTree,
  Grip: gripOf,
  Uploader: uploader,
  RecentWork: recentWork,
  ThemeChoice: themeButton,
  Listener: () => null,
  Poll: (node) => h("span", { key: node.id, hidden: true, "data-poll": node.id }),
  Shift: (node) => {
    const onclick = pressing(node, () => move(node.member, node.member.index + node.by));
    return h("button", { key: node.label, class: "sl-button sl-quiet", onclick }, node.label);
  },
  Sentences: (node) => {
    const item = (/** @type {{text: string, depth: number}} */ { text, depth }) =>
      h("li", { style: `margin-left: ${depth * 1.2}em` }, text);
    return h("ul", { class: "sl-list" }, node.items.map(item));
  },
  Progress: (node) => h("label", { class: "sl-progress" }, h("progress", { value: node.share }), node.label),
  Brand: (node) => h("h1", { class: "sl-brand" }, h("img", { src: pictureOf(node.picture), alt: "" }), "schedlab"),
};

/** `applied` is the number of the last message that the nodes reflect. @param {Control[] | undefined} nodes @param {number} applied */
export function controls(nodes, applied) {
  return (nodes ?? []).map((node) => KINDS[node.type](node, applied)).filter((tree) => tree !== null);
}
