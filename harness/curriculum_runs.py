"""The configs of the real ML-Agents runs in curriculum_runs.zip, which `benchmarks.curriculum_runs` makes."""

from dataclasses import dataclass, replace
from pathlib import Path

import yaml

ARCHIVE = Path(__file__).with_suffix(".zip")


@dataclass(frozen=True)
class Setup:
    thresholds: tuple[float, ...]
    gate: int = 100
    distances: tuple[int, ...] = (2, 5, 9, 14)
    learning_rate: float = 3e-4
    max_steps: int = 30_000
    summary_freq: int = 1000
    noise: float = 0.0
    smoothing: bool = True
    seeds: tuple[int, ...] = (11, 12, 13, 14)

    def config(self) -> str:
        criteria = {"behavior": "Reach", "min_lesson_length": self.gate, "signal_smoothing": self.smoothing}
        lessons: list[dict[str, object]] = [{"name": f"Distance {d}", "value": float(d)} for d in self.distances]
        for lesson, threshold in zip(lessons, self.thresholds, strict=False):
            lesson["completion_criteria"] = criteria | {"threshold": threshold}
        behavior = {
            "trainer_type": "ppo",
            "hyperparameters": {"batch_size": 64, "buffer_size": 512, "learning_rate": self.learning_rate},
            "network_settings": {"hidden_units": 16, "num_layers": 1},
            "max_steps": self.max_steps,
            "summary_freq": self.summary_freq,
        }
        parameters = {"distance": {"curriculum": lessons}} | ({"noise": self.noise} if self.noise else {})
        return yaml.safe_dump({"behaviors": {"Reach": behavior}, "environment_parameters": parameters})


BASE = Setup((0.75, 0.8, 0.82))
SLOW = Setup((0.62, 0.72, 0.78), learning_rate=1e-4, max_steps=40_000)
HAZY = Setup((0.66, 0.72, 0.74), distances=(2, 4, 7, 11), noise=1.0)
STEEP = Setup((0.7, 0.75, 0.75), 60, (3, 6, 10, 15), learning_rate=2e-4, summary_freq=1500, smoothing=False)
GENTLE = Setup((0.82, 0.86, 0.86, 0.85), 150, (2, 3, 5, 7, 10), noise=0.5, max_steps=25_000, summary_freq=500)
BRISK = Setup((0.72, 0.78, 0.8), 80, (2, 4, 8, 12), learning_rate=4e-4, max_steps=24_000, seeds=(21, 22, 23, 24))
MURKY = Setup((0.66, 0.7, 0.72), 120, (3, 5, 8, 10), noise=0.8, summary_freq=750, seeds=(31, 32, 33, 34))
PATIENT = Setup(
    (0.7, 0.74), 70, (2, 6, 11), learning_rate=1.6e-4, summary_freq=2000, smoothing=False, seeds=(41, 42, 43, 44)
)
EVEN = Setup((0.7, 0.76, 0.78), 90, (2, 5, 8, 11), learning_rate=2.5e-4, summary_freq=1200, seeds=(51, 52, 53, 54))
FOGGY = Setup((0.68, 0.72, 0.72), 60, (2, 4, 6, 9), noise=1.1, max_steps=26_000, seeds=(61, 62, 63, 64))
LONG = Setup((0.64, 0.7, 0.72), 80, (4, 6, 9, 13), learning_rate=2.2e-4, smoothing=False, seeds=(71, 72, 73, 74))
SETUPS = {
    "base": BASE,
    "looser": replace(BASE, thresholds=(0.62, 0.68, 0.74), gate=50),
    "ceiling": replace(BASE, thresholds=(0.95, 0.93, 0.88)),
    "slow": SLOW,
    "slow_stricter": replace(SLOW, thresholds=(0.74, 0.82, 0.83), gate=150),
    "hazy": HAZY,
    "hazy_stricter": replace(HAZY, thresholds=(0.78, 0.82, 0.8), gate=150),
    "steep": STEEP,
    "steep_stricter": replace(STEEP, thresholds=(0.83, 0.86, 0.83), gate=120),
    "gentle": GENTLE,
    "gentle_looser": replace(GENTLE, thresholds=(0.7, 0.74, 0.78, 0.8), gate=80),
    "brisk": BRISK,
    "brisk_stricter": replace(BRISK, thresholds=(0.88, 0.86, 0.84), gate=140, seeds=(25, 26, 27, 28)),
    "murky": MURKY,
    "murky_stricter": replace(MURKY, thresholds=(0.77, 0.79, 0.78), seeds=(35, 36, 37, 38)),
    "patient": PATIENT,
    "patient_stricter": replace(PATIENT, thresholds=(0.84, 0.81), gate=110, seeds=(45, 46, 47, 48)),
    "even": EVEN,
    "even_stricter": replace(EVEN, thresholds=(0.86, 0.85, 0.82), gate=130, seeds=(55, 56, 57, 58)),
    "foggy": FOGGY,
    "foggy_stricter": replace(FOGGY, thresholds=(0.78, 0.81, 0.8), gate=120, seeds=(65, 66, 67, 68)),
    "long": LONG,
    "long_stricter": replace(LONG, thresholds=(0.78, 0.8, 0.79), seeds=(75, 76, 77, 78)),
}
