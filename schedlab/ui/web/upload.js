// Files that the user chooses or drops, sent in batches that `uploads.py` puts together.

import { h } from "./dom.js";
import { ask } from "./mailbox.js";
import { showStatus } from "./status.js";

const BATCH_BYTES = 6_000_000;

/** @typedef {{name: string, file: File}} Chosen */

/** @param {Blob} blob @returns {Promise<string>} */
function base64Of(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** Small files come first, so that a run's checkpoints do not push its logs out.
 * @param {Chosen[]} chosen @param {number} limit */
function beyond(chosen, limit) {
  let size = 0;
  return chosen
    .toSorted((a, b) => a.file.size - b.file.size)
    .filter(({ file }) => {
      size += file.size;
      return size > limit;
    });
}

/** @param {Chosen[]} chosen */
function batchesOf(chosen) {
  /** @type {{file: number, name: string, blob: Blob}[][]} */
  const batches = [[]];
  let room = BATCH_BYTES;
  for (const [index, { name, file }] of chosen.entries()) {
    for (let start = 0; start === 0 || start < file.size; start += BATCH_BYTES) {
      const blob = file.slice(start, start + BATCH_BYTES);
      if (blob.size > room) {
        batches.push([]);
        room = BATCH_BYTES;
      }
      batches.at(-1)?.push({ file: index, name, blob });
      room -= blob.size;
    }
  }
  return batches;
}

/** @param {Control} node @param {Chosen[]} chosen */
async function sendBatches(node, chosen) {
  /** @type {string[]} */
  const suffixes = node.suffixes;
  const wanted = chosen.filter(
    ({ name }) => !suffixes.length || suffixes.some((end) => name.toLowerCase().endsWith(end)),
  );
  const left = beyond(wanted, node.limit);
  const batches = batchesOf(wanted.filter((one) => !left.includes(one)));
  for (const [number, batch] of batches.entries()) {
    if (batches.length > 1) showStatus("Opening your files", number / batches.length);
    const pieces = await Promise.all(batch.map(async ({ blob, ...rest }) => ({ ...rest, data: await base64Of(blob) })));
    const last = number === batches.length - 1;
    await ask(String(node.id), { number, pieces, last, too_large: left.map(({ name }) => name) });
  }
}

/** @param {Control} node @param {Chosen[] | Promise<Chosen[]>} chosen */
async function upload(node, chosen) {
  document.documentElement.toggleAttribute("data-uploading", true);
  try {
    await sendBatches(node, await chosen);
    showStatus();
  } catch {
    showStatus("A file could not be read. If it is still being written, open a copy of it.");
  }
  document.documentElement.toggleAttribute("data-uploading", false);
}

/** The files of a dropped file or folder. @param {FileSystemEntry} entry @returns {Promise<Chosen[]>} */
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((...settle) => reader.readEntries(...settle));
    if (!some.length) return found;
    found.push(...(await Promise.all(some.map(filesIn))).flat());
  }
}

/** @param {DataTransferItem} item @returns {Promise<Chosen[]>} */
async function dropped(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (entry?.isDirectory) return filesIn(entry);
  return file ? [{ name: file.name, file }] : [];
}

/** A panel opens at the top of the page, which may be far above the button that asked for it.
 * @param {HTMLElement} element */
function showPanel(element) {
  if (element.dataset.seen) return;
  element.dataset.seen = "yes";
  const panel = element.closest(".sl-sheet");
  if (panel) requestAnimationFrame(() => panel.scrollIntoView({ block: "nearest" }));
}

/** @param {Control} node */
export function uploader(node) {
  const input = h("input", {
    type: "file",
    multiple: node.takes === "files",
    webkitdirectory: node.takes === "folder",
    "aria-label": node.label,
    onchange: (/** @type {Event} */ event) => {
      const element = /** @type {HTMLInputElement} */ (event.currentTarget);
      const chosen = [...(element.files ?? [])].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
      if (chosen.length) upload(node, chosen);
      element.value = "";
    },
  });
  const ondrop = (/** @type {DragEvent} */ drop) => {
    drop.preventDefault();
    const items = Promise.all([...(drop.dataTransfer?.items ?? [])].map(dropped));
    upload(
      node,
      items.then((each) => each.flat()),
    );
  };
  const what = { file: "a file", files: "files", folder: "a folder" }[String(node.takes)];
  const choose = h("span", { class: "sl-button" }, `Choose ${what}`);
  const zone = h("span", { class: "sl-dropzone" }, choose, h("span", { class: "sl-caption" }, "or drop here"));
  const ondragover = (/** @type {Event} */ over) => over.preventDefault();
  return h("label", { key: node.id, class: "sl-upload", ondragover, ondrop, ref: showPanel }, node.label, input, zone);
}
