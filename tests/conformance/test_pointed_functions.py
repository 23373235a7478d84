"""The curve of a function that is pointed at, against that function really run with torch."""

import pytest
import torch

import schedlab
from schedlab.frameworks.source import NeedsValues
from tests.conformance.pointed_functions import CASES, HEAD, LENGTH


def really_run(case, text):
    names = {"__name__": __name__, "opt": torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=0.2)}
    names["now"] = lambda: names["opt"].param_groups[0]["lr"]
    exec(f"{text}\n{case.before}", names)
    return [eval(case.rate, names | {"i": step}) for step in range(LENGTH)]


def written(case, folder):
    (folder / "schedule.py").write_text(HEAD + case.code)
    return f"{folder / 'schedule.py'}:{case.function}"


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_curve_is_what_the_function_gives(case, tmp_path):
    design = schedlab.load(written(case, tmp_path), length=LENGTH, values=case.values)
    [schedule] = design.schedules.values()
    assert list(schedule.values()[:LENGTH]) == pytest.approx(really_run(case, HEAD + case.code), rel=1e-9, abs=1e-15)
    assert [each for each in design.loading.diagnostics if each.severity != "info"] == []


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.values])
def test_all_that_is_missing_is_asked_for_at_once(name, tmp_path):
    with pytest.raises(NeedsValues) as asked:
        schedlab.load(written(CASES[name], tmp_path), length=LENGTH)
    assert asked.value.names.keys() == CASES[name].values.keys()


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("globals", "base", 1e-3),
        ("a function inside main", "base", 0.1),
        ("globals", "linear.length", 8),
        ("a method of a trainer", "base", 0.5),
    ],
)
def test_a_patched_file_really_gives_the_edit(name, key, value, tmp_path):
    case = CASES[name]
    pointer = written(case, tmp_path)
    edited = schedlab.set_value(schedlab.load(pointer, length=LENGTH, values=case.values), key, value)
    exported = schedlab.export(edited, into=pointer)
    wanted = list(edited.schedules["learning_rate"].values()[:LENGTH])
    assert wanted != pytest.approx(really_run(case, HEAD + case.code))
    assert exported.is_edit
    assert really_run(case, exported.text) == pytest.approx(wanted, rel=1e-9)
