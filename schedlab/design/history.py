"""Undo and redo. Designs are immutable and share their parts, so a history is just a list of them."""

from dataclasses import dataclass

from schedlab.design.model import Design

DEPTH = 100


@dataclass(frozen=True)
class History:
    present: Design
    past: tuple[Design, ...] = ()
    future: tuple[Design, ...] = ()

    def then(self, design: Design) -> "History":
        same = design == self.present and list(design.schedules) == list(self.present.schedules)
        return self if same else History(design, (*self.past, self.present)[-DEPTH:])

    def undo(self) -> "History":
        return History(self.past[-1], self.past[:-1], (self.present, *self.future)) if self.past else self

    def redo(self) -> "History":
        return History(self.future[0], (*self.past, self.present), self.future[1:]) if self.future else self
