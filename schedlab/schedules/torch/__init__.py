"""torch's schedulers, modelled step for step on arrays. torch itself is never imported here."""

from schedlab.schedules.torch import chainable, absolute, plateau, containers  # noqa: I001 (the menus' order)

__all__ = ["absolute", "chainable", "containers", "plateau"]
