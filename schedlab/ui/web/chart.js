// A chart on the page: its zoom, its readout, and the frames that it shows during a drag.

import { indexOf, pixel, shown, valueAt } from "./axes.js";
import { h, patch } from "./dom.js";
import { drawing, FONT, layOut } from "./drawing.js";
import { unpacked } from "./fan.js";
import { handlesOf } from "./handles.js";
import { saveImage } from "./image.js";
import { send } from "./mailbox.js";
import { drag } from "./reorder.js";

/** The fewest pixels that make a drag a zoom. */
const SWEEP = 8;
const KEYS = "Plus and minus zoom, the arrow keys pan, and 0 shows it all.";

/** @typedef {HTMLElement & {chart?: Chart}} Holder */

/** The live chart of the form that an element is in. @param {Element} element */
export function chartOf(element) {
  return /** @type {Holder | null | undefined} */ (element.closest(".sl-form")?.querySelector(".sl-chart[data-live]"))
    ?.chart;
}

/** Lights a stage's card, its span and its part of the curve. @param {Element} element @param {string | null} stage */
export function light(element, stage) {
  const chart = chartOf(element);
  if (!chart || chart.lit === stage) return;
  for (const card of element.closest(".sl-form")?.querySelectorAll(".sl-card[data-stage]") ?? []) {
    card.toggleAttribute("data-lit", card.getAttribute("data-stage") === stage);
  }
  chart.lit = stage;
  chart.redraw();
}

/** @param {Control} node @param {number} applied */
export function chartTree(node, applied) {
  return h("div", {
    key: `chart ${node.name}`,
    opaque: true,
    class: `sl-chart ${node.tall ? "sl-tall" : ""}`,
    style: node.tall ? null : `height: calc(${node.height + 30} * max(1px, 100vh / 820))`,
    "data-live": node.live,
    ref: (/** @type {Holder} */ element) => {
      element.chart ??= new Chart(element, node);
      element.chart.update(node, applied);
    },
  });
}

export class Chart {
  /** @type {[number, number] | null} */
  zoom = null;
  /** @type {Frame | null} */
  frame = null;
  /** The handle that is being moved, and where it is. @type {{id: string, x: number, y: number | null} | null} */
  inHand = null;
  /** @type {string | null} */
  lit = null;
  /** Pixels. @type {{at: number, from?: number} | null} */
  pointer = null;
  frozen = false;
  /** The message whose result ends the preview. */
  awaited = 0;
  applied = 0;
  requested = 0;
  drawn = 0;

  /** @param {HTMLElement} element @param {Control} node */
  constructor(element, node) {
    this.element = element;
    this.node = node;
    /** @type {Figure} */
    this.figure = unpacked(node);
    this.layout = layOut(this.figure, this.figure, this.window(), 600, 300);
    new ResizeObserver(() => this.redraw()).observe(element);
  }

  /** A zoom outlives edits, but not a change of the axis. @param {Control} node @param {number} applied */
  update(node, applied) {
    const isOther = node.end !== this.node.end || node.axis !== this.node.axis || node.subject !== this.node.subject;
    [this.node, this.figure, this.applied] = [node, unpacked(node), applied];
    if (isOther && this.zoom) this.zoomTo(null);
    if (this.awaited && applied >= this.awaited) this.rest();
    this.draw();
  }

  /** @param {Frame} frame */
  preview(frame) {
    [this.frame, this.awaited] = [frame, 0];
    this.redraw();
  }

  /** Under a handle the axes stand still, or it would run from the hand. */
  freezeAxes() {
    [this.frozen, this.awaited] = [true, 0];
  }

  /** @param {number} message */
  awaits(message) {
    this.awaited = message;
  }

  /** At a release. The last frame stays until the exact curve has come. */
  settle() {
    if (this.awaited <= this.applied) this.rest();
    this.redraw();
  }

  rest() {
    [this.frame, this.inHand, this.frozen, this.awaited] = [null, null, false, 0];
  }

  /** @returns {[number, number]} */
  window() {
    return this.zoom ?? [0, (this.frame ?? this.figure).end || 1];
  }

  /** @param {[number, number] | null} window */
  zoomTo(window) {
    const { end } = this.figure;
    const size = window ? Math.max(window[1] - window[0], Math.min(2, end / 100)) : end;
    const first = Math.min(Math.max(window?.[0] ?? 0, 0), end - size);
    this.zoom = size < end ? [first, first + size] : null;
    if (this.node.zooms) send(this.node.zooms, this.zoom);
    this.redraw();
  }

  /** @param {number} step */
  click(step) {
    if (this.node.clicks) send(this.node.clicks, step);
  }

  /** During a drag, the curve from before it is the ghost. @returns {Figure} */
  shownFigure() {
    const { figure, frame } = this;
    if (!frame) return figure;
    const panels = figure.panels.map((panel, index) => {
      const moving = frame.panels[index];
      if (!moving) return panel;
      const isMoving = (/** @type {Line} */ line) => moving.lines.some(({ name }) => name === line.name);
      const still = panel.lines.filter(
        (line) => line.stays || (line.mode === "markers" && !line.diamonds && !isMoving(line)),
      );
      const ghosts = panel.lines
        .filter((line) => isMoving(line) && line.mode !== "markers" && !line.filled)
        .map((line) => ({ ...line, ghost: true, mode: "lines", color: "#8A8F98" }));
      return { ...panel, lines: [...still, ...ghosts, ...moving.lines], shades: moving.shades ?? panel.shades };
    });
    return /** @type {Figure} */ ({ ...figure, uprights: [], ...frame, panels });
  }

