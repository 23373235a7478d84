"""Stages and schedules. Importing this package fills the stage registry."""

from schedlab.schedules import shapes, waves, ramps, operators, torch  # noqa: I001 (the registry's order is the menus' order)
from schedlab.schedules.clocks import Run
from schedlab.schedules.schedule import Schedule
from schedlab.schedules.stage import STAGES, Stage

__all__ = ["STAGES", "Run", "Schedule", "Stage", "operators", "ramps", "shapes", "torch", "waves"]
