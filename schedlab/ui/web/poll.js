// Asks the server for news of a followed run. It waits while the user or the server is busy, so nothing moves
// under the hand, and no slow tool is started again.

import { host } from "./host.js";
import { send } from "./mailbox.js";

/** The milliseconds of rest before each question, and between two looks at whether there is rest. */
const [REST, TICK] = [1500, 250];
const BUSY = "[data-sending], [data-uploading], [data-typing], .sl-menu[open]";

let isPressed = false;
let lastBusy = performance.now();

function isChoosing() {
  return CSS.supports("selector(:open)") && !!document.querySelector("select:open");
}

function tick() {
  const id = document.querySelector("[data-poll]")?.getAttribute("data-poll");
  if (!id || document.hidden) return;
  if (isPressed || isChoosing() || host.isBusy() || document.querySelector(BUSY)) lastBusy = performance.now();
  else if (performance.now() - lastBusy > REST) send(id);
}

export function startPolling() {
  for (const name of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) {
    const follow = (/** @type {Event} */ event) => {
      isPressed = /** @type {PointerEvent} */ (event).buttons > 0;
    };
    window.addEventListener(name, follow, true);
  }
  const pressedKey = () => {
    lastBusy = performance.now();
  };
  window.addEventListener("keydown", pressedKey, true);
  setInterval(tick, TICK);
}
