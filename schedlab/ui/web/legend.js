// Which lines the legend lists: those that can be seen.

import { pixel, valueOn, valueRange } from "./axes.js";

/** @typedef {import("./axes.js").Scale} Scale */

const SAMPLES = 100;
/** As a share of a panel's width or height: about the width of a line. */
const NEAR = 0.004;
/** A drag draws the same resting figure in every frame. @type {WeakMap<Figure, {view: string, lines: Line[]}>} */
const listedBefore = new WeakMap();

/** @param {Line} line */
const isUnbroken = (line) => line.mode !== "markers" && !line.filled && !line.x.some(Number.isNaN);

/** Points of the line within the window. @param {Line} line @param {[number, number]} window */
function pointsOf(line, [first, last]) {
  if (!isUnbroken(line)) return Array.from(line.x, (x, i) => [x, line.y[i]]).filter(([x]) => x >= first && x <= last);
  const [from, to] = [Math.max(first, line.x[0]), Math.min(last, line.x[line.x.length - 1])];
  const steps = Array.from({ length: from <= to ? SAMPLES : 0 }, (_, i) => from + ((to - from) * (i + 0.5)) / SAMPLES);
  return steps.map((step) => [step, valueOn(line, step)]);
}

/** @param {Line} line @param {Line[]} above Those that are drawn later. @param {Scale} y @param {[number, number]} window */
function canBeSeen(line, above, y, window) {
  const isSolid = (/** @type {Line} */ other) => other.dash === "solid" && other.opacity === 1 && !other.ghost;
  const covers = above.filter((other) => isSolid(other) && other.width >= line.width && isUnbroken(other));
  const aside = NEAR * (window[1] - window[0]);
  const isUnder = (/** @type {Line} */ other, /** @type {number} */ step, /** @type {number} */ height) => {
    const heights = [step - aside, step, step + aside]
      .map((at) => pixel(y, valueOn(other, at)))
      .filter(Number.isFinite);
    return height > Math.min(...heights) - NEAR && height < Math.max(...heights) + NEAR;
  };
  return pointsOf(line, window).some(([step, value]) => {
    const height = pixel(y, value);
    const isCovered = () => line.mode !== "markers" && covers.some((other) => isUnder(other, step, height));
    return height >= -NEAR && height <= 1 + NEAR && !isCovered();
  });
}

/** @param {Figure} figure @param {[number, number]} window @param {boolean} isZoomed */
export function listedLines(figure, window, isZoomed) {
  const known = listedBefore.get(figure);
  const view = String(isZoomed && window);
  if (known?.view === view) return known.lines;
  const shown = isZoomed ? window : /** @type {[number, number]} */ ([0, figure.end]);
  const lines = figure.panels.flatMap((panel) => {
    const [low, high] = valueRange(panel, shown, isZoomed);
    const y = { low, high, log: panel.log, from: 0, to: 1 };
    return panel.lines.filter(
      (line, index) => line.name && line.listed !== false && canBeSeen(line, panel.lines.slice(index + 1), y, shown),
    );
  });
  listedBefore.set(figure, { view, lines });
  return lines;
}
