"""`set_value`: one value of a design changed, as the editor changes it."""

from schedlab.api.arguments import as_design
from schedlab.api.result import Result
from schedlab.design.model import Design
from schedlab.frameworks.editing import with_value
from schedlab.schedules import Schedule


def set_value(design: Design | Schedule, name: str, value: object, *, param: str | None = None) -> Result[Design]:
    """The design with one value changed: a key such as `base`, or a stage's field such as `cosine.end`.

    If a setting of the design's script or config gave that number, the setting changes, and all that rests on it.
    `param` names the schedule, which is the learning rate by default.
    """
    design = as_design(design)
    return Result(with_value(design, design.schedule_name(param), name, value))
