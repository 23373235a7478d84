"""What must hold after each action of a walk."""

import csv
import difflib
import io
import math
import re
import zipfile

from schedlab.design.file import dumps, loads
from tests.browser import walk_screen as screen

_LOOKING_KINDS = ("page", "menu", "fold", "tab", "chart")
_LOOKS = re.compile(
    r"Open|Close|Cancel|Copy|Open your code or config|Open a run|Or paste .*|Log axis|Step to explain|Unit of the axis"
    r"|Schedule|Show it all|(Show|Hide) the answer|Parameter|Of the parameter|Why hasn't it advanced\?|seed|Forecast"
    r"|Use my rewards|Another log|Lessons should start at|Propose thresholds|The step, in a new run.*"
    r"|Use my run|Add a run.*|Forecast the loss of|Steps in all|Warm-up steps|(Loss|Rate|Step) column|Rewards of"
)
_EDITING_PAGES = ("design", "curriculum")
_EDITS_ELSEWHERE = re.compile(
    r"New|Read it|Draw it|Variant|Pin .*|Unpin|Use|Name of variant.*|Open it as a design|Make it my .*"
    r"|Open in the designer|Environment steps .*|Try a real run|Open this run in the editor"
)


def only_looks(control, place):
    if control.kind in _LOOKING_KINDS or _LOOKS.fullmatch(control.name):
        return True
    return place not in _EDITING_PAGES and not control.is_recipe and not _EDITS_ELSEWHERE.fullmatch(control.name)


def same(before, after, complaint):
    changes = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1)
    assert before == after, "\n".join([complaint, *list(changes)[2:30]])


def no_errors(app):
    problems, app.problems = app.problems, []
    assert not problems, f"A console error: {list(dict.fromkeys(problems))}"


def same_boxes(before, after, complaint):
    was, now = dict(before), dict(after)
    if [label for label, _ in before] == [label for label, _ in after]:
        pairs = zip(before, after, strict=True)
    else:  # A tool's result is not kept, nor is what was typed in it.
        once = [label for label in was if label in now and sum(label == other for other, _ in before + after) == 2]
        pairs = [((label, was[label]), (label, now[label])) for label in once]
    changed = [(old, new) for old, new in pairs if old[1] is not None and old != new]
    assert not changed, f"{complaint} {changed}"


def _drawn(app, length):
    """By step, whatever the unit of the axis."""
    curve = screen.curve(app)
    points = zip(curve["x"], curve["y"], strict=True)
    return {round(x / curve["end"] * length): y for x, y in points if math.isfinite(y)}


def _agree(drawn, saved, complaint):
    assert drawn.keys() & saved.keys() or not drawn, f"{complaint} They share no step."
    for step in drawn.keys() & saved.keys():
        assert math.isclose(drawn[step], saved[step], rel_tol=1e-9), f"{complaint} {step}: {drawn[step]}, {saved[step]}"


def design_file(app, content):
    design, complaint = loads(content.decode()), "The design file differs from the screen."
    same(screen.design_text(app), dumps(design.without_source()), complaint)
    if app.page.locator(".sl-tall").count():
        schedule = design.schedules[screen.curve(app)["name"]]
        drawn = _drawn(app, schedule.length)
        _agree(drawn, dict(zip(drawn, schedule.values(list(drawn)), strict=True)), complaint)


def curve_table(app, content):
    length = loads(screen.design_text(app)).schedules[screen.curve(app)["name"]].length
    rows = list(csv.reader(io.StringIO(content.decode())))[1:]
    _agree(_drawn(app, length), {int(row[0]): float(row[1]) for row in rows}, "The CSV differs from the screen.")


def export(app, content):
    files, complaint = [content], "The export differs from the screen."
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            files = [archive.read(name) for name in archive.namelist()]
    label, shown = screen.code(app) or ("", "")
    lines = shown.splitlines()
    if label == "Changes":
        lines = [line[1:] for line in lines if line[:1] in "+ " and not line.startswith("+++")]
    # A file keeps its own encoding, so only ASCII can be compared.
    wanted = [line.encode() for line in lines if line.isascii()]

    def holds(file):
        rest = iter(file.removeprefix(b"\xef\xbb\xbf").splitlines())
        return all(line in rest for line in wanted)

    assert content, f"{complaint} It is empty."
    assert any(map(holds, files)), complaint


def _begins(start):
    def check(app, content):
        assert content.lstrip().lower().startswith(start), f"The download does not begin with {start}."

    return check


def _holds(words):
    def check(app, content):
        assert words in content, f"The download does not hold {words}."

    return check


DOWNLOADS = {
    "Design file": design_file,
    "CSV": curve_table,
    "Download": export,
    "Download the config": _holds(b"behaviors"),
    "Download the plugin and config": export,
    "HTML report": _begins(b"<!doctype html"),
    "Download SVG": _begins(b"<svg"),
    "Download PNG": _begins(b"\x89png"),
}
