"""A tab without a browser or a host: the real pages, and messages to their controls."""

import base64
import json

import numpy as np

from schedlab.design import link
from schedlab.ui import frame, start
from schedlab.ui.addresses import Address
from schedlab.ui.session import Host


def walk(nodes):
    for node in nodes:
        yield node
        yield from walk(node.get("children", []))


def lines(panel):
    """The steps and the values of each line, by name."""
    return {
        line["name"]: [np.frombuffer(base64.b64decode(line[axis]["floats"])) for axis in "xy"]
        for line in panel["lines"]
    }


class Tab:
    def __init__(self, design=None, page="design", **query):
        if design is not None:
            query["d"] = link.encode(design)
        self.session = start.new_session(Host("http://localhost:8501"), Address(page, query))
        self.draw()

    @property
    def design(self):
        return self.session.workspace.design

    @property
    def command(self):
        return next(node["text"] for node in self.nodes() if node.get("label") in ("Run it with", "Then resume with"))

    def draw(self):
        self.view = json.loads(json.dumps(frame.draw(self.session), allow_nan=False))

    def nodes(self):
        """As the browser got them at the last `draw`."""
        return list(walk(self.view["nodes"]))

    def words(self):
        return " ".join(f"{node.get('strong', '')} {node.get('text', '')}" for node in self.nodes())

    def controls(self):
        return [node for node in self.nodes() if "id" in node]

    def control(self, label):
        return next(control for control in self.controls() if control.get("label") == label)

    def use(self, label, value=None):
        """Send to the first control of that label, and draw the page again."""
        answer = self.send(self.control(label), value)
        assert not self.session.refused and not self.session.error, (self.session.refused, self.session.error)
        self.draw()
        return answer

    def download(self, label="Download"):
        return base64.b64decode(self.use(label)["file"]["content"])

    def upload(self, id, *paths):
        """A folder's files keep their paths within it."""
        files = [(file.relative_to(path.parent), file) for path in paths for file in (path, *path.rglob("*"))]
        pieces = [
            {"file": number, "name": name.as_posix(), "data": base64.b64encode(file.read_bytes()).decode()}
            for number, (name, file) in enumerate(files)
            if file.is_file()
        ]
        self.send({"id": id}, {"number": 0, "pieces": pieces, "last": True, "too_large": []})
        self.draw()

    def said(self, tone):
        return [node["text"] for node in self.nodes() if node.get("tone") == tone]

    def table(self, label):
        return next(node["rows"] for node in self.nodes() if node.get("label") == label)

    def panels(self):
        """Of the first chart, by title."""
        return {panel["title"]: panel for panel in next(node["panels"] for node in self.nodes() if "panels" in node)}

    def send(self, control, value=None, preview=False):
        message = {"number": self.session.applied + 1, "id": control["id"], "value": value, "preview": preview}
        frame.receive(self.session, {"session": self.session.id, "confirmed": 0, "messages": [message]})
        return self.session.answers.get(message["number"])
