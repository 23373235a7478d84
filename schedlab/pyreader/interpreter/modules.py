"""Imports. A module of the project is read when it is first needed; any other is known only by its name."""

import ast
import posixpath
import sys
from dataclasses import dataclass
from pathlib import PurePosixPath

from schedlab.core.errors import InputError
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.project import ROOT
from schedlab.pyreader.syntax import parse_script
from schedlab.pyreader.values import (
    ABSENT,
    Class,
    Context,
    Frame,
    Function,
    Items,
    Known,
    Slot,
    Unknown,
    Value,
    text_of,
)

_CHARACTERS_IN_A_STEP = 50
"""Parsing so many takes as long as following one statement or expression."""
_PACKAGES = sys.stdlib_module_names | {"numpy", "yaml", "tqdm"}


@dataclass(frozen=True)
class Module(Value):
    stem: str
    """Its path in the project, without `.py` or `/__init__.py`."""


@dataclass(frozen=True)
class Imported(Value):
    """A name from a module that has not been read yet."""

    module: Module
    name: str


def new_module(name: str, file: str) -> Frame:
    frame = Frame(Context(), None, file)
    frame.name = name
    frame.slots |= {"__name__": Known(name), "__file__": Known(f"{ROOT}/{file}")}
    return frame


def _file_of(machine: Machine, stem: str) -> str | None:
    paths = (f"{stem}.py", posixpath.join(stem, "__init__.py"))
    return next((path for path in paths if machine.files.project.has(path)), None)


def _exists(machine: Machine, stem: str) -> bool:
    return _file_of(machine, stem) is not None or machine.files.project.has_folder(stem)


