// The one queue of messages to Python. Each has a number, and is sent until Python has confirmed it.

import { bytesOf, save } from "./files.js";
import { host } from "./host.js";
import { held } from "./storage.js";

const PATIENCE = 2000;

/** @type {{number: number, id: string, value: unknown, preview: boolean, done: (answer: Answer) => void}[]} */
let outbox = [];
/** The number of each control's last edit. @type {Map<string, number>} */
const lastEdit = new Map();
let count = 0;
let confirmed = 0;
/** The last message that an earlier session confirmed. */
let firstOfSession = 0;
let attempts = 0;
let timer = 0;
let session = "";

export function flush() {
  clearTimeout(timer);
  document.documentElement.toggleAttribute("data-sending", outbox.length > 0);
  if (!outbox.length || !session) return;
  const messages = outbox.map(({ number, id, value, preview }) => ({ number, id, value, preview }));
  host.post({ session, confirmed, held: held(), attempt: attempts++, messages });
  if (host.losesLetters) timer = window.setTimeout(flush, PATIENCE * Math.min(attempts, 5));
}

/** It is settled once Python has applied the message.
 * @param {string} id @param {unknown} value @param {boolean} preview @returns {Promise<Answer>} */
export function ask(id, value, preview = false) {
  return new Promise((done) => {
    outbox.push({ number: ++count, id, value, preview, done });
    flush();
  });
}

/** An edit, or a press of a button. Gives its number. @param {string} id @param {unknown} value */
export function send(id, value = null) {
  lastEdit.set(id, count + 1);
  ask(id, value).then(({ file }) => file && save(file.name, new Blob([bytesOf(file.content)])));
  return count;
}

/** The frames for a drag: those that come at once, and then all of them.
 * @param {string} id @param {AbortSignal} drag @param {(fan: Fan | undefined) => void} use */
export async function fetchFan(id, drag, use) {
  const { fan } = await ask(id, false, true);
  use(fan);
  if (fan?.partial && !drag.aborted) use((await ask(id, true, true)).fan);
}

/** Whether a view that was drawn after message `applied` is behind this control. @param {string} id @param {number} applied */
export function isPending(id, applied) {
  return (lastEdit.get(id) ?? 0) > Math.max(applied, firstOfSession);
}

/** @param {View} view */
export function connect(view) {
  const isNew = session !== view.session;
  if (isNew) firstOfSession = confirmed;
  session = view.session;
  for (const message of outbox.filter(({ number }) => number <= view.applied)) {
    confirmed = message.number;
    message.done(view.answers[message.number] ?? {});
  }
  outbox = outbox.filter(({ number }) => number > confirmed);
  if (!outbox.length) attempts = 0;
  if (isNew || !outbox.length) flush();
}
