"""The table of the shapes that are recognised in a script's curve, in a live scheduler and in a log."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from schedlab.schedules import Stage
from schedlab.schedules.fitting import guesses, solvers
from schedlab.schedules.fitting.guesses import Guess, Tail
from schedlab.schedules.fitting.parts import Part
from schedlab.schedules.fitting.samples import Factors
from schedlab.schedules.fitting.solvers import Points


@dataclass(frozen=True)
class KnownShape:
    """How to find one shape: exactly where every step is known, and by least squares where it is not."""

    name: str
    solve: Callable[[Points], Iterator[Stage]] | None = None
    """Gives the stage through a few values. How far it then follows the curve is found out afterwards."""
    finish: Callable[[Factors, list[Part], int], Iterator[list[Part]]] | None = None
    """For a shape that takes the rest of the run. From the parts so far and their last step, it gives other parts."""
    guess: Callable[[Tail], Iterator[Guess]] | None = None
    """Gives numbers for least squares to start from."""
    evidence: int = 4
    """The steps after its first that a solved stage must follow, since any few values lie on some curve."""


SHAPES = (
    KnownShape("linear", solvers.linear, guess=partial(guesses.ramp, "linear"), evidence=2),
    KnownShape("cosine", solvers.cosine, guess=partial(guesses.ramp, "cosine")),
    KnownShape("one_minus_sqrt", solvers.one_minus_sqrt, guess=partial(guesses.ramp, "one_minus_sqrt")),
    KnownShape("exponential", solvers.exponential, guess=guesses.exponential),
    KnownShape("inverse_sqrt", solvers.inverse_sqrt, guess=guesses.inverse_sqrt),
    KnownShape("polynomial to 0", solvers.polynomial_to_zero, guess=guesses.polynomial),
    KnownShape("polynomial", solvers.polynomial_to_floor, evidence=8),
    KnownShape("step_decay", finish=solvers.even_stairs, guess=guesses.even_stairs),
    KnownShape("held levels", finish=solvers.held_levels),
    KnownShape("restarts", finish=solvers.restarts, guess=guesses.restarts),
    KnownShape("triangles", finish=solvers.triangles, guess=guesses.triangles),
)
"""Of two that follow a curve equally far, the first wins. A constant is tried before them all."""
