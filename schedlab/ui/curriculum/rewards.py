"""Where the rewards come from: uploaded logs and how they are read, or a synthetic learner."""

from collections.abc import Sequence
from dataclasses import replace

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.curriculum.model import Curriculum
from schedlab.forecast.lessons.plans import learner_of
from schedlab.forecast.lessons.synthetic_learner import PRESETS, scaled
from schedlab.logs import Ambiguous, LogOptions, Trace
from schedlab.ui import controls, fields, followed, log_questions, log_reading, scales, typed
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.curriculum import forecasts, lessons, runs
from schedlab.ui.outcomes import Handler, Outcome
from schedlab.ui.workspace import Files, Workspace, opening
from schedlab.ui.workspace.model import Upload

_PANEL, _PASTED = "curriculum.upload", "curriculum.pasted"


def _reading_with(space: Workspace, options: LogOptions) -> Workspace:
    return space.with_log(space.log.replace(options=options)) if space.log else space


def _choose(option: str) -> Handler:
    return lambda space, value: (
        _reading_with(space, replace(space.log.options, **{option: value})) if space.log else space
    )


def _earlier_log(space: Workspace) -> Files | None:
    logs = (work.log for work in reversed(space.history.past) if work.log and not work.log.followed)
    return next(
        (log for log in logs if log and space.has(log) and (not space.log or log.digests != space.log.digests)), None
    )


def _earlier_button(space: Workspace, label: str) -> Node | None:
    if (earlier := _earlier_log(space)) is None:
        return None
    return controls.Button("log.earlier", label.format(earlier.label[-40:]), lambda s: with_rewards(s, earlier))


def refusal(space: Workspace, error: InputError) -> Nodes:
    """Why the log gives no rewards, and the ways on from there."""
    question = log_questions.ask(error, "log.answer", _choose(error.option)) if isinstance(error, Ambiguous) else None
    reset = controls.Button("log.reset", "Undo my choices", lambda space: _reading_with(space, LogOptions()))
    chosen = space.log and space.log.options != LogOptions()
    return [
        controls.problem(error),
        controls.row(question, reset if chosen else None, _earlier_button(space, "Back to {}")),
    ]


def _came_with_log(space: Workspace) -> bool:
    """Whether the design is the config of the run that is open."""
    trace = log_reading.readable(space)
    return trace is not None and any(opening.is_from(space, data) for _, data in opening.configs_in(trace))


def with_rewards(space: Workspace, log: Files) -> Outcome:
    """The lessons on show stay, unless they are an example or another run's and this run has its own."""
    space = replace(space, choices={**space.choices, _PANEL: False})
    if space.log and space.log.digests == log.digests:
        return space
    if (space.design.curriculum is None or _came_with_log(space)) and opening.run_configs(space.read(log)):
        return opening.open_run(space, log)
    if not forecasts.is_example(space):
        return space.with_log(log)
    trace = forecasts.rewards_of(space.with_log(log))
    example = forecasts.curriculum_of(space).replace(max_steps=None)
    return space.with_work(replace(space.work, design=forecasts.with_lessons(space.design, example, trace), log=log))


def _uploaded(space: Workspace, uploads: Sequence[Upload]) -> Outcome:
    return with_rewards(*opening.holding_log(space, uploads))


def upload_panel(space: Workspace) -> Node | None:
    def folder(space: Workspace, uploads: Sequence[Upload]) -> Outcome:
        return _uploaded(space, opening.run_files(uploads) or uploads)

    def pasted(space: Workspace) -> Outcome:
        return _uploaded(space, [("pasted numbers", space.choice(_PASTED, "").encode(errors="replace"))])

    if not (space.choice(_PANEL, False) or (space.log and not space.has(space.log))):
        return None
    label = "Event files, a zipped run, a console log or a table. Several runs are compared."
    typed_in, keep = space.choice(_PASTED, ""), controls.choosing(_PASTED)
    paste = controls.column(
        controls.Box(_PASTED, "Or paste rewards", typed_in, keep, lines=2, placeholder="0.1 0.4 0.3 0.7 …"),
        controls.row(
            controls.Button("log.read", "Read them", pasted),
            controls.Button("log.close", "Close", lambda space: space.choose(_PANEL, False), kind="quiet"),
        ),
    )
    files = controls.Uploader("log.files", label, _uploaded)
    whole_folder = controls.Uploader("log.folder", "Or a results folder", folder, takes="folder")
    return controls.group("sheet", controls.group("thirds", files, whole_folder, paste))


