"""One operation for each command. The command line, the Python API and the app all call these.

An operation takes plain arguments, and gives a `Result`: its value, with its diagnostics. It prints and logs nothing.
`public` turns each into the function of that name in `schedlab`. What is slow to import is imported where it is used.
"""
