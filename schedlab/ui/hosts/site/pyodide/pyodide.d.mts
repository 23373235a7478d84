// `build.py` puts Pyodide here.
export function loadPyodide(options: object): Promise<any>;
