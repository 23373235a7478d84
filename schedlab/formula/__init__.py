"""A small arithmetic language with Python's syntax. Its text is parsed and walked, never executed."""

from schedlab.formula.scalar import number
from schedlab.formula.syntax import Formula, parse_python

__all__ = ["Formula", "number", "parse_python"]
