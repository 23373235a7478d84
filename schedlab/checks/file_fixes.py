"""A fix of a config's or a script's text, as a fix of the design that was imported from it."""

from dataclasses import replace
from functools import partial

from schedlab.core.diagnostics import Fix
from schedlab.curriculum.model import Curriculum
from schedlab.design import merging
from schedlab.design.model import Design
from schedlab.design.origin import Remark
from schedlab.frameworks.importing import import_origin, import_source, origin_format
from schedlab.frameworks.lint import FileFix
from schedlab.frameworks.scripts.search import mended as mended_script
from schedlab.frameworks.source import ReadOptions, Source


def design_fix(fix: FileFix | Fix[Design] | None) -> Fix[Design] | None:
    return Fix(fix.label, partial(_mend_origin, fix)) if isinstance(fix, FileFix) else fix


def script_fix(remark: Remark) -> Fix[Design] | None:
    return Fix(remark.fix, partial(_mend_script, remark)) if remark.mends else None


def _mend_script(remark: Remark, design: Design) -> Design:
    if (origin := design.origin) is None or remark not in origin.remarks:
        return design
    texts = (origin, mended_script(origin, remark.mends))
    old, new = (import_origin(each, ReadOptions.of(origin)).design for each in texts)
    return merging.read_again(old, design, new)


def _mend_origin(fix: FileFix, design: Design) -> Design:
    """Mend the design's file and read it again. What the user has edited since stays."""
    if design.origin is None:
        return design
    source, variant = Source.from_origin(design.origin), design.origin.variant
    imported = import_source(source, options := ReadOptions.of(design.origin), origin_format(design))
    # A variant's label can hold the value that is mended, so it is found again by its number.
    number = str(imported.variants.index(variant) + 1) if variant else None
    mended = Source(source.name, fix.mend(source), source.encoding)
    old, new = imported.design, import_source(mended, replace(options, variant=number)).design
    edited = {name: s for name, s in design.schedules.items() if s != old.schedules.get(name)}
    kept = {name: s for name, s in new.schedules.items() if name in design.schedules or name not in old.schedules}
    run = new.run if design.run == old.run else design.run
    curriculum = _mended_curriculum(design.curriculum, old.curriculum, new.curriculum)
    return design.replace(
        schedules=kept | edited, origin=new.origin and new.origin.after(design.origin), run=run, curriculum=curriculum
    )


def _mended_curriculum(own: Curriculum | None, old: Curriculum | None, new: Curriculum | None) -> Curriculum | None:
    """No config has a learner, so having one is no edit of the file's lessons."""
    if (own and own.replace(learner=None)) != old:
        return own
    return new and new.replace(learner=own and own.learner)
