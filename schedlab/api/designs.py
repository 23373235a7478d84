"""`import`: opening a design, a config or a script, and writing a design file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from schedlab.api import overwriting
from schedlab.api.arguments import Count, as_design, optional_count
from schedlab.api.result import Result
from schedlab.core.files import StrPath, write_atomic
from schedlab.design.file import dumps
from schedlab.design.model import Design
from schedlab.design.origin import Assumption
from schedlab.frameworks.functions.pointers import file_of
from schedlab.frameworks.importing import import_bytes, import_file, variants_of
from schedlab.frameworks.references import with_source_on_disk
from schedlab.frameworks.source import Imported, ReadOptions
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import Clock

Values = Mapping[str, Any]


def read_options(
    length: Count | None, values: Values | None, variant: str | None, arguments: str | Sequence[str], assume: bool
) -> ReadOptions:
    given = {name: str(value) for name, value in (values or {}).items()}
    words = arguments if isinstance(arguments, str) else tuple(arguments)
    return ReadOptions(given, optional_count(length, "length", 1), variant, words, assume)


def load(
    path: StrPath,
    *,
    length: Count | None = None,
    values: Values | None = None,
    variant: str | None = None,
    arguments: str | Sequence[str] = (),
    assume: bool = True,
) -> Result[Design]:
    """Open a design, config, script or project. A design file brings the source that it names, if that is unchanged.

    `FILE.py:FUNCTION` opens one function, or a scheduler's class. `length` is that of every schedule.
    `values` gives a script's settings by name, and `arguments` its command line.
    `variant` chooses an experiment or an entry point. Without `assume`, each default of a script is asked for.
    """
    result = _opened(import_file(path, read_options(length, values, variant, arguments, assume)))
    design = result.value
    opened = Path(file_of(path)).absolute()
    is_source = design.origin is not None and not design.loading.holds_source
    design = design.replace(loading=replace(design.loading, inputs=(opened,), source=opened if is_source else None))
    return Result(with_source_on_disk(design, opened), result.diagnostics)


def loads(
    text: str,
    *,
    length: Count | None = None,
    values: Values | None = None,
    variant: str | None = None,
    arguments: str | Sequence[str] = (),
    assume: bool = True,
) -> Result[Design]:
    """Open the text of a design, config or script, with the keywords of `load`. It reads no file."""
    return _opened(import_bytes(text.encode(), "text", read_options(length, values, variant, arguments, assume)))


def _opened(imported: Imported) -> Result[Design]:
    loading = replace(imported.design.loading, diagnostics=imported.diagnostics)
    return Result(imported.design.replace(loading=loading), imported.diagnostics)


def save(design: Design | Schedule, path: StrPath, *, with_source: bool | None = None) -> Result[None]:
    """Write the design file. It may replace a design file, but no log, config or script.

    The file names the design's source. It holds that text only `with_source`, or if the design was read with it.
    """
    design = as_design(design)
    if overwriting.kind_of(path) != overwriting.DESIGN:
        overwriting.protect(path, [design])
        overwriting.protect_other_kinds(path)
    write_atomic(path, dumps(design, Path(path).parent, with_source=with_source))
    return Result(None)


def capture(scheduler: object, length: int, *, clock: Clock = "updates") -> Result[Design]:
    """The design of a live scheduler, of which a copy is stepped, or of a function of the step."""
    from schedlab.frameworks import capture as capturing

    return Result(*capturing.capture(scheduler, length, clock))


def assumptions(design: Design | Schedule) -> tuple[Assumption, ...]:
    """The defaults, placeholders and given values that a script's curves rest on. `values=` takes their names."""
    return as_design(design).assumptions


def variants(path: StrPath) -> tuple[str, ...]:
    """What `variant=` can choose: a file's experiments, or a project's entry points. Empty if it holds one run."""
    return variants_of(path)