def load(machine: Machine, module: Module) -> Frame:
    if module.stem not in machine.modules:
        file = _file_of(machine, module.stem)
        frame = machine.modules[module.stem] = new_module(module.stem.replace("/", "."), file or module.stem)
        text = "" if file is None else machine.files.read(file)
        try:
            tree = None if text is None else parse_script(text, frame.file)
        except InputError as error:
            machine.unreadable.append(error)
            tree = None
        if tree is None:
            frame.slots[Slot.REST] = machine.unknown()
        else:
            with machine.importing():
                machine.spend(len(text or "") // _CHARACTERS_IN_A_STEP)
                machine.execute(tree.body, frame)
    return machine.modules[module.stem]


def member(machine: Machine, module: Module, name: str, asking: tuple[Imported, ...] = ()) -> Value:
    """`asking` has the imports that led here, since modules may import a name from each other."""
    frame = load(machine, module)
    inner = posixpath.join(module.stem, name)
    value = machine.get(frame, name)
    asking = (*asking, Imported(module, name))
    if value is not ABSENT and value not in asking:
        return member(machine, value.module, value.name, asking) if isinstance(value, Imported) else value
    if _exists(machine, inner):
        return Module(inner)
    return from_stars(machine, frame, name) or machine.from_outside(f".{frame.name}.{name}")


def resolved(machine: Machine, value: Value) -> Value:
    return member(machine, value.module, value.name) if isinstance(value, Imported) else value


def from_stars(machine: Machine, frame: Frame, name: str) -> Value | None:
    """A name that a `from package import *` may have brought."""
    for path in frame.stars:
        if not isinstance(found := machine.from_outside(f"{path}.{name}"), Unknown):
            return found
    return None


def find(machine: Machine, dotted: str, level: int, frame: Frame) -> Value:
    """A module by its name."""
    folder, name = posixpath.split(frame.file)
    may_be_itself = not name or name == f"{dotted.rpartition('.')[2]}.py"
    key = (dotted, level, frame.file if may_be_itself else f"{folder}/", len(machine.search_path))
    if key not in machine.found:
        machine.found[key] = _search(machine, dotted, level, frame)
    return machine.found[key]


def _search(machine: Machine, dotted: str, level: int, frame: Frame) -> Value:
    parts = [part for part in dotted.split(".") if part]
    project = machine.files.project
    here = posixpath.dirname(frame.file)
    is_modelled = not level and parts and parts[0] in machine.library.stubbed
    if is_modelled and not project.has(posixpath.join(here, f"{parts[0]}.py")):
        return machine.from_outside(dotted)
    if level:
        stems = [posixpath.join(here, *[".."] * (level - 1), *parts)]
    else:
        own, *above = map(str, PurePosixPath(machine.files.script).parents)
        folders = [own, *machine.search_path, *above, "src", here]
        if parts and parts[0] not in _PACKAGES | machine.library.packages:
            # A package that the project brings along, to be installed from its folder.
            folders += [top for top in project.homes_of(parts[0]) if not project.has(f"{top}/__init__.py")]
        if parts and parts[0] in sys.stdlib_module_names:
            # Inside `package/logging/`, `import logging` means Python's.
            around = [each for each in folders if frame.file.startswith(posixpath.join(each, parts[0], ""))]
            folders = [each for each in folders if not (each in around and project.has(f"{each}/__init__.py"))]
        stems = [posixpath.join(folder, *parts) for folder in dict.fromkeys(folders)]
        stems += [posixpath.join("", *parts[1:])] if parts[:1] == [project.name] else []
    for stem in map(posixpath.normpath, stems) if frame.file else ():
        stem = "" if stem == "." else stem
        # A folder without an __init__.py does not hide an installed package of its name.
        is_own = _file_of(machine, stem) if dotted.partition(".")[0] in _PACKAGES else _exists(machine, stem)
        if is_own and not stem.startswith("..") and (level or f"{stem}.py" != frame.file):
            return Module(stem)
    return machine.from_outside("." * level + dotted)


def is_member(machine: Machine, dotted: str, level: int, frame: Frame) -> bool:
    """Whether the name is that of something inside a module, such as `torch.optim.Adam`, and so cannot be imported."""
    found = find(machine, dotted, level, frame)
    if isinstance(found, Class | Function):
        return True
    if isinstance(found, Module) or "." not in dotted:
        return False
    outer = find(machine, dotted.rpartition(".")[0], level, frame)
    return isinstance(outer, Module) and machine.files.project.has(f"{outer.stem}.py")


def _is_used(machine: Machine, name: str, frame: Frame) -> bool:
    return f"{name}." in (machine.files.read(frame.file) or "")


def import_modules(machine: Machine, node: ast.Import, frame: Frame) -> None:
    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        module = find(machine, alias.name, 0, frame)
        if isinstance(module, Module) and not _is_used(machine, name, frame):
            load(machine, module)  # It is imported for its effects.
        machine.put(frame, name, module if alias.asname or name == alias.name else find(machine, name, 0, frame))


def imported(machine: Machine, node: ast.ImportFrom, name: str, frame: Frame) -> Value:
    """One of the names of a `from … import`."""
    module = find(machine, node.module or "", node.level, frame)
    if isinstance(module, Module):
        return Imported(module, name)
    return machine.from_outside(f"{'.' * node.level}{node.module or ''}.{name}")


def import_names(machine: Machine, node: ast.ImportFrom, frame: Frame) -> None:
    for alias in node.names:
        if alias.name == "*":
            module = find(machine, node.module or "", node.level, frame)
            _import_all(machine, module, "." * node.level + (node.module or ""), frame)
        else:
            machine.put(frame, alias.asname or alias.name, imported(machine, node, alias.name, frame))


def _import_all(machine: Machine, module: Value, path: str, frame: Frame) -> None:
    if not isinstance(module, Module):
        frame.module.stars += (path,)
        return
    source = load(machine, module)
    listed = source.slots.get("__all__")
    names = [text_of(name) for name in listed.slots.values()] if isinstance(listed, Items) else None
    frame.module.stars += tuple(star for star in source.stars if star not in frame.module.stars)
    machine.spend(len(source.slots) // 4)
    for name in names or [key for key in source.slots if isinstance(key, str) and not key.startswith("_")]:
        if name is not None:
            machine.put(frame, name, source.slots.get(name, Imported(module, name)))
