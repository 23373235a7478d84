"""The stage reference, from the registry: python -m schedlab.schedules.reference docs/stages.md"""

import sys
from collections.abc import Iterator

from pydantic.fields import FieldInfo

from schedlab.core.files import write_atomic
from schedlab.core.frozen import Frozen
from schedlab.schedules import STAGES
from schedlab.schedules.units import (
    type_of,
    units_of,
)

_HEAD = """# Stage reference

Look up a stage's formula and fields. To see what the stages of a design do together:

```
schedlab explain examples/warmup_stable_decay.yaml
```

`t` is the stage's own step, `lr` the rate that it finds, and `f` a member's factor. Every stage also takes \
`muted: true`. [Schedules](schedules.md) says how they combine. A `factor` multiplies the base, and a `rate` stands \
by itself."""
_FAMILIES = {"shape": "Closed-form shapes", "operator": "Operators", "torch": "torch schedulers"}


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default is None or field.default == () or isinstance(field.default, Frozen):
        return ""
    return f"`{str(field.default).lower() if isinstance(field.default, bool) else field.default}`"


def _unit(field: FieldInfo) -> str:
    return " and ".join(unit.label for unit in units_of(type_of(field)))


def _parts() -> Iterator[str]:
    yield _HEAD
    for family, title in _FAMILIES.items():
        yield f"## {title}"
        for stage in (stage for stage in STAGES.values() if stage.family == family):
            yield f"### {stage.kind}\n\n{stage.summary()}\n\n`{stage.formula}`"
            fields = {name: field for name, field in stage.model_fields.items() if name != "muted"}
            rows = [
                f"| `{name}` | {_unit(field)} | {_default(field)} | {field.description} |"
                for name, field in fields.items()
            ]
            yield "\n".join(["| Field | Unit | Default | Meaning |", "| --- | --- | --- | --- |", *rows])


def reference() -> str:
    return "\n\n".join(_parts()) + "\n"


if __name__ == "__main__":
    write_atomic(sys.argv[1], reference())
