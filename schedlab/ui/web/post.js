// What a view carries beside its controls: the confirmations, the work to be kept, and the address.

import { host } from "./host.js";
import * as mailbox from "./mailbox.js";
import * as storage from "./storage.js";

const PATIENCE = 3000;
const DRAFT = "schedlab.draft";

/** @type {View} */
let now;
/** The session to which the stored work was last offered. */
let greeted = "";
/** The session that may overwrite the stored work: it has taken that, or there was none. */
let trusted = "";
let opened = 0;
let saving = 0;

/** @param {number} change */
function busy(change) {
  saving += change;
  document.documentElement.toggleAttribute("data-saving", saving > 0);
}

/** Text that is still in its box outlives a reload. */
window.addEventListener("pagehide", () => {
  const box = /** @type {HTMLInputElement | null} */ (document.querySelector("[data-typing]"));
  if (box && host.store) sessionStorage.setItem(DRAFT, JSON.stringify([location.href, box.dataset.id, box.value]));
});

function sendDraft() {
  const [address, id, text] = JSON.parse(sessionStorage.getItem(DRAFT) ?? "[]");
  sessionStorage.removeItem(DRAFT);
  if (address === location.href) mailbox.send(id, text);
}

/** @param {string} session */
async function offerStored(session) {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const found = await storage.load(query.d).catch(() => null);
  const stored = {
    record: found?.entry.record ?? null,
    texts: Object.fromEntries(found?.texts ?? []),
    given: found?.entry.given ?? null,
    own: found?.own ?? false,
    query,
  };
  for (let attempt = 0; now.session === session && !now.restored && (found || now.waiting); attempt++) {
    if (!attempt || host.losesLetters) host.post({ session, attempt, stored });
    for (let waited = 0; waited < PATIENCE && !now.restored; waited += 10) {
      await new Promise((done) => setTimeout(done, 10));
    }
  }
  if (now.session === session) trusted = session;
  sendDraft();
}

async function carry() {
  const view = now;
  if (trusted !== view.session) return;
  mailbox.connect(view);
  host.showAddress(view);
  if (!view.kept) return;
  busy(1);
  const failed = await storage.keep(view.kept).then(
    () => false,
    () => true,
  );
  document.documentElement.toggleAttribute("data-not-kept", failed);
  busy(-1);
}

/** @param {View} view */
export function receive(view) {
  now = view;
  if (view.opened !== opened) host.scroller()?.scrollTo(0, 0);
  opened = view.opened;
  document.documentElement.dataset.session = view.session;
  if (!host.store) trusted = greeted = view.session;
  if (greeted === view.session) {
    carry();
    return;
  }
  greeted = view.session;
  busy(1);
  offerStored(view.session)
    .catch(() => {}) // A browser that refuses its storage has no draft either.
    .then(carry)
    .finally(() => busy(-1));
}
