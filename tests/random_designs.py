"""Seeded random stages, as the data that a design file would hold."""

import random

from schedlab.schedules import Schedule

FORMULAS = [
    "0.95 ** step",
    "1 / (1 + 0.1 * abs(step))",
    "min(1, (step + 3) / 7)",
    "step / 9 if step < 9 else max(0.1, 0.5 * (1 + math.cos(math.pi * (step - 9) / 31)))",
    "0.5 ** (step // 6)",
    "0.9 if step % 4 == 0 else 1.0",
    "1 / math.sqrt(step)",
    "1 / (17 - step)",
    "0.97",
]


def shape(rng, length):
    def steps():
        return rng.choice([rng.randint(0, length), rng.randint(1, max(1, length // 3)), f"{rng.randint(1, 100)}%"])

    def level():
        return rng.choice([0, 1, round(rng.uniform(0, 1.5), 3)])

    ramp = {"start": level(), "end": level(), "length": steps()}
    decay = {"start": round(rng.uniform(0.2, 1.5), 2), "length": steps()}
    knots = sorted(rng.randint(0, length) for _ in range(rng.randint(1, 6)))
    return rng.choice(
        [
            {"constant": {"value": level(), "length": steps()}},
            {"linear": ramp},
            {"cosine": ramp},
            {"one_minus_sqrt": ramp},
            {"polynomial": ramp | {"power": rng.choice([0.5, 1, 2, 3.5])}},
            {"exponential": decay | {"rate": rng.choice([0.1, 0.5, 0.9])}},
            {"step_decay": decay | {"rate": rng.choice([0.1, 0.5, 0.9])}},
            {"inverse_sqrt": decay},
            {"piecewise": {"points": [[k, level()] for k in knots], "interpolation": rng.choice(["linear", "hold"])}},
        ]
    )


def operator_tree(rng, length, depth=2, leaf=shape):
    if depth == 0 or rng.random() < 0.25:
        return leaf(rng, length)
    members = [operator_tree(rng, length, depth - 1, leaf) for _ in range(rng.randint(1, 3))]
    cycle = {"length": rng.randint(1, max(1, length // 2)), "decay": rng.choice([1, 0.8])}
    return rng.choice(
        [
            {"multiply": {"stages": members}},
            {"sequence": {"stages": members, "milestones": sorted(rng.randint(0, length) for _ in members[1:])}},
            {"repeat": {"stage": members[0], "stretch": rng.choice([1, 1, 1.5, 2]), **cycle}},
            {"clamp": {"stage": members[0], "min": rng.choice([None, 0.1]), "max": rng.choice([None, 0.8])}},
        ]
    )


def scheduler(rng, length, groups=1):
    """Any one class, now and then with arguments that make torch raise."""

    def odd(usual, *rare):
        return rng.choice(rare) if rng.random() < 0.03 else usual

    def steps():
        return odd(rng.randint(1, max(2, int(length * rng.choice([0.1, 0.5, 1.3])))), 0, 1, 2.5)

    def each(make):
        return [make() for _ in range(odd(groups, groups + 1))] if rng.random() < 0.25 else make()

    def rate():
        return round(10 ** rng.uniform(-4, -1), 6)

    def function():
        return shape(rng, length) if rng.random() < 0.2 else rng.choice(FORMULAS)

    gamma = odd(round(rng.uniform(0.3, 1.0) ** min(1, 30 / length), 8), 0, 1, 1.01)
    floor = rng.choice([0, 0, 1e-6, rate() / 10])
    momentum = {
        "cycle_momentum": rng.random() < 0.8,
        "base_momentum": each(lambda: rng.choice([0.7, 0.85])),
        "max_momentum": each(lambda: rng.choice([0.9, 0.95])),
    }
    total = int(odd(length + rng.randint(0, 20), 0, 1, 2, 10)) if rng.random() < 0.8 else int(steps())
    choices = {
        "ConstantLR": {"factor": odd(round(rng.uniform(0.05, 1), 3), 0, 1.5), "total_iters": steps()},
        "LinearLR": {
            "start_factor": odd(round(rng.uniform(0.01, 1), 3), 0, 2),
            "end_factor": odd(rng.choice([1, 1, 0, 0.3]), 1.5),
            "total_iters": steps(),
        },
        "ExponentialLR": {"gamma": gamma},
        "StepLR": {"step_size": steps(), "gamma": gamma},
        "MultiStepLR": {"milestones": [steps() for _ in range(rng.randint(0, 4))] * odd(1, 2), "gamma": gamma},
        "PolynomialLR": {"total_iters": steps(), "power": odd(rng.choice([0.5, 1, 2]), 0)},
        "CosineAnnealingLR": {"T_max": steps(), "eta_min": floor},
        "CosineAnnealingWarmRestarts": {"T_0": int(steps()), "T_mult": odd(rng.randint(1, 3), 0), "eta_min": floor},
        "LambdaLR": {"lr_lambda": each(function)},
        "MultiplicativeLR": {"lr_lambda": each(function)},
        "SWALR": {
            "swa_lr": each(rate),
            "anneal_epochs": int(steps()),
            "anneal_strategy": rng.choice(["cos", "linear"]),
        },
        "CyclicLR": {
            "base_lr": each(lambda: rate() / 10),
            "max_lr": each(rate),
            "step_size_up": steps(),
            "step_size_down": rng.choice([None, steps()]),
            "mode": rng.choice(["triangular", "triangular2", "exp_range"]),
            "gamma": gamma,
            "scale_fn": function() if rng.random() < 0.2 else None,
            "scale_mode": rng.choice(["cycle", "iterations"]),
            **momentum,
        },
        "OneCycleLR": {
            "max_lr": each(rate),
            **rng.choice([{"total_steps": total}, {"epochs": 2, "steps_per_epoch": total // 2 + 1}]),
            "pct_start": odd(rng.choice([0.1, 0.3, 0.45]), 0.0, 1.0, 0.7, 1.2),
            "anneal_strategy": rng.choice(["cos", "linear"]),
            "div_factor": odd(rng.choice([10, 25]), 0),
            "final_div_factor": rng.choice([10, 1e4]),
            "three_phase": rng.random() < 0.3,
            **momentum,
        },
    }
    kind = rng.choice(list(choices))
    return odd({kind: choices[kind]}, plateau(rng), {kind: choices[kind]}, {kind: choices[kind]})


def plateau(rng):
    return {
        "ReduceLROnPlateau": {
            "mode": rng.choice(["min", "max"]),
            "factor": rng.choice([0.1, 0.5, 0.5, 0.9, 1.0]),
            "patience": rng.randint(0, 6),
            "threshold": rng.choice([1e-4, 0.05]),
            "threshold_mode": rng.choice(["rel", "abs"]),
            "cooldown": rng.randint(0, 3),
            "min_lr": rng.choice([0, 1e-4]),
            "metric": {"start": rng.uniform(-2, 2), "end": rng.uniform(-2, 2), "seed": rng.randint(0, 99)},
        }
    }


def torch_tree(rng, length, groups=1, depth=3):
    if depth == 0 or rng.random() < 0.6 - 0.15 * depth:
        return scheduler(rng, length, groups)
    count = rng.randint(1, 3)
    if rng.random() < 0.5:
        return {"ChainedScheduler": {"schedulers": [torch_tree(rng, length, groups, depth - 1) for _ in range(count)]}}
    # A container after the first member ends the run at its milestone, so it is kept rare.
    depths = [depth - 1 if index == 0 or rng.random() < 0.1 else 0 for index in range(count)]
    milestones = [rng.choice([0, 1, 2.5, *[rng.randint(1, length)] * 17]) for _ in range(count - 1)]
    return {
        "SequentialLR": {
            "schedulers": [torch_tree(rng, length, groups, inner) for inner in depths],
            "milestones": milestones if rng.random() < 0.05 else sorted(milestones),
        }
    }


def torch_schedule(seed, lengths=(12, 40, 120, 600)):
    rng = random.Random(seed)
    length, groups = rng.choice(lengths), rng.choice([1, 1, 1, 2, 3])
    stack = plateau(rng) if rng.random() < 0.04 else torch_tree(rng, length, groups)
    others = [rng.choice([0.5, 1e-3]) for _ in range(groups - 1)]
    return Schedule(base=rng.choice([0.1, 0.03, 3e-4]), length=length, groups=others or None, stack=stack)


def closed_schedule(seed, lengths=(15, 60, 300)):
    rng = random.Random(seed)
    length = rng.choice(lengths)
    return Schedule(base=rng.choice([0.1, 3e-4]), length=length, stack=operator_tree(rng, length))


def mixed_schedule(seed):
    """Operators over both shapes and torch groups."""

    def leaf(rng, length):
        return rng.choice([shape(rng, length), shape(rng, length), torch_tree(rng, length, depth=1)])

    rng = random.Random(seed)
    length = rng.choice([15, 60])
    return Schedule(base=0.05, length=length, stack=operator_tree(rng, length, leaf=leaf))