def source(space: Workspace) -> Nodes:
    log, is_open = space.log, space.choice(_PANEL, False)
    label = "Another log" if log else "Use my rewards"
    kind: controls.Kind = "plain" if log else "primary"
    choose = controls.Button("log.choose", label, lambda s: s.choose(_PANEL, not is_open), kind=kind, expanded=is_open)
    served = None if followed.is_followed(log) else followed.log()
    follow = controls.Button("log.follow", f"Follow {served.label[-40:]}", followed.open_in) if served else None
    if log is None:
        synthetic = controls.text("The rewards on show are synthetic.", "caption")
        return [controls.row(choose, synthetic, _earlier_button(space, "Use {}"), follow)]
    remove = controls.Button("log.remove", "Remove the log", lambda space: space.with_log(None), kind="quiet")
    nodes: Nodes = [controls.row(choose, runs.add_button(space), remove, follow)]
    if log.digests and space.has(log) and log.digests[0] not in space.files_within(limits.STORED_BYTES):
        size = limits.STORED_BYTES // limits.MB
        nodes.append(
            controls.text(f"The browser keeps logs of up to {size} MB. After a reload, this one is asked for.", "info")
        )
    return nodes


def settings(space: Workspace, trace: Trace | None) -> Nodes:
    curriculum = forecasts.curriculum_of(space)
    whole = lessons.part(space, "curriculum", lambda curriculum: curriculum, lambda _, changed: changed, live=False)
    run = replace(
        fields.run_part("curriculum.run"), put=lambda s, run: forecasts.edited(s, lambda d: d.replace(run=run))
    )

    def seeded(space: Workspace, text: str) -> Workspace:
        return space.choose(forecasts.SEED, typed.step(text, 0) or 0)

    nodes = _columns(trace) if trace else []
    if trace and trace.tracks:
        nodes.append(fields.several(whole, curriculum, ["clip_min", "clip_max", "reward_noise"]))
    elif space.log is None:
        nodes += _learner(space, curriculum)
    last = controls.group(
        "fields",
        fields.field(run, space.design.run, "episode_length"),
        fields.field(whole, curriculum, "rolling_window"),
        controls.Box(forecasts.SEED, "seed", str(forecasts.seed(space)), seeded),
    )
    return [*nodes, last]


def _columns(trace: Trace) -> Nodes:
    nodes: Nodes = [controls.text(trace.describe())]
    for role in ("reward", "step", "length") if trace.columns else ():
        nodes.append(log_questions.column(trace, role, f"{role} column", f"log.{role}", _choose(role)))
    if trace.tracks:
        kinds = {"episodes": "Rows are episodes", "summaries": "Rows are summaries"}
        nodes.append(controls.Segments("log.rows", "What a row is", trace.tracks[0].rows, kinds, _choose("rows")))
    return nodes


def _learner(space: Workspace, curriculum: Curriculum) -> Nodes:
    learner = learner_of(curriculum)
    part = lessons.part(space, "learner", learner_of, lambda c, new: c.replace(learner=new), bool(curriculum.criteria))
    presets = [controls.Button(f"preset.{name}", name, forecasts.edit(_preset, name), kind="quiet") for name in PRESETS]
    rewards = scales.around(learner.start, 1.01 * learner.ceiling)
    return [
        controls.group("head", controls.text("A synthetic learner", "heading"), controls.Menu("Presets", presets)),
        controls.group(
            "fields",
            *(fields.field(part, learner, name, stops=rewards) for name in ("start", "ceiling")),
            *(fields.field(part, learner, name) for name in ("half_time", "drop", "noise_type", "noise")),
        ),
        controls.fold(
            "Harder lessons, a plateau, a collapse",
            fields.several(part, learner, ["ceiling_drop", "collapse_at", "plateau_at", "plateau_length"]),
        ),
    ]


def _preset(curriculum: Curriculum, name: str) -> Curriculum:
    return curriculum.replace(learner=scaled(PRESETS[name], curriculum))
