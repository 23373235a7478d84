// Run by `build.py` under Node: has Pyodide run `prepare.py`, with the folder that is being built at /build.

import { pathToFileURL } from "node:url";

const [folder] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${folder}/package/pyodide.mjs`).href);
const python = await loadPyodide({
  env: { PYTHONDONTWRITEBYTECODE: "1" },
});
python.mountNodeFS("/build", folder);
try {
  python.runPython('import sys; sys.path += ["/build/app", "/build/dependencies"]');
  python.runPython("from schedlab.ui.hosts.site import prepare; prepare.prepare()");
} catch (error) {
  // Node would print the whole of Pyodide's one line of source.
  console.error(error.message);
  process.exitCode = 1;
}
