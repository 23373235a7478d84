"""Lessons on how a schedule meets its run: clocks, resumes and shapes."""

from dataclasses import replace

import numpy as np

from schedlab.core.numerals import percent, show
from schedlab.learn.tutorial import Control, Scene, Tutorial, at, covered, design_of, stops
from schedlab.render import theme
from schedlab.render.chart import Line, Shade
from schedlab.render.curves import overlay
from schedlab.schedules import Run, Schedule
from schedlab.schedules.comparison import summary
from schedlab.schedules.conversion import mistimed
from schedlab.schedules.outline import outline
from schedlab.schedules.resume import resumed
from schedlab.schedules.schedule import Resume

_RATE = 3e-4
_STEPS = "environment steps"
_LINEAR = {"linear": {"start": 1, "end": 0, "length": "100%"}}
_FRACTIONS = {"three quarters": 0.75, "half": 0.5, "a quarter": 0.25, "an eighth": 0.125, "a twentieth": 0.05}
_POWERS = (0.25, 0.5, 1, 2, 3, 5)


def what_is_a_step(collected: int, batch: int) -> Scene:
    length, epochs = 1_000_000, 10
    run = Run(steps_per_update=collected, batch_size=batch, epochs_per_update=epochs)
    stack = {"LinearLR": {"start_factor": 1, "end_factor": 0, "total_iters": length}}
    schedule = Schedule(base=_RATE, clock="env_steps", length=length, stepped_on="updates", stack=stack)
    curves = {
        "ML-Agents, or RLlib's knots: environment steps": outline(schedule),
        "RLlib's torch schedulers: updates": mistimed(schedule, run, "updates"),
        "a torch loop: minibatches": mistimed(schedule, run, "batches"),
    }
    ends = [float(curve.values[-1]) for curve in curves.values()]
    updates, batches = (round(length * run.ratio("env_steps", unit)) for unit in ("updates", "batches"))
    return Scene(
        f"PPO runs for {length:,} environment steps, and updates after every {collected:,}. To anneal {show(_RATE)} to "
        f"0, you give RLlib torch's `LinearLR(1, 0, total_iters={length})`.",
        "What is the rate when the run ends?",
        {"0, as planned": 0, f"About half of {show(_RATE)}": _RATE / 2, f"Still nearly {show(_RATE)}": _RATE},
        ends[1],
        f"It is {show(ends[1], 5)}. To torch, a step is one call of `scheduler.step()`, and RLlib makes one for each "
        f"update: {updates:,} in this run. A loop of your own that calls it "
        f"for each minibatch of {batch} over {epochs} "
        f"epochs makes {batches:,}, and ends at {show(ends[2])}. ML-Agents' schedules and RLlib's lists of knots count "
        "environment steps.",
        overlay({"what you meant": outline(schedule)}, _STEPS, "learning rate"),
        overlay(curves, _STEPS, "learning rate"),
        design_of("What a step is", schedule, run=run, trainer="rllib"),
        length,
    )


def forgotten_state(stop: int, milestone: int) -> Scene:
    base, length = 0.1, 100
    resume = Resume(at=stop, restores="optimizer")
    schedule = Schedule(base=base, length=length, resume=resume, stack={"MultiStepLR": {"milestones": [milestone]}})
    after = resumed(schedule, resume).curve
    again = stop + milestone
    then = f"drops at step {again}" if again <= length else "never gets to its milestone"
    return Scene(
        f"`MultiStepLR(milestones=[{milestone}])` cuts a rate of {base} tenfold. You stop at step {stop} of {length}, "
        "and load the optimizer's state, but not the scheduler's.",
        f"What is the rate at step {length}?",
        {
            f"{base}: the drop is lost": base,
            f"{show(base / 10)}: it drops once": base / 10,
            f"{show(base / 100)}: it drops twice": base / 100,
        },
        float(after.values[-1]),
        f"It is {show(after.values[-1])}, where the plan had "
        f"{show(at(schedule, length))}. The optimizer's state holds the "
        f"rate, and the scheduler's holds the count. The new scheduler counts from 0, and so {then}. "
        "Save and load the `state_dict` of both.",
        covered(overlay({"so far": outline(schedule)}, "updates", "learning rate", log=True), stop, "so far"),
        overlay({"never stopped": outline(schedule), "resumed": after}, "updates", "learning rate", log=True),
        design_of("Resuming without the scheduler's state", schedule),
        length,
    )


