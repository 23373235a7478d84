"""What a walker finds on the page: its controls, and the design that it shows."""

from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from schedlab.design import link
from schedlab.design.file import dumps

_CONTROLS = """() => {
  const kinds = {
    page: "a.sl-link, a.sl-button", menu: ".sl-menu > summary", fold: ".sl-fold > summary", handle: ".sl-handle",
    grip: ".sl-grip, .sl-span[data-group]", slider: "[type=range]", tab: ".sl-tabstrip input",
    switch: "[type=checkbox], [type=radio]", select: "select",
    box: "input:not([type=file]), textarea", chart: ".sl-chart > svg", button: "button",
  };
  const all = [...document.querySelectorAll(`.sl-form :is(${Object.values(kinds)})`)];
  window.found = all.filter((one) => one.checkVisibility());
  return window.found.map((one, index) => ({
    index,
    kind: Object.keys(kinds).find((kind) => one.matches(kinds[kind])),
    name: one.closest("[role=radiogroup]")?.ariaLabel ?? one.ariaLabel ?? (one.closest("label") ?? one).textContent,
    value: one.options ? String(one.options.length) : one.type === "radio" ? one.labels[0].textContent : one.value,
    in_menu: !!one.closest(".sl-panel"),
    is_recipe: !!one.closest(".sl-cards"),
    of_runs: !!one.closest(".sl-facts, [aria-label^=Loss], [aria-label^=Resume], [aria-label=Forecast]")
      || /^(max_steps|Avoid|Add a run|Use my run|Try a real run)/.test(one.ariaLabel ?? one.textContent),
  }));
}"""
_REACH = """(index) => {
  const one = window.found[index];
  for (const block of ["nearest", "center"]) {
    one.scrollIntoView({ block });
    const box = one.getBoundingClientRect();
    const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    if (one.contains(top)) return box.toJSON();
  }
}"""
_BOXES = """() => [...document.querySelectorAll(".sl-form .sl-field > label > :is(input, textarea, select)")]
  .map((box) => [box.ariaLabel, box.ariaInvalid ? null : box.value])"""


@dataclass(frozen=True)
class Control:
    index: int
    kind: str
    name: str
    value: str | None
    in_menu: bool
    is_recipe: bool
    of_runs: bool


def controls(app):
    return [Control(**found) for found in app.page.evaluate(_CONTROLS)]


def reach(app, control):
    """Scrolls to it, and gives its box. None if something else covers it."""
    return app.page.evaluate(_REACH, control.index)


def element(app, control):
    return app.page.evaluate_handle("index => window.found[index]", control.index).as_element()


def place(app):
    return urlsplit(app.page.url).path.strip("/") or "design"


def design_text(app):
    """From the share link, which every page holds. A design that is too large for one is downloaded."""
    address = app.page.evaluate("document.querySelector('.sl-bar pre')?.textContent")
    if address is None:
        return dumps(app.design().without_source())
    return dumps(link.decode(parse_qs(urlsplit(address).query)[link.PARAMETER][0]))


def boxes(app):
    """Each box's label and text. One that was refused has no text."""
    return app.page.evaluate(_BOXES)


def curve(app):
    """The end of the Design page's axis, and the points of the schedule on show."""
    return app.page.evaluate("""() => {
      const { figure } = document.querySelector(".sl-tall").chart;
      const line = figure.panels[0].lines.findLast(({ name, ghost }) => name === figure.name && !ghost)
        ?? figure.panels[0].lines.findLast(({ name }) => name.startsWith(figure.name));
      return { name: figure.name, end: figure.end, x: [...line.x], y: [...line.y] };
    }""")


def code(app):
    """The label and the text of the Export page's preview, if it has one."""
    return app.page.evaluate("""() => {
      const shown = document.querySelector("[data-page=export] .sl-split > :first-child pre");
      return shown && [shown.ariaLabel, shown.textContent];
    }""")
