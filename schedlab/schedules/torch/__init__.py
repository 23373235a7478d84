"""torch's schedulers, modelled step for step on arrays. torch itself is never imported here."""

# In the order of the menus.
from schedlab.schedules.torch import chainable, annealing, absolute, cycles, plateau, containers  # noqa: I001

__all__ = ["absolute", "annealing", "chainable", "containers", "cycles", "plateau"]
