"""Other programs' files: configs and scripts come in as designs, and designs go out as exports.

Each folder is one framework, whose `FRAMEWORK` is listed in `registry`. The modules beside them name none.
The names here load on first use, since opening a design needs none of the exports.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from schedlab.frameworks.export import Export, ExportOptions
    from schedlab.frameworks.exporting import export_design
    from schedlab.frameworks.importing import import_bytes, import_file, open_design, read_design, variants_of
    from schedlab.frameworks.source import Imported, ReadOptions

__all__ = [
    "Export",
    "ExportOptions",
    "Imported",
    "ReadOptions",
    "export_design",
    "import_bytes",
    "import_file",
    "open_design",
    "read_design",
    "variants_of",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'schedlab.frameworks' has no attribute {name!r}")
    if name.lower().startswith("export"):
        from schedlab.frameworks import exporting

        return getattr(exporting, name)
    from schedlab.frameworks import importing

    return getattr(importing, name)
