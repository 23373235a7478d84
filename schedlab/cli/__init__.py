"""The command line. It parses arguments, calls an operation of `schedlab.api`, and prints the result.

Results go to stdout, and messages to stderr. Exit 0 is success, 1 is a finding of severity `error` or a refused
export, and 2 is input that cannot be read or output that cannot be written.
"""

import atexit
import gc
import os
import sys

_INTERRUPTED = 130
_ALLOCATIONS_PER_COLLECTION = 200_000


def _tune_for_a_short_life() -> None:
    """Most of a command's objects come from its imports and live to its end, so looking for garbage is mostly idle."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Their search reads every installed package.


def main() -> None:
    _tune_for_a_short_life()
    try:
        from schedlab.cli import running  # It takes long enough to import that Ctrl+C can come first.

        running.run()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
