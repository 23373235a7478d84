"""The curve of a function that is pointed at, against that function really run with torch."""

import pytest
import torch

import schedlab
from schedlab.frameworks.source import NeedsValues
from tests.conformance.pointed_functions import AFTER_UPDATE, CASES, HEAD, LENGTH, Case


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


ASKED_IN_TURN = {
    "a slice of a word in one branch": Case(
        """
def rate(kind, step):
    if kind == "flat":
        return 0.1
    if kind.startswith("exp"):
        return float(kind[3:]) ** step
    raise ValueError(kind)
""",
        "rate", {"kind": "exp0.9"}, "rate('exp0.9', i)",
    ),
    "a slice of a word outside a loop": Case(
        "def build(spec):\n    if spec[:3] == 'exp':\n        return lambda step: 0.9**step\n    return lambda step: 1",
        "build", {"spec": "exp0.9"}, "build('exp0.9')(i)",
    ),
    "a config that is unpacked": Case(
        """
def build(config, optimizer):
    if not config.get("ramp", None):
        config.ramp = {}
    return torch.optim.lr_scheduler.StepLR(optimizer, **config.ramp)
""",
        "build", {"config.ramp": "{'step_size': 7}", "lr": 0.2}, AFTER_UPDATE,
        "s = build(SimpleNamespace(ramp={'step_size': 7}, get=lambda *_: True), opt)",
    ),
    "a branch that cannot be read and is not taken": Case(
        """
def build(args, optimizer):
    scheduler = LinearLR(optimizer, 0.5, total_iters=9)
    if args.engine == "deepspeed":
        import deepspeed
        _, optimizer, _, scheduler = deepspeed.initialize(args=args, model=args.model, lr_scheduler=scheduler)
    return optimizer, scheduler
""",
        "build", {"args.engine": "ddp", "lr": 0.2}, AFTER_UPDATE, "_, s = build(SimpleNamespace(engine='ddp'), opt)",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", ASKED_IN_TURN.values(), ids=ASKED_IN_TURN)
def test_giving_what_is_asked_for_leads_to_the_curve(case, tmp_path):
    values = {}
    while values != case.values:
        with pytest.raises(NeedsValues) as asked:
            schedlab.load(written(case, tmp_path), length=LENGTH, values=values)
        assert asked.value.names.keys() <= case.values.keys() - values.keys()
        values |= {name: case.values[name] for name in asked.value.names}
    test_the_curve_is_what_the_function_gives(case, tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {"logging/__init__.py": "from kit.logging.base import INFO", "logging/base.py": "from logging import INFO"},
        {"logging/__init__.py": "from kit.levels import INFO", "levels.py": "from kit.logging import INFO"},
    ],
    ids=["a package with the name of one of Python's", "modules that import a name from each other"],
)
def test_an_import_that_seems_to_lead_back_to_itself_ends(files, tmp_path):
    case = Case("def rate(step):\n    print(INFO)\n    return 1 / (1 + step)", "rate", {}, "rate(i)", "INFO = 20")
    for name, text in (files | {"__init__.py": "", "rates.py": f"from kit.logging import INFO\n{case.code}"}).items():
        (tmp_path / "kit" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "kit" / name).write_text(text)
    [schedule] = schedlab.load(f"{tmp_path}/kit/rates.py:rate", length=LENGTH).schedules.values()
    assert list(schedule.values()[:LENGTH]) == pytest.approx(really_run(case, case.code))
