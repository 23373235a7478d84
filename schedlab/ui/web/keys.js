// Keys and clicks that belong to the whole page: Undo, Redo, and closing a menu.

import { host } from "./host.js";
import { send } from "./mailbox.js";

/** @param {EventTarget | null} target */
function hasUnsentText(target) {
  return target instanceof HTMLElement && target.matches("[data-typing]");
}

function openMenus() {
  return /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll(".sl-menu[open]")]);
}

/** What was typed is sent before whatever the hand does next. @param {EventTarget | null} target */
function finishTyping(target) {
  const box = document.querySelector("[data-typing]");
  if (box instanceof HTMLElement && box !== target) box.blur();
}

/** What the first press of a double click landed on. @type {EventTarget | null} */
let pressed = null;

/** When that has gone, as a menu's item does, the second must not hit what was beneath. @param {MouseEvent} event */
function spareWhatWasBeneath(event) {
  if (event.detail === 1 && event.type === "mousedown") pressed = event.target;
  if (event.detail < 2 || document.elementsFromPoint(event.clientX, event.clientY).some((one) => one === pressed))
    return;
  event.preventDefault();
  event.stopPropagation();
}

export function listen() {
  document.addEventListener("mousedown", spareWhatWasBeneath, { capture: true });
  document.addEventListener("click", spareWhatWasBeneath, { capture: true });
  document.addEventListener("pointerdown", ({ target }) => finishTyping(target), { capture: true });
  document.addEventListener("keydown", (press) => {
    const key = press.key?.toLowerCase();
    if (key === "escape") {
      for (const menu of openMenus()) {
        // Moving the focus first sends what was typed in it.
        if (menu.contains(document.activeElement)) menu.querySelector("summary")?.focus();
        menu.open = false;
      }
    } else if ((press.ctrlKey || press.metaKey) && (key === "z" || key === "y") && !hasUnsentText(press.target)) {
      press.preventDefault();
      send(key === "y" || press.shiftKey ? "redo" : "undo");
    }
  });
  for (const kind of ["click", "focusin"]) {
    document.addEventListener(kind, ({ target }) => {
      const isOnPage = target instanceof Element && target.isConnected && target !== host.scroller();
      for (const menu of openMenus())
        if ((isOnPage || kind === "click") && !menu.contains(/** @type {Node} */ (target))) menu.open = false;
    });
  }
}
