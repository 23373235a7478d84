"""Where the app's scripts and the example designs are: inside an installed package, or beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
EXAMPLES = ROOT / "examples"

OPEN_VARIABLE = "SCHEDLAB_OPEN"
"""How `schedlab app FILE` tells the server what to open."""
SITE_VARIABLE = "SCHEDLAB_SITE"
"""The published site that the app and the notebook's editor make their links for."""
