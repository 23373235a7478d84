"""The site behind a plain file server, and the editor in a real JupyterLab."""

import ast
import json
import os
import secrets
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.app_driver import ROOT, App, Server

SUB_PATH = "courses/lab"
# JupyterLab would otherwise ask its makers for news, and PyPI for updates and extensions.
_LAB = (
    "--no-browser",
    "--ip=127.0.0.1",
    "--allow-root",
    "--log-level=ERROR",
    "--ServerApp.port_retries=0",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.expose_app_in_browser=True",
)
_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/application-extension/shell": {"startMode": "single"},
}
_NOTEBOOK = {
    "cells": [{"cell_type": "code", "id": "a", "source": "", "metadata": {}, "outputs": [], "execution_count": None}],
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    "nbformat": 4,
    "nbformat_minor": 5,
}
_RUN = """async (code) => {
  const panel = jupyterapp.shell.currentWidget;
  panel.content.activeCellIndex = 0;
  panel.content.activeCell.model.sharedModel.setSource(code);
  await jupyterapp.commands.execute("notebook:run-cell");
  return panel.content.activeCell.model.outputs.toJSON().flatMap((output) => output.traceback ?? []).join();
}"""
_ASK = """async (expression) => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  const reply = await kernel.requestExecute({ code: "", silent: true, user_expressions: { expression } }).done;
  return reply.content.user_expressions.expression;
}"""


@contextmanager
def published(*files):
    """`schedlab site`, handed out under a sub-path by Python's own file server. Gives its address."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "schedlab", "site", "-o", Path(folder, SUB_PATH), *files]
        subprocess.run(command, cwd=ROOT, check=True)
        file_server = [sys.executable, "-m", "http.server", "--bind=127.0.0.1"]
        with Server(file_server, None, folder, probe="", stderr=subprocess.DEVNULL) as server:
            yield f"{server}/{SUB_PATH}"


class _Framed:
    """An editor's frame, with the mouse, the keys and the events of the page around it."""

    def __init__(self, frame):
        self.frame = frame

    def __getattr__(self, name):
        is_own = hasattr(self.frame, name) and name not in ("on", "remove_listener")
        return getattr(self.frame if is_own else self.frame.page, name)

    def reload(self):
        """As when the notebook is opened again: the kernel stays, and the view is new."""
        with self.frame.expect_navigation():
            self.frame.evaluate("location.reload()")


class Lab:
    """A notebook of one cell."""

    def __init__(self, page, address):
        self.page, self.size = page, page.viewport_size
        page.goto(address)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'", timeout=90_000
        )
        page.evaluate("jupyterapp.shell.collapseLeft()")

    def run(self, code, editors=1):
        """Gives a driver for each editor that the cell shows."""
        self.page.set_viewport_size(self.size)  # The last test may have changed it.
        traceback = self.page.evaluate(_RUN, code)
        assert not traceback, traceback
        frames = self.page.locator("iframe[title=schedlab]")
        frames.nth(editors - 1).wait_for()
        self.page.locator(".jp-Notebook .jp-WindowedPanel-outer").evaluate("notebook => notebook.scrollTo(0, 0)")
        return [App(_Framed(frame.element_handle().content_frame())) for frame in frames.all()]

    def value(self, expression):
        """The kernel's own answer, for a value that JSON can hold."""
        answer = self.page.evaluate(_ASK, f"__import__('json').dumps({expression})")
        assert answer["status"] == "ok", answer
        return json.loads(ast.literal_eval(answer["data"]["text/plain"]))


@contextmanager
def jupyter_lab(browser, width=1540, height=1000):
    """By default an editor gets about a laptop's screen."""
    token = secrets.token_hex(16)
    with TemporaryDirectory() as folder:
        Path(folder, "editor.ipynb").write_text(json.dumps(_NOTEBOOK))
        for name, settings in _SETTINGS.items():
            path = Path(folder, "config", "lab", "user-settings", f"{name}.jupyterlab-settings")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(settings))
        own = {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data", "IPYTHONDIR": "ipython"}
        environment = os.environ | {name: str(Path(folder, place)) for name, place in own.items()}
        command = [sys.executable, "-m", "jupyterlab", *_LAB, f"--IdentityProvider.token={token}"]
        with (
            Server(command, "--port", folder, probe="api", env=environment) as server,
            browser.new_context(viewport={"width": width, "height": height}) as context,
        ):
            lab = Lab(context.new_page(), f"{server}/doc/tree/editor.ipynb?token={token}")
            yield lab
            lab.page.evaluate("jupyterapp.serviceManager.kernels.shutdownAll()")
