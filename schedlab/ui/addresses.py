"""The pages, and what an address says: a page, a design, and what that page shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl, urlencode, urlsplit

from schedlab.core.errors import InputError, quoted
from schedlab.ui.workspace import Workspace

HOME = "design"
# Each page's title, by its address.
PAGES = {
    "design": "Design",
    "gallery": "Recipes",
    "compare": "Compare",
    "fit": "Fit",
    "curriculum": "Curriculum",
    "export": "Export",
    "learn": "Learn",
}
_CHOICES = {"learn": {"lesson": "learn.lesson"}}
"""For each page, the parameters of its address, and the choice that each one stands for."""


def _root_and_page(path: str) -> tuple[str, str]:
    whole = path.removesuffix("index.html").rstrip("/")
    folder, _, last = whole.rpartition("/")
    return (folder, last) if last in PAGES else (whole, HOME)


@dataclass(frozen=True)
class Address:
    page: str = HOME
    query: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, link: str) -> Self:
        parts = urlsplit(link.strip())
        return cls(_root_and_page(parts.path)[1], dict(parse_qsl(parts.query)))

    def under(self, root: str) -> str:
        """The link, for the app or the site at `root`. It has the same form in both."""
        path = "" if self.page == HOME else self.page
        return f"{root.rstrip('/')}/{path}{'?' if self.query else ''}{urlencode(self.query)}"


def choices_in(space: Workspace, page: str) -> dict[str, str]:
    """What the page shows, as parameters of its address."""
    named = {parameter: space.choice(choice, None) for parameter, choice in _CHOICES.get(page, {}).items()}
    return {parameter: value for parameter, value in named.items() if value}


def with_choices(space: Workspace, address: Address) -> Workspace:
    """The page shows what the address names, whatever it showed last."""
    for parameter, choice in _CHOICES.get(address.page, {}).items():
        space = space.without_choices(choice)
        if parameter in address.query:
            space = space.choose(choice, address.query[parameter])
    return space


def site_root(typed: str) -> str:
    """The address of a published site, as people type or paste it."""
    text = typed.strip()
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in parts.netloc:
        raise InputError(
            "", f"{quoted(text)} is not the address of a site.", "Give one such as https://example.org/lab."
        )
    return f"{parts.scheme}://{parts.netloc}{_root_and_page(parts.path)[0]}"
