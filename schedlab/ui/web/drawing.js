// A figure as SVG: its panels, the stages' spans, the step axis and the legend.

import { indexOf, pixel, shown, shownStep, ticks, valueRange } from "./axes.js";
import { h } from "./dom.js";
import { listedLines } from "./legend.js";
import { place } from "./reorder.js";

/** @typedef {import("./axes.js").Scale} Scale */
/** @typedef {{x: Scale, ys: Scale[], lanesTop: number, axisTop: number, legend: {line: Line, x: number, y: number}[]}} Layout */

export const LANE = 24;
/** In pixels. It is larger on a wide screen, which is often a projector, as the rest of the text is in `theme.css`. */
export const FONT = innerWidth >= 1700 ? 15 : 13;
const [LEFT, AXIS, ROW, LETTER] = [5.5 * FONT, 3.2 * FONT, 1.4 * FONT, 0.52 * FONT];
const [RIGHT, TOP, GAP, BLEED, TOOLS] = [20, 30, 14, 7, 90];
const GRID = "rgba(138,143,152,0.22)";
/** @type {Record<string, string>} */
const DASHES = { dash: "7 5", dot: "2 4", dashdot: "8 4 2 4" };

/** A single line needs no legend if the axis has its name. @param {Line[]} listed @param {Figure} figure @param {number} width */
function legendOf(listed, figure, width) {
  const isNamed = listed.length === 1 && figure.panels.some(({ title }) => title === listed[0].name);
  let [x, row] = [8, 0];
  return (isNamed ? [] : listed.slice(0, 24)).map((line) => {
    const length = 42 + LETTER * Math.min(line.name.length, 44);
    if (x > 8 && x + length > width) [x, row] = [8, row + 1];
    x += length;
    return { line, x: x - length, y: row * ROW };
  });
}

/** The place of everything follows the figure at rest, and the ranges follow the figure that is shown.
 * @param {Figure} figure @param {Figure} resting @param {[number, number]} window @param {number} width @param {number} height
 * @returns {Layout} */
export function layOut(figure, resting, window, width, height) {
  const isZoomed = window[0] > 0 || window[1] < figure.end;
  const legend = legendOf(listedLines(resting, window, isZoomed), resting, width);
  const lanes = Math.max(0, ...(resting.spans ?? []).map((span) => span.lane + 1));
  const axisTop = height - AXIS - ROW - (legend.at(-1)?.y ?? 0);
  const lanesTop = axisTop - (lanes && Math.min(lanes, 6) * LANE + 2);
  const room = lanesTop - (lanes ? 6 : 0) - TOP - GAP * (figure.panels.length - 1);
  const shares = figure.panels.reduce((sum, panel) => sum + panel.share, 0);
  let top = TOP;
  const ys = figure.panels.map((panel) => {
    const [low, high] = valueRange(panel, window, isZoomed);
    const scale = { low, high, log: panel.log, from: top + (room * panel.share) / shares, to: top };
    top = scale.from + GAP;
    return scale;
  });
  return {
    x: { low: window[0], high: window[1], log: false, from: LEFT, to: width - RIGHT },
    ys,
    lanesTop,
    axisTop,
    legend,
  };
}

/** @param {Line} line @param {Scale} x @param {Scale} y @param {boolean} dots */
function pathOf(line, x, y, dots) {
  const parts = [];
  const isCut = x.low > 0 && !line.filled && !line.x.some(Number.isNaN);
  let joined = false;
  for (let i = isCut ? Math.max(indexOf(line.x, x.low) - 1, 0) : 0; i < line.x.length; i++) {
    const [across, up] = [pixel(x, line.x[i]), Math.max(Math.min(pixel(y, line.y[i]), 1e5), -1e5)];
    if (!Number.isFinite(across + up) || !Number.isFinite(line.y[i]) || (y.log && line.y[i] <= 0)) {
      joined = false;
      continue;
    }
    const point = `${across.toFixed(1)} ${up.toFixed(1)}`;
    if (dots) parts.push(line.diamonds ? `M${point}m0-7l7 7-7 7-7-7z` : `M${point}h0`);
    else parts.push(!joined ? `M${point}` : line.held ? `H${across.toFixed(1)}V${up.toFixed(1)}` : `L${point}`);
    joined = true;
    if (isCut && line.x[i] > x.high) break;
  }
  return parts.join("");
}

