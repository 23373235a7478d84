"""The Design page in Firefox, in the app and on the site."""

import pytest

from schedlab.design import link
from schedlab.design.model import Design
from schedlab.schedules import Schedule
from tests.browser.firefox import CONTROL, ENTER, started

pytestmark = pytest.mark.hosts("streamlit", "site")

CHART = "document.querySelector('.sl-tall')?.chart"
CURVE = f"{CHART}.shownFigure().panels[0].lines.findLast(line => line.name === 'learning_rate')"
RESTING = f"{CHART} && !{CHART}.frame && !document.querySelector('[data-sending], [data-saving]')"


@pytest.fixture
def firefox(request, host, tmp_path):
    """On a line from 1 down to 0.5 at step 40, and to 0 at step 100."""
    schedule = Schedule(base=1, length=100, stack={"piecewise": {"points": [[0, 1], [40, 0.5], [100, 0]]}})
    root = request.getfixturevalue("site" if host == "site" else "server")
    with started(tmp_path) as browser:
        browser.visit(f"{root}/?d={link.encode(Design(schedules={'learning_rate': schedule}))}")
        browser.until(RESTING)
        yield browser
        assert not browser.problems


def named(label):
    return f"document.querySelector('[aria-label=\"{label}\"]')"


def middle(firefox, label):
    box = firefox.value(f"{named(label)}.getBoundingClientRect()")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drawn(firefox):
    firefox.until(RESTING)
    return dict(zip(firefox.value(f"[...{CURVE}.x]"), firefox.value(f"[...{CURVE}.y]"), strict=True))


def test_typing_outlives_a_reload_and_so_does_its_undo(firefox):
    firefox.move(*middle(firefox, "Base value"))
    firefox.down()
    firefox.up()
    firefox.press(CONTROL, "a")
    for key in ("0", ",", "2", ENTER):
        firefox.press(key)
    firefox.until(f"{CURVE}.y[0] !== 1")
    assert drawn(firefox)[20] == pytest.approx(0.2 * 0.75)
    firefox.reload()
    assert drawn(firefox)[20] == pytest.approx(0.2 * 0.75)
    firefox.press(CONTROL, "z")  # The address holds the design too, but only the browser's storage has its history.
    firefox.until(f"{CURVE}.y[0] === 1")
    assert drawn(firefox)[20] == pytest.approx(0.75)


def test_the_curve_follows_a_slider_before_its_release(firefox):
    x, y = middle(firefox, "Drag Base value")
    firefox.move(x, y)
    firefox.down()
    firefox.move(x - 20, y)
    firefox.until(f"{CHART}.frame && {CURVE}.y[0] < 1")
    firefox.up()
    firefox.until(f"{CHART}.figure.panels[0].lines.at(-1).y[0] < 1")
    base = float(firefox.value(f"{named('Base value')}.value"))
    assert drawn(firefox)[20] == pytest.approx(base * 0.75)


def test_a_knot_is_dragged(firefox):
    (left, _), (x, y), (right, _) = (middle(firefox, f"Knot {number}") for number in (1, 2, 3))
    firefox.move(x, y)
    firefox.down()
    firefox.move(left + 0.6 * (right - left), y)
    firefox.until(f"{CHART}.frame")
    firefox.up()
    assert drawn(firefox)[30] == pytest.approx(0.75)


def test_an_error_in_the_console_is_noticed(firefox):
    firefox.value("console.error('Oh')")
    firefox.reload()
    assert firefox.problems.pop() == "Oh"


def test_code_is_read_and_the_other_pages_are_drawn(firefox):
    def press(words):
        found = f"[...document.querySelectorAll('button, a')].find(one => one.textContent === {words!r})"
        firefox.until(f"!!{found}")
        firefox.value(f"{found}.click()")

    press("Open")
    firefox.until(f"!!{named('Or paste your code or config')}")
    code = "optimizer = SGD(p, lr=0.1); scheduler = StepLR(optimizer, 3)\nfor epoch in range(9): scheduler.step()"
    firefox.value(f"{named('Or paste your code or config')}.focus()")
    firefox.value(f"document.execCommand('insertText', false, {code!r})")
    firefox.press(CONTROL, ENTER)
    press("Read it")
    firefox.until(f"{CHART}?.figure.end === 9")
    assert drawn(firefox)[3] == pytest.approx(0.01)
    for page in ("Curriculum", "Export", "Learn"):
        press(page)
        firefox.until(f"!!document.querySelector('[data-page={page.lower()}]')")
        assert not firefox.value("document.querySelector('.sl-error')?.textContent")
