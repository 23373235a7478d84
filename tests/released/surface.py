"""What programs can lean on, as data. At a release: python -m tests.released.surface > tests/released/VERSION.json"""

import inspect
import json

import typer

import schedlab
from schedlab.cli.commands import commands
from schedlab.ui.frame import PAGES


def surface():
    flags = {
        name: {flag: bool(getattr(p, "is_flag", False)) for p in command.params for flag in p.opts + p.secondary_opts}
        for name, command in typer.main.get_command(commands).commands.items()
    }
    functions = {
        name: [[p.name, p.kind.name, repr(p.default)] for p in inspect.signature(value).parameters.values()]
        for name in schedlab.__all__
        if inspect.isfunction(value := getattr(schedlab, name))
    }
    return {
        "flags": {name: {k: v for k, v in each.items() if k.startswith("-")} for name, each in flags.items()},
        "functions": functions,
        "names": schedlab.__all__,
        "pages": list(PAGES),
    }


if __name__ == "__main__":
    print(json.dumps(surface()))