/** @param {Line} line */
function strokeOf(line) {
  const dash = line.ghost ? "4 4" : DASHES[line.dash ?? ""];
  const [width, opacity] = line.ghost ? [1.5, 0.8] : [line.width, line.opacity];
  return { stroke: line.color, "stroke-width": width, "stroke-dasharray": dash, opacity, fill: "none" };
}

/** @param {Line} line @param {Scale} x @param {Scale} y @param {(stage?: string) => boolean} isLit */
function lineOf(line, x, y, isLit) {
  if (line.filled) return h("path", { fill: line.color, opacity: 0.22, d: pathOf(line, x, y, false) });
  const stroke = { ...strokeOf(line), ...(isLit(line.stage) && { opacity: 1, "stroke-width": 3 }) };
  const dots = {
    ...stroke,
    "stroke-dasharray": null,
    "stroke-width": line.diamonds ? 2 : (line.size ?? 5),
    // Without a GPU, thousands of round dots slow a drag, and at this size a square looks the same.
    "stroke-linecap": !line.diamonds && (line.size ?? 5) <= 3 ? "square" : "round",
  };
  return [
    line.mode !== "markers" &&
      h("path", { ...stroke, "stroke-linejoin": "round", "data-line": line.name, d: pathOf(line, x, y, false) }),
    line.mode !== "lines" && h("path", { ...dots, d: pathOf(line, x, y, true) }),
  ];
}

/** @param {string} words @param {number} x @param {number} y @param {Record<string, unknown>} more */
function label(words, x, y, more = {}) {
  return h("text", { x, y, fill: "currentColor", ...more }, words);
}

/** @param {string} words @param {number} pixels */
function fitted(words, pixels) {
  const most = Math.floor(pixels / LETTER);
  return words.length <= most ? words : most > 3 ? `${words.slice(0, most - 1)}…` : "";
}

/** The part of a range of steps that is in view. @param {{from: number, to: number}} range @param {Scale} x */
function across({ from, to }, x) {
  const [left, right] = [from, to].map((step) => Math.min(Math.max(pixel(x, step), x.from), x.to));
  return { x: left, width: Math.max(right - left, 0) };
}

/** @param {Panel} panel @param {Scale} x @param {Scale} y @param {Span[]} lit @param {(stage?: string) => boolean} isLit */
function panelOf(panel, x, y, lit, isLit) {
  const [tall, rows] = [{ y: y.to, height: y.from - y.to }, ticks(y, 42)];
  const box = [x.from - BLEED, y.to - BLEED, x.to - x.from + 2 * BLEED, tall.height + 2 * BLEED];
  const clipped = {
    x: box[0],
    y: box[1],
    width: box[2],
    height: box[3],
    viewBox: box.join(" "),
    style: "overflow: hidden",
  };
  return h(
    "g",
    {},
    panel.shades.map((shade) => h("rect", { ...across(shade, x), ...tall, fill: shade.color })),
    lit.map((span) => h("rect", { ...across(span, x), ...tall, fill: span.color, opacity: 0.18, class: "sl-glow" })),
    h("path", { stroke: GRID, d: rows.map((value) => `M${x.from} ${pixel(y, value).toFixed(1)}H${x.to}`).join("") }),
    rows.map((value) =>
      label(shown(value, 6), x.from - 8, pixel(y, value) + 4, { "text-anchor": "end", opacity: 0.8 }),
    ),
    label(fitted(panel.title, tall.height + GAP), 0, 0, {
      "text-anchor": "middle",
      transform: `translate(${FONT} ${(y.from + y.to) / 2}) rotate(-90)`,
    }),
    panel.shades.map((shade) => {
      const { x: left, width } = across(shade, x);
      return label(fitted(shade.label, width - 4), left + 4, shade.low ? y.from - 6 : y.to + 14, { opacity: 0.8 });
    }),
    h(
      "svg",
      clipped,
      panel.lines.map((line) => lineOf(line, x, y, isLit)),
    ),
  );
}

