"""Prints the trace of a script, for those who work on the reader: `python -m schedlab.frameworks train.py`."""

import sys

from schedlab.core.errors import InputError
from schedlab.core.terminal import printable
from schedlab.frameworks.detection import format_of
from schedlab.frameworks.importing import file_source
from schedlab.frameworks.scripts.reading import Reading, read_with
from schedlab.frameworks.source import ReadOptions
from schedlab.pyreader.printing import format_trace


def trace_of(path: str) -> str:
    """The trace as the reader leaves it, before any curve is worked out. So a script that is refused has one too."""
    source = file_source(path)
    format = format_of(source)
    if format is None or format.library is None:
        raise InputError(path, "It is no script of a framework that schedlab knows.")
    library = format.library

    def printed(reading: Reading) -> str:
        reading.follow(library.sought)
        return format_trace(reading.script.trace)

    return read_with(source, ReadOptions(), library, printed)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit("Usage: python -m schedlab.frameworks SCRIPT")
    try:
        print(*map(printable, trace_of(sys.argv[1]).split("\n")), sep="\n")
    except InputError as error:
        sys.exit(printable(str(error)))
