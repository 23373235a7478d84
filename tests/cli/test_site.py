"""What `schedlab site` refuses. tests/browser/test_site.py has the site itself."""

import pytest

from schedlab.core.errors import InputError
from schedlab.ui.hosts.site.build import build


def test_someone_s_own_page_is_not_replaced(tmp_path):
    (page := tmp_path / "index.html").write_text("<h1>My course</h1>")
    with pytest.raises(InputError, match="not its own"):
        build(tmp_path, [])
    assert list(tmp_path.iterdir()) == [page] and page.read_text() == "<h1>My course</h1>"


def test_without_node_it_says_what_to_install_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"Install Node\.js"):
        build(tmp_path / "site", [])
    assert not list(tmp_path.iterdir())
