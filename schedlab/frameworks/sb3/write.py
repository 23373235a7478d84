"""Where an export goes: into a zoo file, into the design's own script, or into a script of its own."""

from dataclasses import replace

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.sb3 import write_module
from schedlab.frameworks.sb3.run import SCRIPT_FORMAT
from schedlab.frameworks.sb3.script import write as script
from schedlab.frameworks.sb3.zoo import entries
from schedlab.frameworks.sb3.zoo import write as zoo
from schedlab.frameworks.scripts.write import own_script
from schedlab.frameworks.source import Source


def is_zoo_file(source: Source | None) -> bool:
    try:
        return source is not None and entries.detect(source) > 0
    except InputError:  # It is no YAML.
        return False


def write(design: Design, options: ExportOptions) -> Export:
    if options.into is not None and is_zoo_file(options.into):
        return zoo.write(design, options, options.into)
    draft = own_script(design, options, SCRIPT_FORMAT)
    patched = script.export(design, options, draft) if draft else []
    if isinstance(patched, Export):
        return patched
    made = write_module.write(design, options)
    return replace(made, diagnostics=(*patched, *made.diagnostics))


def excerpt(export: Export) -> str:
    if export.is_edit:
        return export.diff or export.why_unchanged
    return export.text.partition('\n"""\n')[2].replace("\n\n\n", "\n\n").strip() or export.text
