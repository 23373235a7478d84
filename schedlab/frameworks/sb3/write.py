"""Where an export goes: into a zoo file, into the design's own script, or into a script of its own."""

from dataclasses import replace

from schedlab.core.diagnostics import warning
from schedlab.core.errors import InputError
from schedlab.core.hints import Hint, Option
from schedlab.design.model import Design
from schedlab.frameworks.export import LEFT_OUT, Export, ExportOptions
from schedlab.frameworks.sb3 import write_module
from schedlab.frameworks.sb3.plan import has_lessons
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
        keys = "env_wrapper: curriculum.CurriculumWrapper and callback: curriculum.CurriculumCallback"
        return _without_lessons(design, zoo.write(design, options, options.into), f"add {keys} to the entry")
    draft = own_script(design, options, SCRIPT_FORMAT)
    patched = script.export(design, options, draft) if draft else []
    if isinstance(patched, Export):
        how = "wrap each environment in its CurriculumWrapper, and give learn() its CurriculumCallback"
        return _without_lessons(design, patched, how)
    made = write_module.write(design, options)
    return replace(made, diagnostics=(*patched, *made.diagnostics))


def _without_lessons(design: Design, export: Export, how: str) -> Export:
    """An edit of the user's own file, which has no room for the curriculum's code."""
    if not has_lessons(design):
        return export
    hint = Hint("Export it as curriculum.py with ", Option("to", "gymnasium"), f". Then {how}.")
    return export.noting(warning(LEFT_OUT, "The curriculum: it needs a module of its own beside this file.", hint))


def excerpt(export: Export) -> str:
    if export.is_edit:
        return export.diff or export.why_unchanged
    body = export.text.partition('\n"""\n')[2].partition("\n# A run saves this")[0]
    return body.replace("\n\n\n", "\n\n").strip() or export.text
