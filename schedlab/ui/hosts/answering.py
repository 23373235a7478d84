"""The answer to a letter, for the hosts that have no error page of their own. Whatever fails, there is a view."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from schedlab.ui import frame
from schedlab.ui.session import Session

Explainer = Callable[[Exception], str]


def as_fault(error: Exception) -> str:
    logging.getLogger("schedlab").error("The editor failed.", exc_info=error)
    return f"schedlab failed with {type(error).__name__}: {error}. Your design is kept."


def answer(session: Session, letter: Mapping[str, Any] | None, explain: Explainer = as_fault) -> dict[str, Any]:
    """A message that fails changes nothing. A choice that cannot be drawn is taken back."""
    shown = session.workspace
    letters = [letter]
    if letter and "messages" in letter:
        letters = [{**letter, "messages": [message]} for message in letter["messages"]]
    for one in letters:
        try:
            frame.receive(session, one)
        except Exception as error:
            session.error = explain(error)
    taken_back = replace(session.workspace, choices=shown.choices, uploads=shown.uploads)
    for space in (session.workspace, taken_back, taken_back.with_lasting_choices()):
        session.workspace = space
        try:
            return frame.draw(session)
        except Exception as error:
            session.error = explain(error)
    session.workspace = taken_back
    return frame.draw(session, with_page=False)
