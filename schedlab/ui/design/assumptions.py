"""What the curve of a script rests on, with a box for each value and for the command line."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from schedlab.design.origin import Assumption, Origin
from schedlab.frameworks import ReadOptions
from schedlab.ui import controls
from schedlab.ui.controls import Node
from schedlab.ui.outcomes import Handler
from schedlab.ui.workspace import Workspace, opening

_KINDS = {"default": "", "placeholder": "a guess: type yours", "given": "yours"}
_UP_FRONT = 6


def _reading(change: Callable[[ReadOptions, str], ReadOptions]) -> Handler:
    def typed(space: Workspace, text: str) -> opening.Opened:
        if (origin := space.design.origin) is None:
            raise controls.gone("script")
        return opening.read_again(space, change(ReadOptions.of(origin), text.strip()))

    return typed


def _row(assumption: Assumption) -> Node:
    def given(options: ReadOptions, text: str) -> ReadOptions:
        """An empty box gives the script's own value back."""
        others = {name: value for name, value in options.values.items() if name != assumption.name}
        return replace(options, values=others | ({assumption.name: text} if text else {}))

    place = str(replace(assumption.location, file=assumption.file.rpartition("/")[2]))
    about = " · ".join(filter(None, (_KINDS[assumption.kind], place)))
    return controls.group(
        f"assumed sl-{assumption.kind}",
        controls.Box(f"assumed.{assumption.name}", assumption.name, assumption.value, _reading(given)),
        controls.text(about, "caption"),
    )


def table(origin: Origin | None) -> Node | None:
    if origin is None or not (origin.assumptions or origin.arguments):
        return None
    rows = [_row(one) for one in sorted(origin.assumptions, key=lambda one: one.kind != "placeholder")]
    command = controls.Box(
        "assumed-command",
        "Command line",
        shlex.join(origin.arguments),
        _reading(lambda options, text: replace(options, arguments=text)),
        placeholder="--lr 1e-3 --epochs 90",
    )
    rest = rows[_UP_FRONT:]
    more = controls.fold(f"{len(rest)} more", *rest) if rest else None
    return controls.fold("What the curve assumes", *rows[:_UP_FRONT], more, command, open=True)
