import pytest

from schedlab.core.errors import InputError
from schedlab.ui.addresses import Address, site_root


@pytest.mark.parametrize(
    "typed",
    [
        "https://example.org/lab",
        " example.org/lab/ ",
        "https://example.org/lab/index.html",
        "https://example.org/lab/learn/?lesson=rebound#top",
    ],
)
def test_a_site_s_address_as_people_paste_it(typed):
    assert site_root(typed) == "https://example.org/lab"


@pytest.mark.parametrize("typed", ["javascript://x", "my site", "https://", "http://[", "file:///lab"])
def test_what_is_no_site_is_refused(typed):
    with pytest.raises(InputError, match="not the address of a site"):
        site_root(typed)


@pytest.mark.parametrize("address", [Address(), Address("design", {"d": "a-_"}), Address("learn", {"lesson": "x y"})])
def test_a_link_gives_its_address_back(address):
    assert Address.of(address.under("https://example.org/lab/")) == address
