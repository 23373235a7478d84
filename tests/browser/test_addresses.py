"""Every page at its own address, on a wide screen and on a phone."""

import pytest
from playwright.sync_api import expect

from harness.app_driver import serve
from schedlab.ui.addresses import PAGES

_OVERFLOW = """() => { const main = document.querySelector('[data-testid="stMain"]');
  return main.scrollWidth - main.clientWidth; }"""
_LINES = """cells => cells.map(cell => { const words = document.createRange();
  words.selectNodeContents(cell); return words.getClientRects().length; })"""


@pytest.mark.parametrize("page", PAGES)
def test_a_page_by_its_own_address_on_a_fresh_server(visit, page):
    with serve() as address:
        app = visit(f"{address}/{page}")
        expect(app.page).to_have_title(f"{PAGES[page]} · schedlab")
        app.go("Design")
        assert app.drawn()[5000] == pytest.approx(3e-4)
        phone = visit(f"{address}/{page}", width=390, height=800, scheme="dark")
        expect(phone.page).to_have_title(f"{PAGES[page]} · schedlab")
        assert phone.page.evaluate(_OVERFLOW) <= 0
        app.page.close()
        phone.page.close()


def test_on_a_phone_menus_close_and_numbers_stay_whole(visit, server):
    phone = visit(server, width=390, height=800)
    phone.pick("Add a stage", "ExponentialLR")
    expect(phone.page.locator(".sl-menu[open]")).to_have_count(0)
    phone.go("Curriculum")
    expect(phone.chart()).to_be_in_viewport()
    assert set(phone.page.locator(".sl-table td:nth-child(n+3)").evaluate_all(_LINES)) == {1}
