"""The app that `schedlab app` serves. Streamlit has a page for each address, and one component draws it all."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from streamlit.components.v1 import declare_component

from schedlab.core.bundle import ROOT, SITE_VARIABLE
from schedlab.ui import frame, header, start
from schedlab.ui.addresses import HOME, PAGES, Address
from schedlab.ui.hosts import assets
from schedlab.ui.session import Host, Session

_COOKIE = "schedlab_kept"
"""Set by `streamlit.js`. It tells the first run to wait for the browser's storage."""
_KEY = "app"


def _page(name: str) -> st.Page:
    home = name == HOME
    return st.Page(ROOT / "pages" / f"{name}.py", title=PAGES[name], default=home, url_path="home" if home else name)


def _navigation() -> st.Page:
    # Streamlit serves the first page at / alone, so another one answers at /design.
    alias = st.Page(lambda: show(HOME), title=PAGES[HOME], url_path=HOME)
    return st.navigation([*map(_page, PAGES), alias], position="hidden")


def navigate() -> None:
    chosen = _navigation()
    st.session_state.navigated = True
    chosen.run()


@cache
def _style() -> str:
    return f"<style>{assets.style()}{(assets.HOSTS / 'streamlit.css').read_text(encoding='utf-8')}</style>"


def _component() -> tuple[Callable[..., Any], str]:
    """The component, and the address of its first module. Declaring a folder has the server give out its files."""
    if "component" not in st.session_state:
        folder = declare_component(f"web{assets.version()}", path=assets.WEB).name
        script = (assets.HOSTS / "streamlit.js").read_text(encoding="utf-8")
        mount = st.components.v2.component("schedlab", js=script, isolate_styles=False)
        st.session_state.component = (mount, f"component/{folder}/main.js")
    return st.session_state.component


def _session(name: str) -> Session:
    if "session" not in st.session_state:
        url = urlsplit(st.context.url or "")
        root = f"{url.scheme}://{url.netloc}{url.path.rstrip('/').removesuffix(f'/{name}')}"
        host, address = Host(root, site=os.environ.get(SITE_VARIABLE, "")), Address(name, st.query_params.to_dict())
        st.session_state.session = start.new_session(host, address, st.context.cookies.get(_COOKIE) == "1")
    elif name != st.session_state.page:  # By the browser's Back or Forward.
        st.session_state.session.page = name
    st.session_state.page = name
    return st.session_state.session


def show(name: str) -> None:
    """Run a page. It also works when Streamlit has skipped app.py, as it does for a deep link into a fresh server."""
    if not st.session_state.pop("navigated", False):
        _navigation()
        if "rerouted" not in st.session_state:
            st.session_state.rerouted = True
            st.rerun()  # Through app.py this time: a component drawn now would get another id.
    session = _session(name)
    session.show_progress = None  # Streamlit can stop a run at any of its calls, and a message must not be cut short.
    frame.receive(session, st.session_state.get(_KEY, {}).get("letter"))
    if session.page != name:
        st.switch_page(_page(session.page))
    st.set_page_config(page_title=f"{PAGES[name]} · schedlab", page_icon=header.ICON, layout="wide")
    st.html(_style())
    bar = st.container(key="progress").empty()

    def show_progress(share: float, label: str) -> None:
        bar.progress(share, label)

    session.show_progress = show_progress
    view = frame.draw(session)
    bar.empty()
    mount, script = _component()
    mount(key=_KEY, data={"script": script, "view": view}, on_letter_change=lambda: None)
