"""A design's notes, and its title."""

from schedlab.design import editing
from schedlab.design.model import Design, Note
from schedlab.ui import controls
from schedlab.ui.controls import Node


def shown(design: Design, after: str | None = None, at_end: bool = False) -> list[Node]:
    return [
        controls.group("note", controls.markdown(note.text or "*An empty note.*"), _editor(design, index, note))
        for index, note in editing.notes_at(design, after, at_end)
    ]


def _editor(design: Design, index: int, note: Note) -> Node:
    def changed(design: Design, **changes: object) -> Design:
        if index >= len(design.notes):
            raise controls.gone("note")
        return editing.with_note(design, index, design.notes[index].replace(**changes))

    places = {"At the top": (None, False), **{f"After {name}": (name, False) for name in design.schedules}}
    places["At the end"] = (None, True)
    now = next((label for label, place in places.items() if place == (note.after, note.at_end)), "At the end")
    move = controls.editing(lambda design, label: changed(design, after=places[label][0], at_end=places[label][1]))
    write = controls.editing(lambda design, typed: changed(design, text=typed))
    count = len(design.notes)

    def remove(design: Design) -> Design:
        return editing.with_note(design, index, None) if len(design.notes) == count else design

    return controls.Menu(
        "Edit note",
        [
            controls.Box(f"note.{index}.text", "Markdown", note.text, write, lines=7),
            controls.row(
                controls.Select(f"note.{index}.place", "Place", now, list(places), move),
                controls.action(f"note.{index}.of.{count}.remove", "Remove the note", remove),
            ),
        ],
        kind="quiet",
        wide=True,
    )


def adders(design: Design) -> list[Node]:
    note = Note(text="", at_end=True)
    title = controls.editing(lambda design, typed: design.replace(title=typed.strip()))
    return [
        controls.Box("title", "Title", design.title, title, wide=True),
        controls.action("note.add", "Add a note", lambda design: design.replace(notes=[*design.notes, note])),
    ]
