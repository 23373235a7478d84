"""Synthetic learners: episodes for a curriculum that has no log yet."""

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.curriculum.model import Curriculum, Learner, Measure
from schedlab.curriculum.replay import Lessons

PRESETS = {
    "Steady": Learner(),
    "Fast": Learner(half_time=0.02, drop=0.2),
    "Slow": Learner(half_time=0.15, drop=0.35),
    "Noisy": Learner(noise=0.8),
    "Win or lose": Learner(noise_type="win_lose"),
    "Plateau": Learner(plateau_at=0.08, plateau_length=0.3),
    "Collapse": Learner(collapse_at=0.25),
}
"""Each on a scale of 0 to 1: see `scaled`."""

SEED_SPREAD = 0.15
"""The standard deviation of the logarithm of a learner's speed, from one draw to the next."""


def scaled(preset: Learner, curriculum: Curriculum) -> Learner:
    """A preset whose rewards begin below a curriculum's thresholds and can rise past them."""
    if curriculum.signals == ("success",):
        return preset
    by_parameter = curriculum.criteria.values()
    thresholds = [c.threshold for ends in by_parameter for c in ends if c.measure == "reward"] or [0.5]
    low, high = (min(max(value, -1e12), 1e12) for value in (min(thresholds), max(thresholds)))
    start = 0.0 if low > 0 else low - max(high - low, -low, 0.5 if low == high == 0 else 0.0)
    fallen = (1 - preset.ceiling_drop) ** sum(map(len, by_parameter))
    ceiling = 1.0 if start == 0 and 0.2 <= high < 0.95 * fallen else start + (high - start) / (0.85 * fallen)
    return preset.replace(start=start, ceiling=max(float(f"{ceiling:.3g}"), start + (ceiling - start) * 0.95))


class Synthetic:
    """One draw of a learner. It remembers how far it had come when it last met a new lesson.

    Where lessons end on success alone, the learner's start and ceiling are success rates. Where some end on the
    reward, the chance of success is the share of the way from the one to the other.
    """

    def __init__(
        self, learner: Learner, signals: tuple[Measure, ...], max_steps: float, length: float, rng: np.random.Generator
    ) -> None:
        self.signals = signals
        self.learner, self.max_steps, self.length, self.rng = learner, max_steps, length, rng
        self.half_time = learner.half_time * rng.lognormal(0, SEED_SPREAD)
        self.level, self.since, self.gain = 0, 0.0, 0.0

    def _gains(self, steps: Floats) -> Floats:
        """The mean reward, from 0 at the start to 1 at the first lesson's ceiling."""
        learner = self.learner
        shares = np.append(self.since, steps) / self.max_steps
        spent = shares - np.clip(shares - learner.plateau_at, 0, learner.plateau_length)
        top = (1 - learner.ceiling_drop) ** self.level
        gains = top - (top - self.gain) * 0.5 ** ((spent[1:] - spent[0]) / self.half_time)
        return gains if learner.collapse_at is None else np.where(shares[1:] < learner.collapse_at, gains, 0.0)

    def episodes(self, lessons: Lessons, start: float, stop: float) -> Series:
        learner = self.learner
        if (level := sum(lessons.values())) != self.level:
            self.gain = self._gains(np.array([start]))[0] * (1 - learner.drop) ** (level - self.level)
            self.level, self.since = level, start
        steps = self.length * np.arange(max(start // self.length, 0) + 1, stop // self.length + 1)
        gains, span = self._gains(steps), learner.ceiling - learner.start
        if self.signals == ("success",):
            return Series(steps, self._wins(learner.start + span * gains))
        is_won_or_lost = learner.noise_type == "win_lose"
        scores = self._wins(gains) if is_won_or_lost else gains + learner.noise * self.rng.standard_normal(len(steps))
        rewards = learner.start + span * scores
        if self.signals == ("reward",):
            return Series(steps, rewards)
        return Series(steps, np.column_stack([rewards, scores if is_won_or_lost else self._wins(gains)]))

    def _wins(self, chances: Floats) -> Floats:
        return (self.rng.random(len(chances)) < chances).astype(float)
