"""The app as static files. `build` writes them, and `engine` runs in the visitor's browser, on Pyodide."""