/** Above the line, and clear of the chart's tools at the top right. @param {Upright} upright @param {Scale} x @param {Scale} y */
function uprightLabel({ at, label: words }, x, y) {
  const half = (LETTER * words.length) / 2 + 4;
  const isUnderTools = pixel(x, at) + half > x.to - TOOLS;
  if (isUnderTools) return label(words, pixel(x, at) - 5, y.to + 14, { "text-anchor": "end", "font-weight": 600 });
  return label(words, pixel(x, at), y.to - 8, { "text-anchor": "middle", "font-weight": 600 });
}

/** @param {Span} span @param {Layout} layout @param {boolean} isLit */
function spanOf(span, { x, lanesTop }, isLit) {
  const [box, y] = [across(span, x), lanesTop + Math.min(span.lane, 5) * LANE];
  return h(
    "g",
    { key: span.stage, class: "sl-span", "data-stage": span.stage, ...place(span.member) },
    h("title", {}, span.label),
    h("rect", {
      ...box,
      y,
      height: LANE - 3,
      rx: 4,
      fill: span.color,
      "fill-opacity": isLit ? 0.6 : 0.33,
      stroke: span.color,
    }),
    label(fitted(span.label, box.width - 4), box.x + box.width / 2, y + 15, { "text-anchor": "middle" }),
  );
}

/** @param {Figure} figure @param {Layout} layout @param {string | null} lit The stage that is hovered. */
export function drawing(figure, layout, lit) {
  const { x, ys, axisTop, legend } = layout;
  const isLit = (/** @type {string | undefined} */ stage) => !!lit && !!stage && `${stage}-`.startsWith(`${lit}-`);
  const [spans, steps] = [figure.spans ?? [], ticks(x, 85, figure.end > 4 && x.high - x.low > 2 ? 1 : 0)];
  const upright = (/** @type {number} */ step) =>
    ys.map((y) => `M${pixel(x, step).toFixed(1)} ${y.to}V${y.from}`).join("");
  const uprights = figure.uprights.filter(({ at }) => at >= x.low && at <= x.high);
  return [
    h("path", { stroke: GRID, d: steps.map(upright).join("") }),
    figure.panels.map((panel, i) =>
      panelOf(
        panel,
        x,
        ys[i],
        spans.filter((span) => isLit(span.stage)),
        isLit,
      ),
    ),
    h(
      "g",
      {},
      uprights.map(({ at, color, dash }) =>
        h("path", { stroke: color, "stroke-dasharray": DASHES[dash], d: upright(at) }),
      ),
      uprights.filter((each) => each.label).map((each) => uprightLabel(each, x, ys[0])),
    ),
    h(
      "g",
      {},
      spans.map((span) => spanOf(span, layout, isLit(span.stage))),
    ),
    h(
      "g",
      { "text-anchor": "middle" },
      steps.map((step) => label(shownStep(step), pixel(x, step), axisTop + 16, { opacity: 0.8 })),
      label(figure.axis, (x.from + x.to) / 2, axisTop + 2.7 * FONT),
    ),
    h(
      "g",
      {},
      legend.map(({ line, x, y }) => {
        const middle = axisTop + AXIS + y + 8;
        const mark =
          line.mode === "markers"
            ? { d: `M${x + 12} ${middle}h0`, "stroke-width": 7, "stroke-linecap": "round" }
            : { d: `M${x} ${middle}h24` };
        return [h("path", { ...strokeOf(line), ...mark }), label(fitted(line.name, 44 * LETTER), x + 30, middle + 4)];
      }),
    ),
  ];
}
