"""Gymnasium: a curriculum as a module of its own, and the code that the exports for its trainers share."""

from schedlab.frameworks.adapter import Framework, Target
from schedlab.frameworks.gymnasium import write
from schedlab.frameworks.gymnasium.delivery import DELIVERY

FRAMEWORK = Framework(
    "Gymnasium",
    targets=(
        Target("gymnasium", "Gymnasium", write.write, heeds=("resume",), options=(DELIVERY,), excerpt=write.excerpt),
    ),
)
