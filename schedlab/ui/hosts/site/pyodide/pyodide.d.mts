// `build.py` puts Pyodide here.
export function loadPyodide(): Promise<any>;
