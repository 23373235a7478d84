"""The fitted learner's constants within a log, chosen on the tuning runs of benchmarks/curriculum_forecasts.py.

The *gap* is the distance from the mean reward to a lesson's ceiling. Changes of a gap or of an episode length are
changes of its logarithm, in *units*: how much that logarithm moves in the log.
"""

PER_EPISODE = 0.75
"""How far practice is counted in episodes (1) rather than in steps (0)."""

HEADROOM = 3
"""Rewards with no top have a ceiling this many times their range, or their deviation, above their best mean."""
NOISE_UNIT = 0.45
"""A unit of the gap is at least this many deviations of an episode's reward."""
LEARNING = 4.5
"""The units by which the gap is expected to close over the log, until the log shows otherwise."""

GAP_JUMP, GAP_JUMP_SPREAD, GAP_TILT = 0.0, 0.7, 0.8
"""At a new lesson, in units: the gap's expected jump, that jump's deviation, and that of the change of slope."""
LENGTH_JUMP, LENGTH_JUMP_SPREAD, LENGTH_TILT = 0.4, 0.8, 0.3
"""Likewise for an episode's length."""

SEED_SPEED, SEED_GAP, SEED_LENGTH = 0.18, 0.05, 0.1
"""Between two seeds, the deviation of the logarithm of the speed of learning, of the gap and of an episode's length."""
DRIFT = 0.7
"""How fast a lesson's gap may part from the fitted curve, in units, outside the stretch in which it was logged."""
LASTING_WOBBLE = 0.5
"""The share of the summaries' wobble, beyond their sampling noise, that a drawn learner has too."""
BLUR = 0.5
"""The doubt about when a summary's episodes ended, in summaries."""
