"""The units a run is counted in, and the arithmetic between them."""

from fractions import Fraction
from math import ceil
from typing import Annotated, Literal

from pydantic import Field

from schedlab.core.errors import InputError
from schedlab.core.frozen import Frozen, Number, PositiveCount
from schedlab.core.hints import DesignKey, Hint
from schedlab.core.location import in_design

Clock = Literal["updates", "env_steps", "episodes", "epochs"]
Unit = Literal["updates", "env_steps", "episodes", "epochs", "batches"]

UNIT_NAMES: dict[Unit, str] = {
    "updates": "updates",
    "env_steps": "environment steps",
    "episodes": "episodes",
    "epochs": "epochs",
    "batches": "batches",
}


class MissingFigure(InputError):
    """A conversion needs a figure that the run does not give."""

    code = "figure-missing"

    def __init__(self, field: str, what: str) -> None:
        super().__init__(in_design(f"run.{field}"), what, Hint("Set ", DesignKey("run", field), "."))
        self.field = field


def _missing_for(field: str, source: Unit, target: Unit) -> MissingFigure:
    meaning = (Run.model_fields[field].description or "").split(":")[0].rstrip(".").lower()
    return MissingFigure(field, f"Converting {UNIT_NAMES[source]} to {UNIT_NAMES[target]} needs the {meaning}.")


class Run(Frozen):
    """The figures that tie the clocks together.

    With `steps_per_update` the run is reinforcement learning, where an update is one round of
    training on freshly collected steps. Otherwise it is supervised, and an update is one optimizer step.
    """

    dataset_size: PositiveCount | None = Field(None, description="Number of samples in the data set.")
    batch_size: PositiveCount | None = Field(None, description="Batch size on one device.")
    accumulation: PositiveCount = Field(1, description="Batches accumulated for one optimizer step.")
    devices: PositiveCount = Field(1, description="Devices that each take a batch.")
    sequence_length: PositiveCount | None = Field(None, description="Tokens in one sample.")
    updates_per_epoch: PositiveCount | None = Field(
        None, description="Updates in one epoch: give this, or the data set and the batch size."
    )
    steps_per_update: PositiveCount | None = Field(
        None,
        description="Environment steps for each update: buffer_size in ML-Agents PPO, the train batch in RLlib PPO.",
    )
    epochs_per_update: PositiveCount | None = Field(
        None, description="Epochs for each update: the passes over the collected steps."
    )
    episode_length: Annotated[Number, Field(ge=1, le=1e12)] | None = Field(
        None, description="Mean length of an episode in environment steps."
    )

    def ratio(self, source: Unit, target: Unit) -> Fraction:
        """How many `target` go by in one `source`.

        >>> Run(dataset_size=50_000, batch_size=128, accumulation=4).ratio("epochs", "updates")
        Fraction(98, 1)
        """

        def need(field: str) -> Fraction:
            if (figure := getattr(self, field)) is None:
                raise _missing_for(field, source, target)
            return Fraction(figure)

        def batches(samples: str) -> int:
            return ceil(need(samples) / (need("batch_size") * self.devices))

        def per_update(unit: Unit) -> Fraction:
            if unit == "updates":
                return Fraction(1)
            if unit == "env_steps":
                return need("steps_per_update")
            if unit == "episodes":
                return need("steps_per_update") / need("episode_length")
            if self.steps_per_update is not None:
                return need("epochs_per_update") * (batches("steps_per_update") if unit == "batches" else 1)
            if unit == "batches" and "epochs" not in (source, target):
                return Fraction(self.accumulation)
            if self.updates_per_epoch is not None:
                return Fraction(self.accumulation) if unit == "batches" else Fraction(1, self.updates_per_epoch)
            # The last, short group of batches in an epoch still makes an update.
            each_epoch = batches("dataset_size")
            return Fraction(each_epoch if unit == "batches" else 1, ceil(each_epoch / self.accumulation))

        if source == target:
            return Fraction(1)
        if {source, target} == {"episodes", "env_steps"}:
            return need("episode_length") ** (1 if source == "episodes" else -1)
        return per_update(target) / per_update(source)
