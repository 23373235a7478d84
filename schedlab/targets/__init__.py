"""Other programs' files: configs and scripts come in as designs, and designs go out as exports.

`readers.READERS` and `writers.TARGETS` are the two registries. Their modules load on first use.
"""

from schedlab.targets.export import Export, ExportOptions, Target
from schedlab.targets.fidelity import Fidelity, Tolerance
from schedlab.targets.readers import READERS, check_origin, import_bytes, import_file, open_design, read_design
from schedlab.targets.source import Imported, ReadOptions
from schedlab.targets.writers import TARGETS, export_design

__all__ = [
    "READERS",
    "TARGETS",
    "Export",
    "ExportOptions",
    "Fidelity",
    "Imported",
    "ReadOptions",
    "Target",
    "Tolerance",
    "check_origin",
    "export_design",
    "import_bytes",
    "import_file",
    "open_design",
    "read_design",
]
