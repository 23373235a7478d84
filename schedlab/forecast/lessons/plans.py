"""A design made ready to run: its behaviors, how long and how fast each trains, and who takes its lessons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_design
from schedlab.curriculum.model import Curriculum, Learner, Rules
from schedlab.curriculum.rules import Plan
from schedlab.design.model import Design
from schedlab.forecast.lessons.synthetic_learner import PRESETS, scaled
from schedlab.frameworks.importing import origin_behaviors
from schedlab.logs import Trace, Track
from schedlab.runs.behavior_facts import UNNAMED, last_step, logged_name

DEFAULT_MAX_STEPS = 500_000
"""ML-Agents' own default."""
_SAME_PACE = 0.04

ASSUMED = "forecast-assumption"
"""The code of a figure that neither the design nor the log gives."""


def curriculum_of(design: Design) -> Curriculum:
    if design.curriculum is None or not design.curriculum.criteria:
        raise InputError(
            in_design("curriculum"), "The design has no lesson changes.", "Give a parameter two lessons or more."
        )
    return design.curriculum


def learner_of(curriculum: Curriculum) -> Learner:
    return curriculum.learner or scaled(PRESETS["Steady"], curriculum)


def with_fixed_learner(design: Design) -> Design:
    """The design with its synthetic learner written down, so that new thresholds no longer rescale it.

    A curriculum without lesson changes has no learner to keep yet.
    """
    curriculum = design.curriculum
    if curriculum is None or curriculum.learner is not None or not curriculum.criteria:
        return design
    return design.replace(curriculum=curriculum.replace(learner=learner_of(curriculum)))


def synthetic_length(design: Design, max_steps: float) -> float:
    """The design's episode length, or a round one that leaves room for every gate many times over."""
    by_parameter = design.curriculum.criteria.values() if design.curriculum else ()
    gates = max((sum(criteria.min_lesson_length for criteria in ends) for ends in by_parameter), default=0)
    return design.run.episode_length or max(float(f"{max_steps / min(max(3000, 8 * gates), 1e5):.1g}"), 1)


def trains_any_behavior(design: Design) -> bool:
    """Whether a behavior that the design does not name could still be trained, as under `default_settings`."""
    config = origin_behaviors(design)
    return not design.behaviors or (config is not None and config.default_max_steps is not None)


def max_steps_of(design: Design, behavior: str) -> int | None:
    """A behavior that the config does not list runs for the config's default, not for another behavior's steps."""
    config, stated = origin_behaviors(design), design.curriculum and design.curriculum.max_steps
    if config and config.default_max_steps and design.behaviors and behavior not in design.behaviors and not stated:
        return config.default_max_steps
    return design.max_steps(behavior)


def behaviors_of(design: Design, trace: Trace | None = None) -> tuple[str, ...]:
    """The behaviors that train. A lesson that names another one never ends."""
    by_parameter = design.curriculum.criteria.values() if design.curriculum else ()
    named = [criteria.behavior for ends in by_parameter for criteria in ends if criteria.behavior is not None]
    logged = trace.behaviors if trace else ()
    known = [name for name in named if name in logged or trains_any_behavior(design)]
    return tuple(dict.fromkeys([*design.behaviors, *known])) or logged or (UNNAMED,)


def _tracks_of(behavior: str, behaviors: tuple[str, ...], trace: Trace) -> list[Track]:
    names = logged_name(behavior, behaviors, trace)
    return [track for track in trace.tracks if track.behavior in names]


def _paces(plan: Plan, tracks: Mapping[str, Sequence[Track]], trace: Trace) -> dict[str, float]:
    """Behaviors that trained together stopped together, so their last steps give their speeds."""
    firsts = {name: found[0] for name, found in tracks.items() if not found[0].numbered}
    ends = {name: max(last_step(trace.of_run(track.run), track.behavior), 1) for name, track in firsts.items()}
    clock = next((ends[name] for name in (*plan.buffers, *ends) if name in ends), 1)
    return {behavior: end / clock for behavior, end in ends.items() if abs(end / clock - 1) > _SAME_PACE}


def make_plan(design: Design, trace: Trace | None, notes: list[Diagnostic]) -> tuple[Plan, dict[str, list[Track]]]:
    curriculum, behaviors = curriculum_of(design), behaviors_of(design, trace)
    tracks = {name: found for name in behaviors if trace and (found := _tracks_of(name, behaviors, trace))}
    max_steps = {}
    for name in behaviors:
        ends = [t.steps[-1] * (design.run.episode_length or 1 if t.numbered else 1) for t in tracks.get(name, ())]
        max_steps[name] = max_steps_of(design, name) or max(round(max(ends, default=DEFAULT_MAX_STEPS)), 1)
    if design.max_steps() is None:
        source = "where the log ends" if tracks else "ML-Agents' default"
        message = f"The design does not give max_steps. It is assumed to be {max_steps[behaviors[0]]:,}, {source}."
        notes.append(info(ASSUMED, message))
    plan = Plan(curriculum, max_steps, while_learning=bool(tracks))
    return replace(plan, paces=_paces(plan, tracks, trace) if trace else {}), tracks


def assuming(
    design: Design, episode_length: float | str | None, noise: float | str | None, rules: Rules | None = None
) -> Design:
    """The design with what a user says in place of a log, or of the file's own rules."""
    curriculum = curriculum_of(design)
    return design.replace(
        run=design.run.replace(episode_length=episode_length or design.run.episode_length),
        curriculum=curriculum.replace(
            reward_noise=curriculum.reward_noise if noise is None else noise, rules=rules or curriculum.rules
        ),
    )


def assumed_episode_length(message: str) -> Diagnostic:
    return info(ASSUMED, message, Hint("Set it with ", Option("episode_length"), "."))
