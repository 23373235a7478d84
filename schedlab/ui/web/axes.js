// Scales, their ticks, and the numbers on them.

/** @typedef {{low: number, high: number, log: boolean, from: number, to: number}} Scale Values, and their pixels. */

/** A ghost may stretch the axis this far; beyond that it would flatten the curve. */
const GHOST_REACH = 3;
/** The loss falls so fast over this first share of the steps that it would flatten all that comes after. */
const STEEP = 0.25;
/** A curve that changes by less than this share is drawn flat, since the ticks could not tell its values apart. */
const FINEST = 1e-4;

/** @param {Scale} scale @param {number} value */
export function pixel({ low, high, log, from, to }, value) {
  const share = log
    ? (Math.log(value) - Math.log(low)) / (Math.log(high) - Math.log(low))
    : (value - low) / (high - low);
  return from + share * (to - from);
}

/** @param {Scale} scale @param {number} at */
export function valueAt({ low, high, log, from, to }, at) {
  const share = (at - from) / (to - from);
  return log ? Math.exp(Math.log(low) + share * (Math.log(high) - Math.log(low))) : low + share * (high - low);
}

/** The index of the first step at or past `step`. @param {Floats} steps @param {number} step */
export function indexOf(steps, step) {
  let [low, high] = [0, steps.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (steps[middle] < step) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A line's value at a step, or NaN where it has none. @param {Line} line @param {number} step */
export function valueOn({ x, y, held }, step) {
  const next = indexOf(x, step);
  if (x[next] === step) return y[next];
  if (next === 0 || next === x.length) return Number.NaN;
  return held ? y[next - 1] : y[next - 1] + ((y[next] - y[next - 1]) * (step - x[next - 1])) / (x[next] - x[next - 1]);
}

/** @param {Line[]} lines @param {boolean} log @param {[number, number]} window */
function extent(lines, log, [first, last]) {
  let [low, high] = [Infinity, -Infinity];
  const take = (/** @type {number} */ value) => {
    if (Number.isFinite(value) && !(log && value <= 0)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  };
  for (const line of lines) {
    for (let i = 0; i < line.y.length; i++) if (line.x[i] >= first && line.x[i] <= last) take(line.y[i]);
    if (line.mode !== "markers" && !line.filled) for (const edge of [first, last]) take(valueOn(line, edge));
  }
  return [low, high];
}

/** @param {Line[]} lines @param {[number, number]} limits @param {[number, number]} window @returns {[number, number]} */
function lossRange(lines, limits, [first, last]) {
  let [low, high] = [Infinity, -Infinity];
  for (const { x, y } of lines) {
    for (let i = 0; i < y.length; i++) {
      if (x[i] < Math.max(first, STEEP * last) || x[i] > last || !(y[i] <= limits[1])) continue;
      [low, high] = [Math.min(low, y[i]), Math.max(high, y[i])];
    }
  }
  const margin = (high - low) / 14;
  return margin > 0 ? [low - margin, high + margin] : limits;
}

/** The whole of a linear axis shows 0, unless it has limits. A zoom fits the curves in view, without a stack's faint members.
 * @param {Panel} panel @param {[number, number]} window @param {boolean} isZoomed @returns {[number, number]} */
export function valueRange({ lines, log, limits, steep }, window, isZoomed) {
  if (limits) return steep ? lossRange(lines, limits, window) : limits;
  const fitted = lines.filter((line) => !line.ghost && !(isZoomed && line.stage));
  let [low, high] = extent(fitted, log, window);
  if (low > high) return log ? [0.1, 1] : [0, 1];
  const ghosts = lines.filter((line) => line.ghost);
  if (high > 0 && !isZoomed) high = Math.max(high, Math.min(extent(ghosts, log, window)[1], GHOST_REACH * high));
  const fitsClosely = isZoomed && high - low > FINEST * Math.abs(high);
  if (log) {
    const margin = Math.max(Math.exp((Math.log(high) - Math.log(low)) * 0.04), 1.3);
    return [Math.max(low / margin, Number.MIN_VALUE), Math.min(high * margin, Number.MAX_VALUE)];
  }
  if (!fitsClosely) [low, high] = [Math.min(low, 0), Math.max(high, 0)];
  const margin = high / 14 - low / 14 || 1;
  return [low < 0 ? low - margin : Math.max(low - margin, 0), Math.min(high + margin, Number.MAX_VALUE)];
}

/** About one for each `spacing` pixels. @param {Scale} scale @param {number} spacing @param {number} finest */
export function ticks({ low, high, log, from, to }, spacing, finest = 0) {
  const count = Math.max(Math.abs(to - from) / spacing, 2);
  const found = [];
  if (log) {
    const decades = Math.log10(high) - Math.log10(low);
    const stride = Math.ceil(decades / count);
    const digits = decades < 1 ? [1, 1.5, 2, 3, 4, 5, 7] : decades * 2.5 < count ? [1, 2, 5] : [1];
    for (let power = Math.floor(Math.log10(low) / stride) * stride; power <= Math.log10(high); power += stride) {
      found.push(...digits.map((digit) => Number(`${digit}e${power}`)));
    }
    return found.filter((value) => value >= low && value <= high);
  }
  const rough = Math.max((high - low) / count, finest);
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  for (let n = Math.ceil(low / Number(step)); n * Number(step) <= high * (1 + 1e-12) && found.length < 50; n++) {
    found.push(Number((n * Number(step)).toPrecision(14)));
  }
  return found;
}

/** As the server writes them: 0.03, 3e-4, 2,000. @param {number} value */
export function shown(value, digits = 4) {
  const size = Math.abs(value);
  if (size >= 1000 && size < 1e13) return Math.round(value).toLocaleString("en");
  if (size === 0 || (size >= 1e-3 && size < 1000)) return String(Number(value.toPrecision(digits)));
  return value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
}

/** 20k and 1.5M, where that loses nothing. @param {number} step */
export function shownStep(step) {
  for (const [size, letter] of /** @type {const} */ ([
    [1e9, "B"],
    [1e6, "M"],
    [1e3, "k"],
  ])) {
    if (step >= size && step % (size / 10) === 0 && step >= 1e4) return `${step / size}${letter}`;
  }
  return Number.isInteger(step) ? step.toLocaleString("en") : shown(step, 8);
}