  redraw() {
    this.requested ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.requested);
    this.requested = 0;
    const [figure, width, height] = [this.shownFigure(), this.element.clientWidth, this.element.clientHeight];
    if (width < 120) return;
    if (!this.frozen) this.layout = layOut(figure, this.figure, this.window(), width, height);
    const svg = {
      width,
      height,
      "font-size": FONT,
      tabindex: 0,
      role: "img",
      "aria-label": `${figure.panels.map((panel) => panel.title).join(", ")} against ${figure.axis}. ${KEYS}`,
      onpointerdown: (/** @type {PointerEvent} */ down) => this.press(down),
      onpointermove: (/** @type {PointerEvent} */ now) => this.hover(now),
      onpointerup: () => this.release(),
      onpointerleave: () => this.leave(),
      onpointercancel: () => this.leave(),
      ondblclick: () => this.zoom && this.zoomTo(null),
      onkeydown: (/** @type {KeyboardEvent} */ press) => this.key(press),
    };
    const parts = [h("svg", svg, drawing(figure, this.layout, this.lit)), this.tools()];
    patch(this.element, h("div", {}, parts, handlesOf(this.node.children ?? [], this), this.readout()).children);
    this.drawn++;
  }

  tools() {
    const tool = (/** @type {string} */ words, /** @type {string} */ name, /** @type {() => void} */ act) =>
      h(
        "button",
        {
          key: words,
          class: "sl-button sl-quiet",
          "aria-label": name,
          onclick: (/** @type {MouseEvent} */ click) => void (click.detail > 1 || act()),
        },
        words,
      );
    const saver = (/** @type {"png" | "svg"} */ format) =>
      tool(format.toUpperCase(), `Download ${format.toUpperCase()}`, () => this.save(format));
    const reset = this.zoom && tool("Show it all", "Show it all", () => this.zoomTo(null));
    return h("div", { key: "tools", class: "sl-tools" }, reset, saver("png"), saver("svg"));
  }

  /** An edit that is on its way comes first. @param {"png" | "svg"} format */
  async save(format) {
    const message = send("nothing");
    while (this.applied < message && this.element.isConnected) await new Promise((done) => setTimeout(done, 30));
    await saveImage(this.figure, this.window(), this.element.clientHeight, format);
  }

  /** The values under the pointer, or the range that a drag would zoom to. */
  readout() {
    const { x, ys, lanesTop } = this.layout;
    if (!this.pointer || this.frame || this.frozen) return null;
    const { at, from = at } = this.pointer;
    const style = `left: ${Math.min(at, from)}px; width: ${Math.abs(at - from)}px; top: ${ys[0].to}px; height: ${lanesTop - ys[0].to}px`;
    const step = valueAt(x, at);
    const rows = [];
    let nearest = step;
    for (const line of this.figure.panels.flatMap((panel) => panel.lines)) {
      const next = indexOf(line.x, step);
      const isBefore = line.held || step - line.x[next - 1] < line.x[next] - step;
      const index = Math.min(Math.max(isBefore ? next - 1 : next, 0), line.x.length - 1);
      const isNear = line.held || Math.abs(pixel(x, line.x[index]) - at) < 40 || line.x.length < 100;
      if (line.quiet || line.mode === "markers" || !isNear || !Number.isFinite(line.y[index])) continue;
      if (!line.held) nearest = line.x[index];
      rows.push(h("div", {}, h("i", { style: `background: ${line.color}` }), `${line.name}: ${shown(line.y[index])}`));
    }
    const side = at > (x.from + x.to) / 2 ? "right: calc(100% + 10px)" : "left: calc(100% + 10px)";
    const values = h("div", { class: "sl-values", style: side }, h("b", {}, shown(nearest, 6)), rows.slice(-8));
    return h("div", { key: "readout", class: "sl-readout", style }, values);
  }

  /** @param {PointerEvent} event */
  pixelOf(event) {
    const { from, to } = this.layout.x;
    return Math.min(Math.max(event.clientX - this.element.getBoundingClientRect().left, from), to);
  }

  /** @param {Event} event */
  spanAt(event) {
    const stage = /** @type {Element} */ (event.target).closest(".sl-span")?.getAttribute("data-stage");
    return this.figure.spans?.find((span) => span.stage === stage);
  }

  /** @param {PointerEvent} down */
  press(down) {
    const span = this.spanAt(down);
    if (down.button) return;
    if (span?.member) drag(down, span.member);
    if (span) return;
    this.pointer = { at: this.pixelOf(down), from: this.pixelOf(down) };
    /** @type {Element} */ (down.currentTarget).setPointerCapture(down.pointerId);
  }

  /** @param {PointerEvent} now */
  hover(now) {
    const span = this.spanAt(now);
    light(this.element, span?.stage ?? null);
    this.pointer = span ? null : { ...this.pointer, at: this.pixelOf(now) };
    this.redraw();
  }

  release() {
    if (this.pointer?.from === undefined) return;
    const { at, from } = this.pointer;
    const [first, last] = [Math.min(at, from), Math.max(at, from)].map((edge) => valueAt(this.layout.x, edge));
    this.pointer = { at };
    if (Math.abs(at - from) < SWEEP) this.click(valueAt(this.layout.x, at));
    else this.zoomTo([first, last]);
  }

  leave() {
    this.pointer = null;
    light(this.element, null);
    this.redraw();
  }

  /** @param {KeyboardEvent} press */
  key(press) {
    const [first, last] = this.window();
    const edges = { "+": [1, -1], "=": [1, -1], "-": [-2, 2], ArrowLeft: [-1, -1], ArrowRight: [1, 1] }[press.key];
    if (press.ctrlKey || press.metaKey || press.altKey || !(edges || press.key === "0")) return;
    press.preventDefault();
    const quarter = (last - first) / 4;
    this.zoomTo(edges ? [first + edges[0] * quarter, last + edges[1] * quarter] : null);
  }
}
