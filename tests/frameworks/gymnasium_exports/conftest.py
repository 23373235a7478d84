import sys

import pytest

from harness.exported_curricula import exported_module
from tests.frameworks.gymnasium_exports.toy import design_of


@pytest.fixture
def exported(tmp_path):
    """Export a design to Gymnasium, and import it."""
    yield lambda design=None, **options: exported_module(design or design_of(), tmp_path / "lessons.py", **options)
    sys.modules.pop("lessons", None)
