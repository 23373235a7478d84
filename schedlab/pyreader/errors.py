"""Why a reading ends without a result."""

from schedlab.sources.spans import Place


class TooMuch(Exception):
    """The work allowed is used up."""


class Refusal(Exception):
    def __init__(self, place: Place, what: str) -> None:
        self.place, self.what = place, what
