"""A short random walk, and a broken app for each of its checks."""

import pytest

from harness.app_driver import serve
from tests.browser import walk_screen as screen
from tests.browser.walk import Walk


def test_a_short_walk(visit):
    with serve() as server:
        walk = Walk(visit(server), server, seed=1)
        try:
            for _ in range(100):
                walk.step()
            walk.take(Walk.reload)
            walk.take(Walk.restart)
        finally:
            print(*walk.trail, sep="\n")
        walk.app.page.close()
    assert len(walk.counts) >= 15
    assert len(walk.places) >= 4


def broken(app, module, old, new):
    """A walk over the app with a change in one of its modules, and with one edit made."""

    def changed(route):
        text = route.fetch().text()
        assert old in text
        route.fulfill(body=text.replace(old, new), content_type="text/javascript")

    app.page.route(f"**/{module}", changed)
    app.reload()
    walk = Walk(app, None, seed=0)
    app.type("gamma", 0.5)
    walk.earlier, walk.design = [walk.design], screen.design_text(app)
    return walk


def fails(walk, action, complaint):
    with pytest.raises(AssertionError, match=complaint):
        for _ in range(40):
            walk.take(action)


def test_a_console_error_is_noticed(chained):
    walk = broken(chained, "keys.js", 'if (key === "escape") {', 'if (key === "escape") { console.error("Oh");')
    fails(walk, Walk.escape, "A console error")


def test_a_traceback_is_noticed(chained):
    walk = broken(chained, "chart.js", "send(this.node.clicks, step)", 'send(this.node.clicks, "no step")')
    fails(walk, Walk.zoom, "A traceback: TypeError")


def test_a_look_that_edits_is_noticed(chained):
    walk = broken(chained, "chart.js", "send(this.node.clicks, step)", 'send("note.add")')
    fails(walk, Walk.zoom, "Looking changed the design")


def test_an_undo_that_goes_too_far_is_noticed(chained):
    walk = broken(chained, "keys.js", "press.preventDefault();", 'press.preventDefault(); send("undo");')
    fails(walk, Walk.drag_slider, "Undo did not restore")


def test_lost_work_is_noticed(visit):
    with serve() as server:
        app = visit(server)
        app.click("Chain two torch schedulers")
        walk = broken(app, "post.js", "host.showAddress(view);", "return;")
        fails(walk, Walk.reload, "A reload changed the design")
        app.type("gamma", 0.7)
        walk.server, walk.design = server, screen.design_text(app)
        fails(walk, Walk.restart, "A restart changed the design")
        app.page.close()


@pytest.mark.parametrize(("place", "what"), [("Editor", "design file"), ("Editor", "CSV"), ("Export", "export")])
def test_a_download_that_differs_is_noticed(chained, place, what):
    walk = broken(chained, "files.js", "atob(base64)", 'atob(base64).replaceAll("0.5", "0.6").replace(",0.003", ",1")')
    chained.go(place)
    fails(walk, Walk.save if what == "design file" else Walk.download, f"The {what} differs from the screen")
