"""The panels under the header: Open, the questions that a script raises, and how a file was read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from schedlab.core.errors import InputError, quoted
from schedlab.frameworks.functions.pointers import pointer_in
from schedlab.frameworks.source import LENGTH
from schedlab.logs import is_log
from schedlab.pyreader.project import CODE_SUFFIXES, PROJECT_FILES
from schedlab.ui import controls, fit, page
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.loss import card
from schedlab.ui.loss import opening as loss_opening
from schedlab.ui.outcomes import Outcome
from schedlab.ui.workspace import Reading, Workspace, opening, planned_runs, storage
from schedlab.ui.workspace.model import Upload
from schedlab.ui.workspace.opening import WAITING, Opened

_PANEL, _PASTED, _QUESTIONS = "open.panel", "open.text", f"{WAITING}.questions"
_EXAMPLE = (
    "optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4)\nscheduler = CosineAnnealingLR(optimizer, T_max=100)"
)


def is_open(space: Workspace) -> bool:
    return bool(space.choice(_PANEL, None))


def toggled(space: Workspace) -> Workspace:
    return space.choose(_PANEL, None if is_open(space) else "any")


def for_code(space: Workspace) -> Workspace:
    return space.choose(_PANEL, "any")


def for_a_run(space: Workspace) -> Workspace:
    return space.choose(_PANEL, "run")


def _opened(space: Workspace, uploads: Sequence[Upload], here: str) -> Opened:
    """A config that is opened on the Curriculum or the Export page is shown there, as a log is on the Fit page."""
    if here == "fit" and all(is_log(*upload) for upload in uploads):
        return Opened(fit.with_log(space.choose(_PANEL, None), uploads), here)
    opened = loss_opening.routed(space, opening.open_files(space.choose(_PANEL, None), uploads))
    if opened.workspace.work.runs and opened.workspace.work.runs.files not in space.work.files:
        return opened
    is_for_its_log = opened.workspace.log is not None and not opened.workspace.design.curriculum
    stays = opened.page == "design" and not is_for_its_log and here in ("curriculum", "export")
    return replace(opened, page=here) if stays else opened


def is_asking(space: Workspace) -> bool:
    """Whether a script is waiting for answers."""
    return WAITING in space.uploads


def render(space: Workspace, here: str) -> Nodes:
    panel = _panel(space, here) if is_open(space) else None
    if is_asking(space):
        return [panel, _questions(space)]
    reading = space.work.reading
    # The Design page has them in a table of their own.
    assumptions = space.design.origin.assumptions if space.design.origin and here != "design" else ()
    guesses = tuple(str(one) for one in assumptions if one.kind == "placeholder")
    is_unfolded = bool(guesses) or here != "export"  # The Export page has the file's warnings under its badge.
    if reading and (reading.messages or reading.variants or guesses):
        return [panel, _reading(space, reading.replace(messages=guesses + reading.messages), is_unfolded)]
    return [panel]


def _recent(space: Workspace, stored: Mapping[str, Any]) -> Opened:
    """Another tab's work, as one step of this one's history."""
    other = storage.unpack(stored["record"], stored["texts"])
    taken = replace(other, history=space.history, contents={**space.contents, **other.contents}).with_work(other.work)
    page_name = "curriculum" if other.log else opening.page_for(other.design)
    return Opened(taken.choose(_PANEL, None), page_name, f"This is the work of another tab.{opening.UNDO_HINT}")


def _panel(space: Workspace, here: str) -> Node:
    def uploaded(space: Workspace, uploads: list[Upload]) -> Outcome:
        return _opened(space, uploads, here)

    def of_a_run(space: Workspace, uploads: list[Upload]) -> Outcome:
        is_zip = len(uploads) == 1 and uploads[0][0].lower().endswith(".zip")
        return folder(space, uploads) if is_zip and planned_runs.plan_among(uploads) else uploaded(space, uploads)

    def folder(space: Workspace, uploads: list[Upload]) -> Outcome:
        return loss_opening.routed(space, planned_runs.open_folder(space, uploads))

    def pasted(space: Workspace) -> Outcome:
        if not (typed := space.choice(_PASTED, "")).strip():
            raise InputError("", "There is nothing to read yet.", "Paste your code or config into the box.")
        return _opened(space, [("pasted text", typed.encode(errors="replace"))], here)

    close = controls.Button("open.close", "Close", lambda space: space.choose(_PANEL, None), kind="quiet")
    if space.choice(_PANEL, None) == "run":
        ways = controls.group(
            "halves",
            controls.Uploader("open.files", "A zipped run, or a log with its script or config", of_a_run),
            controls.Uploader("open.folder", "Or a run's whole folder", folder, takes="folder"),
        )
        return controls.group("sheet", ways, controls.row(card.example_button("open.example"), close))
    files = controls.column(
        controls.Uploader("open.files", "A script, a notebook, a config, a design, logs or a zip", uploaded),
        controls.Uploader(
            "open.project", "Or your project's folder", opening.open_project, takes="folder", suffixes=PROJECT_FILES
        ),
    )
    typed, keep = space.choice(_PASTED, ""), controls.choosing(_PASTED)
    paste = controls.column(
        controls.Box(_PASTED, "Or paste your code or config", typed, keep, lines=6, placeholder=_EXAMPLE),
        controls.row(
            controls.Button("open.read", "Read it", pasted, kind="primary"),
            close,
            controls.text("Code is read, never run.", "caption"),
        ),
    )
    recent = controls.RecentWork("open.recent", _recent) if page.session().host.has_window else None
    return controls.group("sheet", controls.group("halves", files, paste), recent)


def _offers(space: Workspace) -> Nodes:
    """A button for each function that looks like the schedule, and a box for any other."""
    offered = space.choice(opening.OFFERED, [])
    chosen = space.choice(opening.FUNCTION, None)
    if not offered:
        return []

    def point(space: Workspace, function: str) -> Outcome:
        if not pointer_in(function := function.strip()):
            raise InputError("", f"{quoted(function)} names no function.", f"Write one such as {offered[0]}.")
        return opening.pointed_at(space, function) if WAITING in space.uploads else space

    is_first_choice = not space.choice(_QUESTIONS, {})
    buttons = [
        controls.Button(
            f"function.{number}",
            function,
            partial(point, function=function),
            kind="primary" if number == 0 and is_first_choice else "plain",
            disabled=function == chosen,
        )
        for number, function in enumerate(offered)
    ]
    other = controls.Box("function.other", "Another function", "", point, wide=True, placeholder="FILE.py:FUNCTION")
    lead = "These look like its schedule. Choose one" if is_first_choice else "Or choose a function"
    return [controls.text(f"{lead}, to draw it by itself."), controls.row(*buttons), controls.row(other)]


def _questions(space: Workspace) -> Node:
    function = space.choice(opening.FUNCTION, None)

    def box(name: str, value: str) -> Node:
        def typed(space: Workspace, answer: str) -> Workspace:
            return space.choose(_QUESTIONS, space.choice(_QUESTIONS, {}) | {name: answer})

        of_length = "The run's length in steps" if function else "How often step() is called in the run"
        label = of_length if name == LENGTH else name
        return controls.Box(f"answer.{name}", label, value, typed, wide=True, submits="answer")

    def draw(space: Workspace) -> Outcome:
        return opening.answered(space) if WAITING in space.uploads else space

    why = space.choice(f"{WAITING}.why", "")
    label = function or space.uploads[WAITING].label
    cancel = controls.Button("answer.cancel", "Cancel", lambda space: space.without_choices(WAITING), kind="quiet")
    if not space.choice(_QUESTIONS, {}):
        heading = controls.text(f"schedlab cannot follow all of {label}", "heading")
        return controls.group("card", heading, controls.text(why, "caption"), *_offers(space), controls.row(cancel))
    told = f"{why} The code does not state these. You can change them later, beside the curve.".strip()
    return controls.group(
        "card",
        controls.text(f"To read {label}, schedlab needs", "heading"),
        controls.row(*(box(name, value) for name, value in space.choice(_QUESTIONS, {}).items())),
        controls.text(told, "caption"),
        controls.row(controls.Button("answer", "Draw it", draw, kind="primary"), cancel),
        *_offers(space),
    )


def _reading(space: Workspace, reading: Reading, is_unfolded: bool) -> Node | None:
    """It stays for as long as the design does, and can be folded away."""
    origin = space.design.origin
    variants = None
    if reading.variants and origin:
        is_project = reading.variants[0].endswith(CODE_SUFFIXES)
        variants = controls.row(
            controls.Select(
                "open.variant",
                "Function" if pointer_in(origin.variant) else "Entry point" if is_project else "Variant",
                origin.variant,
                reading.variants,
                opening.with_variant,
            )
        )
    if not reading.messages:
        return variants
    label = f"How {origin.name if origin else 'the file'} was read"
    alike = controls.fold(f"{len(reading.alike)} alike", *controls.notes(reading.alike)) if reading.alike else None
    return controls.fold(label, *controls.notes(reading.messages), alike, variants, open=is_unfolded)
