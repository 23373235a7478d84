import pytest
from playwright.sync_api import expect

from schedlab.design.gallery import example

pytestmark = pytest.mark.hosts

_OVER = """(beneath) => {
  for (const item of document.querySelectorAll(".sl-menu[open] button")) {
    const box = item.getBoundingClientRect();
    for (let y = box.top + 3; y < box.bottom - 3; y += 2) {
      const x = box.x + box.width / 2, stack = document.elementsFromPoint(x, y);
      if (item.contains(stack[0]) && stack.find((e) => !e.closest(".sl-menu[open]")).matches(beneath)) return [x, y];
    }
  }
}"""


@pytest.mark.parametrize("beneath", [".sl-switch", "[type=range]"])
def test_a_double_click_in_a_menu_leaves_what_is_beneath_it(chained, beneath):
    chained.click("Add a stage")
    chained.page.mouse.dblclick(*chained.on_screen(*chained.page.evaluate(_OVER, beneath)), delay=40)
    chained.settle()
    chained.click("Undo")
    expect(chained.button("Undo")).to_be_disabled()
    assert chained.design() == example("chained")


def test_a_double_click_on_undo_takes_back_two_edits(chained):
    chained.type("gamma", 0.5)
    chained.type("factor", 0.5)
    chained.button("Undo").dblclick(delay=40)
    chained.settle()
    assert chained.design() == example("chained")
