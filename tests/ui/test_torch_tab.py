"""The one tab that needs torch, where there is none."""

import sys

from tests.ui.tab import Tab


def torch_tab():
    tab = Tab()
    tab.send(tab.control("Tool"), "Check against torch")
    tab.draw()
    return tab


def test_it_gives_the_command_for_this_environment_and_finds_torch_once_it_is_there(monkeypatch):
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "torch", None)
        tab = torch_tab()
    assert sys.executable in tab.words() and "install" in tab.words()
    assert "Run torch" not in [control.get("label") for control in tab.controls()]
    monkeypatch.setattr("schedlab.schedules.real_torch.is_installed", lambda: True)
    tab.send(tab.control("Look for it again"))
    tab.draw()
    assert tab.control("Run torch")


def test_in_a_browser_it_says_to_install_the_app(monkeypatch):
    tab = torch_tab()
    monkeypatch.setattr(sys, "platform", "emscripten")
    tab.draw()
    assert "install the app" in tab.words() and "pip" not in tab.words()
