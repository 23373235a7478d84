"""A design against the learning rate that its run logged."""

from dataclasses import replace
from functools import lru_cache, partial

from schedlab.checks.file_fixes import with_rereading
from schedlab.core.diagnostics import Diagnostic, Fix, Rule, info, warning
from schedlab.core.errors import InputError
from schedlab.core.hints import NO_HINT, Command, Hint, Option
from schedlab.core.location import in_schedule
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.frameworks.editing import with_given, with_value
from schedlab.frameworks.source import Source
from schedlab.frameworks.stored import causes_in, findings_in
from schedlab.logs import Trace
from schedlab.runs.plan.comparison import compare
from schedlab.runs.plan.figures import DEVICES
from schedlab.runs.plan.verdict import Comparison
from schedlab.sources.patches import Patch

LOG_DIFFERS = Rule(
    "log-differs",
    "warning",
    "The logged learning rate is not the planned one. The finding names the cause, if one fits",
)
LOG_AGREES, LOG_UNDECIDED = "log-agrees", "log-undecided"
_NO_RATE = warning(
    LOG_UNDECIDED,
    "The log has no learning rate for this plan, so the two are not compared.",
    Hint("If a column holds it, name that with ", Option("rate"), "."),
)


@lru_cache(maxsize=2)
def comparisons(design: Design, trace: Trace) -> tuple[Comparison, ...]:
    return tuple(compare(design, trace))


def differences(design: Design, trace: Trace) -> list[Diagnostic]:
    return [as_diagnostic(each, design, trace) for each in comparisons(design, trace) if each.verdict == "differs"]


def remarks(design: Design, trace: Trace) -> list[Diagnostic]:
    """All that the comparison has to say beside its findings. A log of rewards may be there for the lessons alone."""
    found = comparisons(design, trace)
    if not found:
        return [_NO_RATE] if design.learning_rate() and not (design.curriculum and trace.tracks) else []
    said = [as_diagnostic(each, design, trace) for each in found if each.verdict != "differs"]
    return [*said, *(note for each in found for note in each.rate.diagnostics)]


def implied(design: Design, trace: Trace) -> dict[str, int]:
    """The values that a log which agrees gives to the design's placeholders."""
    found = comparisons(design, trace)
    return dict(found[0].implied) if len(found) == 1 and found[0].verdict == "agrees" else {}


def as_diagnostic(found: Comparison, design: Design, trace: Trace) -> Diagnostic:
    name, pairing = found.filled.name, found.pairing
    if found.verdict == "undecided":
        return warning(LOG_UNDECIDED, found.message)
    if found.verdict == "agrees":
        origin = found.filled.design.origin
        mistakes = " and ".join(sorted(causes_in(origin))) if origin else ""
        confirmed = f" That plan is the code as it is written, with its {mistakes}." if mistakes else ""
        return info(LOG_AGREES, found.message + confirmed)
    assert pairing is not None and found.row is not None
    step = min(int(pairing.places[found.row]), design.schedules[name].length)
    details: dict[str, object] = {"step": found.step, "cause": found.cause, "factor": found.factor}
    details["others"] = list(found.others)
    hint = Hint(Command("fit"), " names the logged shape.") if found.cause == "unknown" else NO_HINT
    finding = LOG_DIFFERS.at(in_schedule(name, step), found.message, _as_it_ran(found), hint=hint)
    if of_processes := _of_processes(found, design, trace):
        launched, mistake = of_processes
        finding = replace(finding, message=f"{found.message} {mistake.message}", fix=mistake.fix)
        details |= {"patch": patch} if (patch := _patch(launched, mistake)) else {}
    return replace(finding, details=details)


def _as_it_ran(found: Comparison) -> Fix[Design] | None:
    """The run may be what was meant, and the file is then out of date. A fault of the clock is in neither."""
    first, name = found.explanations[0], found.filled.name
    schedule = found.filled.design.schedules[name]
    if (
        found.others
        or found.implied
        or (found.pairing and found.pairing.curve.group)
        or first.peak_factor
        or not found.factor
    ):
        return None
    if first.cause == "other-peak" and schedule.live.closed_form:
        base = float(f"{schedule.base * found.factor:.4g}")
        return Fix(f"Set the base to the run's {show(base, 4)}", partial(with_value, name=name, key="base", value=base))
    if first.cause in ("other-length", "outlasted") and found.pairing and found.pairing.ends_at(first.steps[0]):
        length = round(first.steps[0])
        if found.rate.length and found.rate.length * found.pairing.unit != length:
            return None
        return Fix(
            f"Set the length to the run's {length:,}", partial(with_value, name=name, key="length", value=length)
        )
    return None


def _of_processes(found: Comparison, design: Design, trace: Trace) -> tuple[Design, Diagnostic] | None:
    """The script as so many processes run it, and the mistake that it then has, if that is what the log shows."""
    if found.cause != "stepped-too-often" or design.origin is None or not found.factor:
        return None
    unstated = [each.name for each in design.assumptions if each.kind != "given" and each.value == "1"]
    for name in filter(DEVICES.search, unstated):
        values = {name: round(found.factor)}
        try:
            launched = with_given(design, values)
        except InputError:
            continue
        assert launched.origin is not None
        new = causes_in(launched.origin) - causes_in(design.origin)
        mistakes = [each for each in findings_in(launched.origin) if each.code in new]
        if mistakes and any(each.verdict == "agrees" for each in compare(launched, trace)):
            told = replace(
                mistakes[0], message=f"With {name} = {values[name]} the script does that. {mistakes[0].message}"
            )
            return launched, after_giving(with_rereading(told), values)
    return None


def after_giving(finding: Diagnostic, values: dict[str, int]) -> Diagnostic:
    """A finding of the design with these values, whose fix takes the design without them."""
    if (fix := finding.fix) is None or not values:
        return finding
    return replace(finding, fix=Fix(fix.label, lambda design: fix.apply(with_given(design, values))))


def _patch(design: Design, finding: Diagnostic) -> str:
    before, after = design.origin, finding.fix.apply(design).origin if finding.fix else None
    if before is None or after is None or (source := Source.from_origin(before)).is_notebook:
        return ""
    patches = [Patch(source.path, before.text, after.text)]
    patches += [Patch(old.name, old.text, new.text) for old, new in zip(before.files, after.files, strict=False)]
    return "".join(patch.diff for patch in patches)
