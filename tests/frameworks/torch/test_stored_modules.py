import schedlab
from tests.frameworks.designs import CASES


def test_a_module_that_release_1_4_exported_opens_as_its_design():
    design = schedlab.load(CASES / "module_1_4.py")
    assert design.title == "Two torch schedulers on one rate" and len(design.notes) == 1
    assert design.schedules["learning_rate"](0) == 0.03 * 0.1
