// What is dragged on a chart: knots, hand-overs and thresholds.

import { pixel, valueAt } from "./axes.js";
import { h } from "./dom.js";
import { LANE } from "./drawing.js";
import { frameAt } from "./fan.js";
import { fetchFan, send } from "./mailbox.js";

/** @typedef {import("./chart.js").Chart} Chart */

/** A hand that drags one way should not nudge the other. In pixels, as is a key's step. */
const [STILL, KEY_STEP] = [3, 8];

/** A knot at 0 has no place on a log axis, and waits at its foot. @param {Handle} handle @param {Chart} chart */
function pixelsOf({ x, y, panel = 0 }, { layout, figure }) {
  const [scale, onSpans] = [layout.ys[panel], figure.spans?.length];
  if (y === null) return [pixel(layout.x, x), onSpans ? layout.lanesTop + LANE / 2 - 1.5 : scale.from - 12];
  return [pixel(layout.x, x), scale.log && y <= 0 ? scale.from : pixel(scale, y)];
}

/** Where a handle is after a move by some pixels. @param {Handle} handle @param {Chart} chart @param {number} dx @param {number} dy */
function moved(handle, chart, dx, dy) {
  const [[x, y], { layout }] = [pixelsOf(handle, chart), chart];
  const across = handle.moves !== "y" && Math.abs(dx) >= STILL;
  const up = handle.moves !== "x" && Math.abs(dy) >= STILL;
  return {
    x: across ? Math.min(Math.max(valueAt(layout.x, x + dx), 0), chart.figure.end) : handle.x,
    y: up ? valueAt(layout.ys[handle.panel ?? 0], y + dy) : handle.y,
  };
}

/** @param {string} id @param {Handle} handle @param {Chart} chart @param {PointerEvent} down */
function drag(id, handle, chart, down) {
  const listening = new AbortController();
  /** @type {Fan | undefined} */
  let fan;
  /** @type {{x: number, y: number | null} | undefined} */
  let to;
  const follow = () => {
    if (!to || listening.signal.aborted) return;
    chart.inHand = { id, ...to };
    const value = handle.moves === "y" ? Number(to.y) : to.x;
    if (fan?.frames.length) chart.preview(frameAt(fan, value, to.y ?? 0));
    else chart.redraw();
  };
  const end = () => {
    listening.abort();
    chart.settle();
  };
  down.stopPropagation();
  chart.freezeAxes();
  fetchFan(id, listening.signal, (answer) => {
    fan = answer;
    follow();
  });
  window.addEventListener(
    "pointermove",
    (now) => {
      const [dx, dy] = [now.clientX - down.clientX, now.clientY - down.clientY];
      if (to || Math.hypot(dx, dy) >= STILL) to = moved(handle, chart, dx, dy);
      follow();
    },
    listening,
  );
  window.addEventListener(
    "pointerup",
    () => {
      if (to) chart.awaits(send(id, { x: to.x, y: to.y === handle.y && handle.moves !== "y" ? null : to.y }));
      else chart.click(handle.x);
      end();
    },
    listening,
  );
  window.addEventListener("pointercancel", end, listening);
}

/** @param {string} id @param {Handle} handle @param {Chart} chart @param {KeyboardEvent} press */
function nudge(id, handle, chart, press) {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[press.key];
  if (!way) return;
  press.preventDefault();
  press.stopPropagation();
  if (handle.moves === (way[0] ? "y" : "x")) return;
  const from = chart.inHand?.id === id ? { ...handle, ...chart.inHand } : handle;
  const to = moved(from, chart, KEY_STEP * way[0], handle.moves === "y" ? STILL * way[1] : KEY_STEP * way[1]);
  if (way[0] && Math.abs(to.x - from.x) < handle.least) to.x = from.x + way[0] * handle.least;
  chart.inHand = { id, ...to };
  chart.awaits(send(id, { x: to.x, y: way[0] ? null : to.y }));
  chart.redraw();
}

/** @param {Control[]} listeners @param {Chart} chart */
export function handlesOf(listeners, chart) {
  return listeners.map(({ id, grip: handle }) => {
    if (!handle || !id) return null;
    const [x, y] = pixelsOf(chart.inHand?.id === id ? { ...handle, ...chart.inHand } : handle, chart);
    const hidden = chart.frame && chart.inHand?.id !== id;
    if (hidden || !(x >= chart.layout.x.from - 1 && x <= chart.layout.x.to + 1 && Number.isFinite(y))) return null;
    return h("button", {
      key: id,
      class: `sl-handle sl-moves-${handle.moves}`,
      style: `left: ${x}px; top: ${Math.min(Math.max(y, 8), chart.layout.axisTop)}px`,
      title: `${handle.label}. Drag it, or use the arrow keys.`,
      "aria-label": handle.label,
      onpointerdown: (/** @type {PointerEvent} */ down) => drag(id, handle, chart, down),
      onkeydown: (/** @type {KeyboardEvent} */ press) => nudge(id, handle, chart, press),
    });
  });
}
