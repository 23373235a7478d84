// Run by `build.py` under Node: has Pyodide run `prepare.py`, with the folder that is being built at /build.

import { pathToFileURL } from "node:url";

const [folder] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${folder}/package/pyodide.mjs`).href);
const python = await loadPyodide({
  env: { PYTHONPATH: "/build/app:/build/dependencies", PYTHONDONTWRITEBYTECODE: "1" },
});
python.mountNodeFS("/build", folder);
python.runPython("from schedlab.ui.hosts.site import prepare; prepare.prepare()");
