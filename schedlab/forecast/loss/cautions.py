"""Reasons to doubt a forecast of the loss."""

from dataclasses import dataclass
from typing import Literal

Code = Literal[
    "overfitting",
    "divergence",
    "short-log",
    "no-decay",
    "poor-fit",
    "higher-peak",
    "lower-peak",
    "shorter-warmup",
    "shorter-run",
    "longer-run",
]


@dataclass(frozen=True)
class Caution:
    code: Code
    text: str

    def __str__(self) -> str:
        return self.text
