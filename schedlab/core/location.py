"""Where something is: in a file, in a design, or among the options of an operation."""

from dataclasses import dataclass

from schedlab.core.hints import Option, Spelling, in_python


@dataclass(frozen=True)
class Location:
    """Every field is optional, and the empty location stands for the result as a whole.

    >>> str(Location("ppo.yaml", 4, "config.lr")), str(Location("train.ipynb", 2, cell=3))
    ('ppo.yaml, line 4 (config.lr)', 'train.ipynb, cell 3, line 2')
    """

    file: str | None = None
    """A file's name or path, or what else the user knows an input by, such as "The link"."""
    line: int | None = None
    """Counted from 1, and in a notebook from the top of the cell."""
    subject: str = ""
    """The thing that is meant: the dotted keys of a value, or the name of a schedule, a stage or a lesson."""
    cell: int | None = None
    """The cell of a notebook, counted from 1."""
    option: str | None = None
    """The option that was given wrongly, by its Python keyword."""
    schedule: str | None = None
    """With `step`, where to mark it on a curve."""
    step: int | None = None
    lesson: tuple[str, int] | None = None
    """The parameter of a curriculum, and the lesson's index."""

    def text(self, spelling: Spelling) -> str:
        if self.option is not None:
            return spelling(Option(self.option))
        parts = [self.file, self.cell and f"cell {self.cell}", self.line and f"line {self.line}"]
        in_file = ", ".join(part for part in parts if part)
        if in_file and self.subject:
            return f"{in_file} ({self.subject})"
        return in_file or self.subject

    def __str__(self) -> str:
        return self.option or self.text(in_python)


NOWHERE = Location()


def in_schedule(name: str, step: int | None = None) -> Location:
    return Location(subject=f"schedules.{name}", schedule=name, step=step)


def in_lesson(parameter: str, index: int) -> Location:
    return Location(subject=f"curriculum.parameters.{parameter}[{index}]", lesson=(parameter, index))


def in_design(keys: str) -> Location:
    """A value of the design, by its dotted keys in the design file."""
    return Location(subject=keys)


def in_option(name: str) -> Location:
    return Location(option=name)
