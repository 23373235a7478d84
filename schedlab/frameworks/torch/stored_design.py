"""The design inside an exported module. Python cannot say a clock, or that a function was a stack of stages."""

from schedlab.core.errors import InputError
from schedlab.design import file as design_file
from schedlab.design.model import Design
from schedlab.frameworks.source import Source

_MARK = "# The design behind this module. schedlab opens it from here, for as long as the code above agrees with it."


def as_comment(design: Design) -> str:
    """The emitter escapes every line end but the plain one, so a user's text cannot leave the comment."""
    lines = design_file.dumps(design.without_source()).removesuffix("\n").split("\n")
    return "\n".join([_MARK, *(f"# {line}" if line else "#" for line in lines)])


def stored_in(source: Source) -> Design | None:
    """None if the module holds none, or one that can no longer be read."""
    _, found, rest = source.text.replace("\r\n", "\n").rpartition(f"\n{_MARK}\n")
    lines = [line[2:] for line in rest.split("\n") if line.startswith("#")]
    try:
        return design_file.loads("\n".join(lines) + "\n") if found else None
    except InputError:
        return None
