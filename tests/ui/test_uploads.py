"""Files that arrive in batches. tests/browser has the browser's side."""

import base64

import pytest

from schedlab.design.file import dumps
from schedlab.design.gallery import example
from tests.ui.tab import Tab

TEXT = dumps(example("chained")).encode()


def batch(number, data, last, too_large=()):
    piece = {"file": 0, "name": "design.yaml", "data": base64.b64encode(data).decode()}
    return {"number": number, "pieces": [piece], "last": last, "too_large": list(too_large)}


@pytest.fixture
def tab():
    tab = Tab()
    tab.send(tab.control("Open"))
    tab.draw()
    return tab


def test_the_pieces_of_a_file_are_put_together_and_what_was_left_out_is_named(tab):
    tab.send({"id": "open.files"}, batch(0, b"an upload that was given up", False))
    tab.send({"id": "open.files"}, batch(0, TEXT[:50], False))
    tab.send({"id": "open.files"}, batch(1, TEXT[50:], True, ["model.pt"]))
    assert tab.session.workspace.design == example("chained")
    assert tab.session.error.startswith("model.pt: This was left out")


def test_the_end_of_a_file_whose_start_went_to_an_earlier_server_is_refused(tab):
    tab.send({"id": "open.files"}, batch(1, TEXT, True))
    assert "did not arrive whole" in tab.session.error and not tab.session.workspace.history.past
