"""Reads Python without running it. It knows no framework.

There are two ways in. `script.Script` reads a script into a trace of events, and solves those for their curves.
`packages.Library` tells the reader what calls into a package mean, through the methods of `packages.ScriptReader`.
The subfolders are the reader's own.
"""
