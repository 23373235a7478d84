"""What a page draws with: the session, forms of controls, uploads, and results that are slow to get."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import streamlit as st
from streamlit.components.v1 import declare_component

from schedlab.ui import controls
from schedlab.ui.controls import Node, Outcome
from schedlab.ui.session import Session
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.model import Upload

Result = TypeVar("Result")
_WEB = Path(__file__).parent / "web"
_LOADER = """export default async function (component) {
  const { mount } = await import(new URL(component.data.script, document.baseURI).href);
  return mount(component);
}
"""
_PATIENCE = 0.4
"""Seconds before a progress bar shows."""


def session() -> Session:
    return st.session_state.session


@cache
def _version() -> str:
    """Part of the modules' address, so that a browser never mixes those of two releases."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_WEB.iterdir()))).hexdigest()[:10]


def _component() -> tuple[Callable[..., Any], str]:
    """The component, and the address of its first module. Declaring a folder has the server give out its files."""
    if "component" not in st.session_state:
        folder = declare_component(f"web{_version()}", path=_WEB).name
        mount = st.components.v2.component("schedlab", js=_LOADER, isolate_styles=False)
        st.session_state.component = (mount, f"component/{folder}/main.js")
    return st.session_state.component


def _walk(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _walk(node.get("children", []))


def _sent(node: Node, refused: dict[str, tuple[str, str]]) -> Node:
    shown = {key: value for key, value in node.items() if key not in ("on", "preview", "children")}
    if "children" in node:
        shown["children"] = [_sent(child, refused) for child in node["children"]]
    if node.get("id") in refused:
        shown["value"], shown["error"] = refused[node["id"]]
    return shown


def form(name: str, *nodes: Node | None, post: dict[str, Any] | None = None) -> None:
    """Draw controls as one component. The one form with `post` also carries the mail for all others."""
    (mount, script), own, shown = _component(), session(), [node for node in nodes if node]
    own.controls[name] = {node["id"]: node for node in _walk(shown) if "id" in node}
    data = {"script": script, "applied": own.applied, "nodes": [_sent(node, own.refused) for node in shown]}
    if post is None:
        mount(key=name, data=data)
    else:
        mount(key=name, data=data | {"post": post}, on_mail_change=lambda: None, on_stored_change=lambda: None)


def uploader(
    label: str,
    name: str,
    take: Callable[[Workspace, list[Upload]], Outcome],
    several: bool | Literal["directory"] = True,
    types: Sequence[str] | None = None,
) -> None:
    """It hands its files to the workspace, and is then empty again."""
    own = session()
    given: Any = st.file_uploader(label, types, accept_multiple_files=several, key=f"{name}.{own.uploads}")
    if given:
        files = [(file.name, file.getvalue()) for file in (given if several else [given])]
        own.uploads += 1
        own.apply(lambda space: take(space, files))
        st.rerun()


def on_request(name: str, label: str, inputs: Callable[[Workspace], object], **look: Any) -> Node:
    """The button that starts a slow tool. Neither an edit nor a reload starts it again."""
    own = session()

    def requested(space: Workspace) -> Workspace:
        own.requests[name] = inputs(space)
        own.presses[name] += 1
        return space

    return controls.button(f"run.{name}", label, requested, **look)


def presses(name: str) -> int:
    """As an input of a slow tool, it has each press of the tool's button start it again."""
    return session().presses[name]


def is_requested(name: str, inputs: object) -> bool:
    return name in session().requests and session().requests[name] == inputs


def slowly(name: str, inputs: object, label: str, work: Callable[[Callable[[float], None]], Result]) -> Result:
    """The result of `work`, with a progress bar if it takes long. It is done again only when `inputs` change."""
    bar, due = st.session_state.get("progress"), time.monotonic() + _PATIENCE
    shown = False

    def progress(share: float) -> None:
        nonlocal due, shown
        if bar is not None and time.monotonic() > due:
            bar.progress(min(share, 1.0), label)
            due, shown = time.monotonic() + 0.1, True

    try:
        return session().remembered(name, inputs, lambda: work(progress))
    finally:
        if bar is not None and shown:
            bar.empty()
