"""Training logs, told apart by content and read into one shape."""

from schedlab.traces.registry import READERS, is_log, read_learning_rate, read_trace, read_uploads
from schedlab.traces.trace import Ambiguous, Reading, Series, Trace, Track

__all__ = [
    "READERS",
    "Ambiguous",
    "Reading",
    "Series",
    "Trace",
    "Track",
    "is_log",
    "read_learning_rate",
    "read_trace",
    "read_uploads",
]
