"""The user's say in how a log is read, on any page that reads one."""

from schedlab.logs import Ambiguous, Trace
from schedlab.ui import controls
from schedlab.ui.controls import Node
from schedlab.ui.outcomes import Handler

_QUESTIONS = {
    "reward": "Which holds the rewards?",
    "learning_rate": "Which holds the learning rate?",
    "loss": "Which holds the loss?",
    "step": "Which holds the steps?",
    "decimal": "Which is the decimal mark?",
}


def ask(question: Ambiguous, id: str, answered: Handler) -> Node:
    choices = {choice: choice or "Choose one" for choice in (None, *question.choices)}
    return controls.Select(f"{id}.{question.option}", _QUESTIONS[question.option], None, choices, answered)


def column(trace: Trace, role: str, label: str, id: str, chosen: Handler) -> Node:
    taken = trace.taken.get(role)
    choices = {name: name or "The log's own" for name in (None, *trace.columns)}
    return controls.Select(id, label, taken if taken in trace.columns else None, choices, chosen)
