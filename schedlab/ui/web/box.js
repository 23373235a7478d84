// A box to type in, and the slider under a number.

import { chartOf } from "./chart.js";
import { h } from "./dom.js";
import { frameAt } from "./fan.js";
import { fetchFan, isPending, send } from "./mailbox.js";

/** The id of the slider that the hand holds. @type {string | undefined} */
let held;

/** @param {Control} box @param {HTMLInputElement} input */
function commit(box, input) {
  if (!input.hasAttribute("data-typing")) return;
  input.removeAttribute("data-typing");
  send(String(box.id), input.value);
}

/** @param {Control} box @param {KeyboardEvent} press */
function pressed(box, press) {
  const input = /** @type {HTMLInputElement} */ (press.currentTarget);
  const by = { ArrowUp: 1, ArrowDown: -1 }[press.key];
  if (press.key === "Enter" && !press.isComposing && (!box.lines || press.ctrlKey || press.metaKey)) {
    commit(box, input);
    if (box.submits) send(box.submits);
  } else if (press.key === "Escape" && !box.lines && !input.closest(".sl-menu")) {
    input.removeAttribute("data-typing");
    input.value = box.value;
  } else if (by && box.slider) {
    press.preventDefault();
    const { stops, position } = box.slider;
    const from = stops.includes(input.value) ? stops.indexOf(input.value) : position;
    input.value = stops[Math.min(Math.max(from + by, 0), stops.length - 1)];
    input.toggleAttribute("data-typing", true);
    commit(box, input);
  }
}

/** The curve follows the thumb through a fan of frames, and the exact one comes after the release.
 * @param {Control} box @param {HTMLInputElement} range */
function grab(box, range) {
  const chart = chartOf(range);
  const drag = new AbortController();
  held = box.id;
  /** @type {Fan | undefined} */
  let fan;
  let moved = false;
  const follow = () => {
    if (fan?.stops && fan.frames.length && moved && !drag.signal.aborted) {
      chart?.preview(frameAt(fan, fan.stops[range.valueAsNumber]));
    }
  };
  fetchFan(String(box.id), drag.signal, (answer) => {
    fan = answer;
    follow();
  });
  range.addEventListener(
    "input",
    () => {
      moved = true;
      follow();
    },
    drag,
  );
  for (const end of ["pointerup", "pointercancel", "touchend"]) {
    window.addEventListener(
      end,
      () =>
        setTimeout(() => {
          drag.abort();
          held = undefined;
          chart?.settle();
        }),
      drag,
    );
  }
}

/** @param {Control} box @param {number} applied */
function slider(box, applied) {
  const { stops, position } = box.slider;
  const id = String(box.id);
  /** @param {Event} event */
  const rangeOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);
  return h("input", {
    key: "slider",
    type: "range",
    // The box takes the same steps with the arrow keys.
    tabindex: -1,
    min: 0,
    max: stops.length - 1,
    "aria-label": `Drag ${box.label}`,
    "aria-valuetext": box.value,
    onpointerdown: (/** @type {Event} */ event) => grab(box, rangeOf(event)),
    oninput: (/** @type {Event} */ event) => {
      const input = rangeOf(event).parentElement?.querySelector("input");
      if (input) input.value = stops[rangeOf(event).valueAsNumber];
    },
    onchange: (/** @type {Event} */ event) => {
      const number = send(id, stops[rangeOf(event).valueAsNumber]);
      chartOf(rangeOf(event))?.awaits(number);
    },
    ref: (/** @type {HTMLInputElement} */ range) => {
      if (held !== id && !isPending(id, applied)) range.value = position;
    },
  });
}

/** @param {Control} box @param {number} applied */
export function boxOf(box, applied) {
  const id = String(box.id);
  const input = h(box.lines ? "textarea" : "input", {
    "data-id": id,
    rows: box.lines,
    placeholder: box.placeholder,
    title: box.help,
    spellcheck: "false",
    autocomplete: "off",
    "aria-label": box.label,
    "aria-invalid": box.error && "true",
    oninput: (/** @type {Event} */ event) => /** @type {Element} */ (event.target).toggleAttribute("data-typing", true),
    onblur: (/** @type {Event} */ event) => commit(box, /** @type {HTMLInputElement} */ (event.target)),
    onkeydown: (/** @type {KeyboardEvent} */ press) => pressed(box, press),
    ref: (/** @type {HTMLInputElement} */ element) => {
      const isInHand = element.hasAttribute("data-typing") || held === id || isPending(id, applied);
      if ((!isInHand || !element.dataset.drawn) && element.value !== box.value) element.value = box.value;
      element.dataset.drawn = "yes";
    },
  });
  return h(
    "div",
    { key: id, class: `sl-field ${box.wide ? "sl-wide" : ""} ${box.lines ? "sl-whole" : ""}` },
    h("label", {}, !box.unlabelled && h("span", { title: box.help }, box.label), input),
    box.slider && slider(box, applied),
    box.note && h("small", { class: "sl-comes-to" }, box.note),
    box.error && h("p", { class: "sl-text sl-error", role: "alert" }, box.error),
  );
}
