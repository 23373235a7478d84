"""What happens on every page: the mail is applied, and then the header and the page's `render` draw the workspace."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from schedlab.core.bundle import ROOT
from schedlab.core.errors import InputError
from schedlab.design import link
from schedlab.ui import controls, header, log_reading, opening, page, start
from schedlab.ui.session import Session
from schedlab.ui.workspace import Workspace

# Each page's title, by its address.
PAGES = {
    "design": "Design",
    "gallery": "Recipes",
    "compare": "Compare",
    "fit": "Fit",
    "curriculum": "Curriculum",
    "export": "Export",
    "learn": "Learn",
}
_HEADER = "header"
_FOLLOWING_PAGES = ("curriculum", "export")
_STYLE = Path(__file__).with_name("page.css")


def _page(name: str) -> st.Page:
    home = name == "design"
    return st.Page(ROOT / "pages" / f"{name}.py", title=PAGES[name], default=home, url_path="home" if home else name)


def _design_by_name() -> None:
    from schedlab.ui import design  # The other pages do not need it.

    show("design", design.render)


def _navigation() -> st.Page:
    # Streamlit serves the first page at / alone, so another one answers at /design.
    alias = st.Page(_design_by_name, title="Design", url_path="design")
    return st.navigation([*map(_page, PAGES), alias], position="hidden")


def navigate() -> None:
    chosen = _navigation()
    st.session_state.navigated = True
    chosen.run()


def _session() -> Session:
    if "session" not in st.session_state:
        code = st.query_params.get(link.PARAMETER)
        st.session_state.session = start.new_session(code, st.context.cookies.get(start.COOKIE) == "1")
    session = page.session()
    start.restore(session, st.session_state.get(_HEADER, {}).get("stored"))
    session.receive(_mail())
    return session


def _mail() -> Mapping[str, Any] | None:
    return st.session_state.get(_HEADER, {}).get("mail")


def show(name: str, render: Callable[[Workspace], None]) -> None:
    """Run a page. It also works when Streamlit has skipped app.py, as it does for a deep link into a fresh server."""
    if not st.session_state.pop("navigated", False):
        _navigation()
        if "rerouted" not in st.session_state:
            st.session_state.rerouted = True
            st.rerun()  # Through app.py this time: components drawn now would get other ids.
    st.session_state.progress = None  # A message can start slow work before the page has a place for its bar.
    session = _session()
    if (wanted := session.next_page) not in (None, name):
        st.switch_page(_page(wanted))
    session.next_page = None
    st.set_page_config(page_title=f"{PAGES[name]} · schedlab", page_icon=header.ICON, layout="wide")
    st.html(_STYLE)
    space = session.workspace
    poll = log_reading.poll(space) if name in _FOLLOWING_PAGES else None
    page.form(_HEADER, *header.bar(session, name), poll, post=header.post(session, name))
    st.session_state.progress = st.container(key="progress").empty()
    if session.waits_for_storage:
        page.form("waiting", controls.text("Fetching your work from this browser…", "caption"))
        return
    with st.container():
        is_asking = opening.render(space, name)
    try:
        if not is_asking:  # The old design would look like the answer.
            render(space)
    except InputError as error:
        page.form("problem", controls.problem(error))
    if session.start_listening(_mail()):
        st.rerun()
