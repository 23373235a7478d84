// Each tab's workspace in IndexedDB: a record, and the texts that it needs by digest. `workspace/storage.py` packs them.

import { host } from "./host.js";

const MOST_TABS = 20;
const TAB = "schedlab.tab";
/** In place of the time of the last edit: someone's link that was only looked at, and other work with no edit. */
const [THEIRS, UNEDITED] = [-1, 0];

/** This tab's last entry and its texts. @type {Entry | null} */
let entry = null;
/** The entry that this tab began with. @type {Entry | undefined} */
let inherited;
let isFromLink = false;
/** @type {Map<string, string>} */
let texts = new Map();
/** @type {Promise<IDBDatabase> | undefined} */
let opened;
/** @type {string | undefined} */
let tab;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function answer(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function database() {
  if (!opened) {
    const request = indexedDB.open(String(host.store), 1);
    request.onupgradeneeded = () => {
      request.result.createObjectStore("tabs", { keyPath: "tab" });
      request.result.createObjectStore("texts");
    };
    opened = answer(request);
  }
  return opened;
}

/** A duplicated tab inherits the name of its original, so only a reload keeps it. */
function ownName() {
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  tab ??=
    (visit?.type === "reload" && inherited?.tab === sessionStorage.getItem(TAB) && inherited?.tab) ||
    String(Math.random()).slice(2);
  return tab;
}

export function held() {
  return [...texts.keys()];
}

/** @param {Entry} one */
export function editTime(one) {
  return one.edited ?? one.time;
}

/** Entries with the same history have the same key. @param {Stored} record */
function historyKey(record) {
  return `${record.present} ${record.works}`;
}

/** @param {Entry[]} all */
function newestFirst(all) {
  return all.sort((a, b) => editTime(b) - editTime(a) || b.time - a.time);
}

async function entries() {
  return newestFirst(await answer((await database()).transaction("tabs").objectStore("tabs").getAll()));
}

/** @param {Entry} one @returns {Promise<Map<string, string>>} */
export async function textsOf(one) {
  const store = (await database()).transaction("texts").objectStore("texts");
  const values = await Promise.all(one.needs.map((digest) => answer(store.get(digest))));
  const pairs = one.needs.map((digest, index) => /** @type {const} */ ([digest, values[index]]));
  return new Map(pairs.filter(([, text]) => text !== undefined));
}

export async function hasWork() {
  return (await entries().catch(() => [])).length > 0;
}

/** The work of other tabs, each design once, and not the one on show. */
export async function recent() {
  const seen = new Set(entry ? [entry.record.works[entry.record.present]] : []);
  return (await entries()).filter(({ record }) => {
    const shown = record.works[record.present];
    return !seen.has(shown) && seen.add(shown);
  });
}

/** This tab's work, or else the work that was edited last. A link only finds the work that it was made of.
 * @param {string | undefined} link */
export async function load(link) {
  if (entry) return { entry, own: true, texts };
  const all = (await entries()).filter((one) => !link || one.link === link);
  const own = all.find((one) => one.tab === sessionStorage.getItem(TAB));
  inherited = own ?? all.find((one) => link || editTime(one) !== THEIRS);
  isFromLink = !!link;
  if (!inherited) return null;
  texts = await textsOf(inherited);
  return { entry: inherited, own: own !== undefined, texts };
}

/** A click or a change of page is no edit. @param {Stored} record */
function timeOfEdit(record) {
  const before = entry ?? inherited;
  if (before) return historyKey(before.record) === historyKey(record) ? editTime(before) : Date.now();
  if (record.works.length > 1) return Date.now();
  return isFromLink ? THEIRS : UNEDITED;
}

/** The copies that new tabs make go first, so that they push no work out. @param {Entry[]} all */
function surplus(all) {
  const seen = new Set();
  const latest = all.sort((a, b) => b.time - a.time);
  const copies = latest.filter(({ record }) => seen.has(historyKey(record)) || !seen.add(historyKey(record)));
  return [...latest.filter((one) => !copies.includes(one)), ...copies].slice(MOST_TABS);
}

/** One transaction, so that the store always holds a whole workspace. @param {Kept} kept */
export async function keep(kept) {
  const { record, needs, title, given } = kept;
  if (entry && entry.given === given && JSON.stringify(entry.record) === JSON.stringify(record)) return;
  const mine = new Map(kept.needs.map((digest) => [digest, kept.texts[digest] ?? texts.get(digest)]));
  const link = kept.query.d ?? null;
  const latest = { tab: ownName(), time: Date.now(), edited: timeOfEdit(record), record, needs, link, title, given };
  [entry, texts] = [latest, mine];
  try {
    const stores = (await database()).transaction(["tabs", "texts"], "readwrite");
    const [tabs, store] = [stores.objectStore("tabs"), stores.objectStore("texts")];
    const finished = new Promise((resolve, reject) => {
      stores.oncomplete = resolve;
      stores.onabort = () => reject(stores.error);
    });
    tabs.put(latest);
    /** @type {[Entry[], IDBValidKey[]]} */
    const [all, stored] = await Promise.all([answer(tabs.getAll()), answer(store.getAllKeys())]);
    const dropped = surplus(all);
    for (const old of dropped) tabs.delete(old.tab);
    const needed = new Set(all.flatMap((one) => (dropped.includes(one) ? [] : one.needs)));
    for (const digest of stored) if (!needed.has(String(digest))) store.delete(digest);
    for (const [digest, text] of mine) if (!stored.includes(digest)) store.put(text, digest);
    await finished;
  } finally {
    sessionStorage.setItem(TAB, latest.tab);
  }
}
