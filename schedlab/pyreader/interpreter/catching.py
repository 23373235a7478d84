"""Which handler an exception goes to, and whether it is sure to be raised."""

import ast
import builtins
from collections.abc import Collection, Sequence

from schedlab.pyreader.interpreter.memory import Memory
from schedlab.pyreader.syntax import ends_the_run, last_name
from schedlab.pyreader.terms import both, conditions, holds, narrowed
from schedlab.pyreader.values import TRUE, Box, Context, Known, Path, Unknown, Value, leaves

UNSURE = "unsure"
"""A catcher's slot: the body may have raised somewhere, so even what it assigns is in doubt."""
UNSEEN = "unseen"
"""A catcher's slot: the body runs code that cannot be seen, which is taken not to raise."""
ENDS_LOOP = "ends loop"
"""A catcher's slot: in some iteration the body raises what a handler is waiting for."""
_MISTAKES = frozenset(["AssertionError", "IndexError", "KeyError", "LookupError", "StopIteration", "ZeroDivisionError"])


class Catcher(Box):
    """A `try` whose body is being read."""

    def __init__(self, birth: Context, node: ast.Try, may_split: bool) -> None:
        super().__init__(birth)
        self.node = node
        self.may_split = may_split

    @property
    def expects_mistakes(self) -> bool:
        """Whether it goes on after something that plain code raises, such as an `IndexError`, and names that."""
        return any(_MISTAKES & set(caught_by(each)) for each in self.node.handlers if not ends_the_run(each.body))

    def handler_for(self, classes: Collection[str]) -> ast.ExceptHandler | None:
        return next((each for each in self.node.handlers if set(caught_by(each)) & set(classes)), None)


class Thrown(Exception):
    """An exception of the script's, on its way to a handler that is sure to catch it."""

    def __init__(self, catcher: Catcher, handler: ast.ExceptHandler) -> None:
        self.catcher = catcher
        self.handler = handler


class MayThrow(Exception):
    """The script raises only if a test holds, so the `try` is to be read once for each outcome."""

    def __init__(self, catcher: Catcher, test: Value) -> None:
        self.catcher = catcher
        self.test = test


def caught_by(handler: ast.ExceptHandler) -> list[str]:
    if handler.type is None:
        return ["BaseException"]
    return [last_name(each) for each in (handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type])]


def classes_of(exception: str) -> list[str]:
    """The name of an exception, with those of its bases.

    >>> classes_of("KeyError")
    ['KeyError', 'LookupError', 'Exception', 'BaseException']
    """
    kind = vars(builtins).get(exception)
    if isinstance(kind, type) and issubclass(kind, BaseException):
        return [each.__name__ for each in kind.__mro__[:-1]]
    return [exception, "Exception", "BaseException"]


def throw(memory: Memory, catchers: Sequence[Catcher], classes: Collection[str], test: Value) -> None:
    """The script raises here if the test holds. This returns if that is not so, or not sure, or not caught."""
    if all(ends_the_run(handler.body) for each in catchers for handler in each.node.handlers):
        return  # A run is taken to go through, whether or not its failures are logged.
    path = memory.context.path
    outcome = _outcome(test, path)
    for catcher in reversed(catchers) if outcome is not False else ():
        if (handler := catcher.handler_for(classes)) is None:
            continue
        condition = both(holds(memory.path_since(catcher)), TRUE if outcome else test)
        is_in_loop = bool(memory.passes_since(catcher))
        if condition == TRUE and not is_in_loop:
            raise Thrown(catcher, handler)
        if _outcome(condition, catcher.birth.path) is False:
            return
        if any(isinstance(leaf, Unknown) for leaf in leaves(condition)):
            memory.set(catcher, UNSEEN, TRUE)
        elif catcher.may_split and not is_in_loop:
            raise MayThrow(catcher, condition)
        else:
            memory.set(catcher, UNSURE, TRUE)
            if is_in_loop and not {"Exception", "BaseException"} & set(caught_by(handler)):
                memory.set(catcher, ENDS_LOOP, TRUE)
        return


def _outcome(test: Value, path: Path) -> bool | None:
    """How the test comes out, if the open tests tell."""
    test = narrowed(test, path)
    if isinstance(test, Known):
        return bool(test.value)
    return next((each for each in (True, False) if set(conditions(test, each)) <= set(path)), None)


def note(memory: Memory, catchers: Sequence[Catcher], slot: str) -> None:
    """Tells each open `try` that its body is `UNSURE` or `UNSEEN`."""
    for catcher in catchers:
        if slot not in catcher.slots:
            memory.set(catcher, slot, TRUE)
