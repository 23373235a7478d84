"""The command line. It parses arguments, calls an operation of `schedlab.api`, and prints the result.

Results go to stdout, and messages to stderr. Exit 0 is success, 1 is a finding of severity `error` or a refused
export, and 2 is input that cannot be read or output that cannot be written.
"""

import sys

_INTERRUPTED = 130


def main() -> None:
    try:
        from schedlab.cli import running  # It takes long enough to import that Ctrl+C can come first.

        running.run()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
