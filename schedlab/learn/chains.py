"""Lessons on how torch's schedulers act on each other."""

from typing import Any

from schedlab.core.numerals import percent, show
from schedlab.learn.tutorial import Control, Scene, Tutorial, at, covered, design_of, side, stops
from schedlab.render.chart import Chart
from schedlab.render.curves import overlay
from schedlab.render.sentences import explain_step
from schedlab.schedules import Schedule
from schedlab.schedules.outline import outline


def _chain(base: float, length: int, *members: dict[str, Any]) -> Schedule:
    return Schedule(base=base, length=length, stack={"ChainedScheduler": {"schedulers": members}})


def _both(schedules: dict[str, Schedule], log: bool = False) -> Chart:
    return overlay({name: outline(s) for name, s in schedules.items()}, "updates", "learning rate", log=log)


def _alone(schedule: Schedule) -> dict[str, Schedule]:
    """Each member as the only scheduler of the run."""
    return {f"{member.kind} alone": schedule.replace(stack=member) for member in schedule.stack.children}


def _pair(factor: float, steps: int, gamma: float) -> tuple[Schedule, Schedule, str, dict[str, float]]:
    base = 0.03
    members = ({"ConstantLR": {"factor": factor, "total_iters": steps}}, {"ExponentialLR": {"gamma": gamma}})
    chained = _chain(base, 2 * steps, *members)
    in_sequence = chained.replace(stack={"SequentialLR": {"schedulers": members, "milestones": [steps]}})
    names = f"`ConstantLR(factor={factor}, total_iters={steps})` and `ExponentialLR(gamma={gamma})`"
    guesses = {
        f"Back at {base}": base,
        f"{show(base * gamma**steps)}: all the decay so far stays": base * gamma**steps,
        f"{show(base * factor * gamma**steps)}: the decay and the factor both stay": base * factor * gamma**steps,
    }
    return chained, in_sequence, f"The optimizer's rate is {base}. It has {names}", guesses


def chained(factor: float, steps: int, gamma: float) -> Scene:
    schedule, _, setup, guesses = _pair(factor, steps, gamma)
    chart = _both({"ChainedScheduler": schedule, **_alone(schedule)}, log=True)
    return Scene(
        f"{setup} in a `ChainedScheduler`.",
        f"ConstantLR ends at step {steps}. What is the rate there?",
        guesses,
        at(schedule, steps),
        f"{explain_step(schedule, steps)[0]} In a chain, every member acts at every step, on the rate that it finds. "
        f"ExponentialLR has been decaying it since step 1, and ConstantLR's end only divides by {factor} again.",
        covered(chart, steps - 1, "ChainedScheduler"),
        chart,
        design_of("Chained", schedule),
        steps,
    )


def in_sequence(factor: float, steps: int, gamma: float) -> Scene:
    chain, schedule, setup, guesses = _pair(factor, steps, gamma)
    return Scene(
        f"{setup} in a `SequentialLR` with the milestone {steps}.",
        f"What is the rate at step {steps}?",
        guesses,
        at(schedule, steps),
        f"It is {show(at(schedule, steps))}, which is "
        f"{show(at(schedule, steps) / at(chain, steps))} times the chain's. "
        "In a sequence only one member acts at a time, and the next one starts from the base, at its own step 0.",
        covered(_both({"SequentialLR": schedule, **_alone(schedule)}, log=True), steps - 1, "SequentialLR"),
        _both({"SequentialLR": schedule, "ChainedScheduler": chain}, log=True),
        design_of("In sequence", schedule),
        steps,
    )


def order(floor: float, gamma: float) -> Scene:
    base, length, every = 0.1, 40, 10
    cosine = {"CosineAnnealingLR": {"T_max": length, "eta_min": floor}}
    stairs = {"StepLR": {"step_size": every, "gamma": gamma}}
    first, second = _chain(base, length, cosine, stairs), _chain(base, length, stairs, cosine)
    return Scene(
        f"On a rate of {base}, chain `CosineAnnealingLR(T_max={length}, eta_min={floor})` with "
        f"`StepLR({every}, gamma={gamma})`. Then chain the same two the other way round.",
        f"How do the two chains compare at step {length}?",
        {"They are the same": 0, "The cosine first is lower": -1, "StepLR first is lower": 1},
        side(at(first, length) - at(second, length)),
        f"The cosine first ends at {show(at(first, length))}, and StepLR first at {show(at(second, length))}. "
        "Members that only multiply can go in any order. A cosine with an `eta_min` also pulls the rate towards it, "
        "and whichever member comes last has the last word. With `eta_min` at 0, the curves are one.",
        _both(_alone(first)),
        _both({"cosine, then StepLR": first, "StepLR, then cosine": second}),
        design_of("Order matters", first),
        length,
    )