def longer_run(done: float, times: float) -> Scene:
    length = 500_000
    resume = Resume(at=round(done * length), length=round(times * length))
    schedule = Schedule(base=_RATE, clock="env_steps", length=length, resume=resume, stack=_LINEAR)
    after = resumed(schedule, resume)
    before, now = at(schedule, after.at), float(after.curve.values[1])
    planned = {"as planned": outline(schedule)}
    return Scene(
        f"ML-Agents anneals {show(_RATE)} linearly over `max_steps: {length}`. At step {after.at:,} you stop, raise "
        f"`max_steps` to {resume.length:,}, and resume.",
        "What is the rate just after the resume?",
        {
            f"{show(before)}, where it stopped": before,
            f"Somewhere higher, but below {show(_RATE)}": now,
            f"{show(_RATE)} again": _RATE,
        },
        now,
        f"It leaps from {show(before)} to {show(now)}. The rate is worked out afresh from `step / max_steps`, so a new "
        "`max_steps` redraws the whole line. `beta`, `epsilon` and every `progress` threshold move in the same way.",
        covered(replace(overlay(planned, _STEPS, "learning rate"), end=resume.length), after.at),
        overlay({**planned, "resumed": after.curve}, _STEPS, "learning rate"),
        design_of("Resuming with a longer run", schedule),
        after.at,
    )


def linear_or_constant(share: float) -> Scene:
    length = 1_000_000
    linear = Schedule(base=_RATE, clock="env_steps", length=length, stack=_LINEAR)
    constant, last = linear.replace(stack={"constant": {}}), round(length * (1 - share))
    ratio = (at(linear, last) + at(linear, length)) / 2 / _RATE
    whole = f", and {percent(summary(linear).mean / summary(constant).mean)} over the whole run" if share < 1 else ""
    both = overlay({"linear": outline(linear), "constant": outline(constant)}, _STEPS, "learning rate")
    asked = replace(both.panels[0], shades=[Shade(last, length, theme.GREY, 0.14, f"the last {percent(share)}")])
    mean = Line("the linear one's mean there", np.array([last, length]), np.full(2, ratio * _RATE), theme.color(2))
    return Scene(
        f"Two runs of {length:,} steps start at {show(_RATE)}. One is `constant`, as SAC is by default in ML-Agents. "
        "The other is `linear`, as PPO is.",
        f"Over the last {percent(share)} of the run, how does the linear one's mean rate compare with the constant?",
        {f"About {words} of it": fraction for words, fraction in _FRACTIONS.items()},
        ratio,
        f"It is {percent(ratio)} of the constant one's{whole}. "
        "That helps a policy settle, but a hard lesson that starts late gets very little rate. "
        "If you do not know how long the run will be, use `constant`.",
        replace(both, panels=[asked]),
        replace(both, panels=[replace(asked, lines=[*asked.lines, mean])]),
        design_of("Linear against constant", linear),
        last,
    )


def power(exponent: float) -> Scene:
    length = 1_000_000
    schedule = Schedule(base=_RATE, clock="env_steps", length=length, stack={"polynomial": {"power": exponent}})
    line, half = schedule.replace(stack=_LINEAR), at(schedule, length // 2)
    shares = [0.5**each for each in _POWERS]
    return Scene(
        f"RLlib's `PolynomialSchedule` goes from {show(_RATE)} to 0 with `power={exponent}`. "
        "A power of 1 would be a straight line.",
        "What is the value halfway?",
        {f"{show(_RATE * share)}: {percent(share)} of the start": _RATE * share for share in shares},
        half,
        f"It is {show(half)}: the share of time left, 0.5, to the power {exponent}. Over the run its mean is "
        f"{percent(summary(schedule).mean / _RATE)} of the start. A power above "
        "1 falls early, and one below 1 falls late.",
        overlay({"power 1": outline(line)}, _STEPS, "learning rate"),
        overlay({f"power {exponent}": outline(schedule), "linear": outline(line)}, _STEPS, "learning rate"),
        design_of("The polynomial's power", schedule, trainer="rllib"),
        length // 2,
    )


LESSONS = [
    Tutorial(
        "step",
        "What a step is",
        "A torch scheduler in a trainer that counts environment steps.",
        {
            "collected": Control("Environment steps for each update", (500, 1000, 2000, 4000, 5000, 10_000), 4000),
            "batch": Control("Minibatch", (8, 16, 32, 64, 128, 256), 32),
        },
        what_is_a_step,
    ),
    Tutorial(
        "resume",
        "Resuming without the scheduler",
        "A checkpoint that has only the optimizer's state.",
        {"stop": Control("Stop at", stops(5, 95, 5), 50), "milestone": Control("Milestone", stops(10, 90, 5), 30)},
        forgotten_state,
    ),
    Tutorial(
        "longer",
        "Resuming with a longer run",
        "max_steps is raised near the end.",
        {
            "done": Control("Share of the run done", stops(0.1, 0.95, 0.05), 0.9),
            "times": Control("max_steps, times", (1.25, 1.5, 2, 3, 4, 5, 10), 2),
        },
        longer_run,
    ),
    Tutorial(
        "linear",
        "Linear against constant",
        "How much rate is left for the end of a run?",
        {"share": Control("The last share of the run", stops(0.05, 1, 0.05), 0.25)},
        linear_or_constant,
    ),
    Tutorial(
        "power",
        "The polynomial's power",
        "Does it fall early, or late?",
        {"exponent": Control("power", (0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5), 2)},
        power,
    ),
]
