// The site's Python, off the page's thread. `engine.py` answers each letter with a view.

import { loadPyodide } from "./pyodide/pyodide.mjs";

const PACKAGES = "/packages";
const BLOCK = 512;

/** Pyodide's own unpacking runs in Python, and takes several times as long. @param {any} files @param {Uint8Array} tar */
function unpack(files, tar) {
  const decoder = new TextDecoder();
  const field = (/** @type {number} */ at, /** @type {number} */ size) =>
    decoder.decode(tar.subarray(at, at + size)).split("\0")[0];
  for (let at = 0; tar[at]; ) {
    const path = `${PACKAGES}/${field(at + 345, 155)}/${field(at, 100)}`;
    const size = Number.parseInt(field(at + 124, 12), 8);
    if (field(at + 156, 1) === "5") files.mkdirTree(path);
    else files.writeFile(path, tar.subarray(at + BLOCK, at + BLOCK + size), { canOwn: true });
    at += BLOCK * (1 + Math.ceil(size / BLOCK));
  }
}

/** @param {string} name */
async function download(name) {
  const response = await fetch(new URL(`${name}.pack`, import.meta.url));
  if (!response.ok || !response.body) throw new Error(`${response.url} gave ${response.status}.`);
  const unzipped = new Response(response.body.pipeThrough(new DecompressionStream("gzip")));
  return new Uint8Array(await unzipped.arrayBuffer());
}

/** An import cannot wait for a promise. @param {any} python @param {string} name */
function downloadNow(python, name) {
  const request = new XMLHttpRequest();
  request.open("GET", new URL(`${name}.pack`, import.meta.url), false);
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200) throw new Error(`${request.responseURL} gave ${request.status}.`);
  unpack(python.FS, python.pyimport("gzip").decompress(python.toPy(request.response)).toJs());
}

async function load() {
  const [python, tar] = await Promise.all([loadPyodide(), download("app")]);
  unpack(python.FS, tar);
  python.pyimport("sys").path.append(PACKAGES);
  return python;
}

const loading = load();
/** @type {((letter: string) => string) | undefined} */
let answer;

self.onmessage = async ({ data }) => {
  try {
    const python = await loading;
    const progress = (/** @type {number} */ share, /** @type {string} */ label) =>
      postMessage({ progress: [label, share] });
    answer ??= python
      .pyimport("schedlab.ui.hosts.site.engine")
      .started(data.visit, (/** @type {string} */ name) => downloadNow(python, name), progress);
    postMessage({ drawn: answer?.(data.letter) });
  } catch (error) {
    postMessage({ failure: String(error) });
  }
};