def overwriting(steps: int, start: float) -> Scene:
    base, length = 0.1, 100
    members: list[dict[str, Any]] = [
        {"LinearLR": {"start_factor": start, "total_iters": steps}},
        {"CosineAnnealingWarmRestarts": {"T_0": 50}},
    ]
    schedule = _chain(base, length, *members)
    meant = schedule.replace(stack={"multiply": {"stages": members}})
    return Scene(
        f"To warm up a cosine with restarts, chain `LinearLR(start_factor={start}, total_iters={steps})` with "
        f"`CosineAnnealingWarmRestarts(T_0=50)`, on a rate of {base}.",
        "What is the rate at step 0?",
        {f"{show(base * start)}: it warms up": base * start, f"{base}: there is no warm-up": base, "0": 0},
        at(schedule, 0),
        f"It is {show(at(schedule, 0))}, where {show(at(meant, 0))} was meant. "
        "CosineAnnealingWarmRestarts sets the rate "
        "from its own counter and ignores what it finds, so the warm-up is erased without a word. LambdaLR, CyclicLR "
        "and OneCycleLR do the same. schedlab's `multiply` gives the meant curve, and exports it to torch.",
        _both(_alone(schedule)),
        _both({"ChainedScheduler": schedule, "what was meant": meant}),
        design_of("A member that overwrites", schedule),
        0,
    )


def rebound(period: int, times: float) -> Scene:
    base, length = 0.1, round(period * times)
    schedule = Schedule(base=base, length=length, stack={"CosineAnnealingLR": {"T_max": period}})
    meant = schedule.replace(stack={"cosine": {"length": period}})
    end = at(schedule, length)
    return Scene(
        f"`CosineAnnealingLR(T_max={period})` takes a rate of {base} down to 0. But the run goes on to step {length}.",
        f"What is the rate at step {length}?",
        {"0": 0, f"About {show(base / 7, 2)}": base / 7, f"About {base / 2}": base / 2, f"Back at {base}": base},
        end,
        f"It is {show(round(end, 12))}, or {percent(round(end / base, 9))} of the start. `T_max` is half a period, not "
        "an end, so the cosine swings up and down again. This bites when `T_max` is in epochs and `step()` is "
        "called for each batch, and when a run is made longer.",
        covered(_both({"CosineAnnealingLR": schedule}), period, "CosineAnnealingLR"),
        _both({"CosineAnnealingLR": schedule, "a cosine that holds its end": meant}),
        design_of("A cosine past its end", schedule),
        length,
    )


_PAIR = {
    "factor": Control("factor", (0.01, 0.02, 0.05, *stops(0.1, 0.5, 0.05)), 0.1),
    "steps": Control("total_iters", stops(2, 20, 1), 10),
    "gamma": Control("gamma", (*stops(0.3, 0.95, 0.05), 0.99), 0.3),
}
LESSONS = [
    Tutorial("chained", "Two schedulers, chained", "One lets go while the other decays.", _PAIR, chained),
    Tutorial("sequence", "The same two, in sequence", "One hands over to the other.", _PAIR, in_sequence),
    Tutorial(
        "order",
        "When order matters",
        "A cosine and a staircase, both ways round.",
        {
            "floor": Control("eta_min", stops(0, 0.06, 0.005), 0.04),
            "gamma": Control("gamma", stops(0.1, 0.9, 0.1), 0.5),
        },
        order,
    ),
    Tutorial(
        "overwrite",
        "Members that overwrite",
        "A warm-up in a chain with restarts.",
        {
            "steps": Control("total_iters", stops(5, 45, 5), 20),
            "start": Control("start_factor", (0.01, 0.05, *stops(0.1, 0.5, 0.1)), 0.1),
        },
        overwriting,
    ),
    Tutorial(
        "rebound",
        "A cosine past its end",
        "The run goes on after T_max.",
        {
            "period": Control("T_max", stops(20, 200, 20), 100),
            "times": Control("The run, in multiples of T_max", stops(1.25, 4, 0.25), 2),
        },
        rebound,
    ),
]
