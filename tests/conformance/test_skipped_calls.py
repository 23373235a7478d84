"""Long functions that seem to have nothing to do with the rate, and do. Each script is really run."""

import pytest

from schedlab.pyreader import mentions
from schedlab.pyreader.interpreter import skipping
from tests.conformance.test_python_idioms import ALIASED, SCRIPTS
from tests.conformance.verdicts import Case, verdict

BUSY = "sum([len(str(number)) for number in [1] * 16 for other in [2] * 16])"
"""More work than a call gets for its result."""
HEAD = """import dataclasses, importlib, os, sys, types, torch
from torch.optim.lr_scheduler import MultiStepLR
net = torch.nn.Linear(2, 1)
a = types.SimpleNamespace(size=1.0, count=4, drops=[1], more={"factor": 0.5})
"""
LOOP = """
o = torch.optim.SGD(net.parameters(), a.size)
s = MultiStepLR(o, a.drops, a.more["factor"])
for step in range(a.count):
    o.step()
    s.step()
"""
IN_LOOP = """
o = torch.optim.SGD(net.parameters(), 1.0)
s = MultiStepLR(o, [1, 3], 0.5)
{before}
for step in range(6):
    o.step()
    {inside}
"""
STEPS = "s.step()\n    "
PLUGIN = {
    "raising.py": "import shared\nshared.count = 5\n",
    "plugin.py": f"def go(thing):\n    {BUSY}\n    thing.count = 6\n",
    "shared.py": "count = 2\n",
}

BEFORE = {
    "result": "def work():\n    BUSY\n    return 7\na.count = work()",
    "result, unpacked": "def work():\n    BUSY\n    return 7, 0.5\na.count, a.size = work()",
    "result's attribute": "def work():\n    BUSY\n    return types.SimpleNamespace(n=7)\na.count = work().n",
    "result of data": "def work(x):\n    BUSY\n    return 7\nfor x in torch.zeros(1):\n    pass\na.count = work(x)",
    "results in a row": "def f():\n    BUSY\n    return 3\ndef g():\n    BUSY\n    return 2 * f()\na.count = g()",
    "result decides": "def work():\n    BUSY\n    return False\nif work():\n    a.count = 9",
    "attribute": "def log(x):\n    BUSY\n    x.count = 6\nlog(a)",
    "attribute, deeper": "def inner(y):\n    y.size = 3.0\ndef log(x):\n    BUSY\n    inner(x)\nlog(a)",
    "new attribute": "def log(x):\n    BUSY\n    x.extra = 6\nlog(a)\na.count = getattr(a, 'extra', 2)",
    "global object": "def log():\n    BUSY\n    a.count = 6\nlog()",
    "global name": "n = 2\ndef log():\n    global n\n    BUSY\n    n = 6\nlog()\na.count = n",
    "list": "def log(x):\n    BUSY\n    x.drops.append(2)\nlog(a)",
    "list under another name": "def log(x):\n    BUSY\n    kept = x.drops\n    kept += [2]\nlog(a)",
    "mapping": "def log(x):\n    BUSY\n    for key in x.more:\n        x.more[key] = 0.1\nlog(a)",
    "setattr": "def log(x, name):\n    BUSY\n    setattr(x, name, 6)\nlog(a, 'count')",
    "vars": "def log(x):\n    BUSY\n    vars(x).update(count=6)\nlog(a)",
    "default argument": "def log(x=a):\n    BUSY\n    x.count = 6\nlog()",
    "closure": "def make(x):\n    def log():\n        BUSY\n        x.count = 6\n    return log\nmake(a)()",
    "callback": "def log(then):\n    BUSY\n    then()\nlog(lambda: a.drops.append(2))",
    "function that it gives": "def make():\n    BUSY\n    return lambda x: x.drops.append(2)\nmake()(a)",
    "constructor": "class Data:\n    def __init__(self):\n        BUSY\n        self.n = 6\na.count = Data().n",
    "object that it gives": (
        "class Tool:\n    def use(self, x):\n        x.count = 6\n"
        "def make():\n    BUSY\n    return Tool()\nmake().use(a)"
    ),
    "object that keeps the settings": (
        "class Tool:\n    def __init__(self, x):\n        self.x = x\n    def use(self):\n        self.x.count += 2\n"
        "def make(x):\n    BUSY\n    return Tool(x)\ntool = make(a)\na.count = 3\ntool.use()"
    ),
    "property": (
        "class Tool:\n    @property\n    def state(self):\n        a.count = 6\n"
        "def log(tool):\n    BUSY\n    print(tool.state)\nlog(Tool())"
    ),
    "length of a list": "def log(x):\n    BUSY\n    x.drops.append(2)\nlog(a)\na.count = 2 * len(a.drops)",
    "function's attribute": "def f():\n    pass\nf.n = 2\ndef log():\n    BUSY\n    f.n = 6\nlog()\na.count = f.n",
    "its argument again": "def log(x):\n    BUSY\n    return x, None\nb, _ = log(a)\nb.count = 6",
    "a part of its argument": "def log(x):\n    BUSY\n    return {'own': x}\nlog(a)['own'].drops.append(2)",
    "its argument, passed on": (
        "def same(x):\n    BUSY\n    return x\ndef log(x):\n    BUSY\n    x.count = 6\nlog(same(a))"
    ),
    "kept by its object": (
        "class Log:\n    def __init__(self, x):\n        BUSY\n        self.x = x\nLog(a.more).x['factor'] = 0.1"
    ),
    "import for its effect": "import shared\ndef log():\n    BUSY\n    import raising\nlog()\na.count = shared.count",
    "the module by its name": "def log():\n    BUSY\n    sys.modules[__name__].a.count = 6\nlog()",
    "a row of a table": "table = {'own': a.drops}\ndef log():\n    BUSY\n    table['own'].append(2)\nlog()",
    "a table": "table = a.more\ndef log():\n    BUSY\n    own = table\n    own['factor'] = 0.1\nlog()",
    "class attribute": "class C:\n    n = 2\ndef log():\n    BUSY\n    C.n = 6\nlog()\na.count = C().n",
    "other module": "import shared\ndef log():\n    BUSY\n    shared.count = 6\nlog()\na.count = shared.count",
    "import inside": "def log(x):\n    from plugin import go\n    BUSY\n    go(x)\nlog(a)",
    "import by name": "def log(x, name):\n    BUSY\n    importlib.import_module(name).go(x)\nlog(a, 'plugin')",
    "environment": "def log():\n    BUSY\n    os.environ['N_'] = '6'\nlog()\na.count = int(os.environ.pop('N_', 2))",
    "exception": "def log():\n    BUSY\n    raise ValueError\ntry:\n    log()\nexcept ValueError:\n    a.count = 6",
}
INSIDE = {
    "steps it": ("def log(x):\n    BUSY\n    x.step()", "log(s)"),
    "steps a global": ("def log():\n    BUSY\n    s.step()", "log()"),
    "steps an attribute": ("a.held = [s]\ndef log(x):\n    BUSY\n    x.held[0].step()", "log(a)"),
    "steps by name": ("def log(x, name):\n    BUSY\n    getattr(x, name)()", "log(s, 'step')"),
    "writes a group": ("g = o.param_groups[0]\ndef log(x, key):\n    BUSY\n    x[key] /= 2", "log(g, 'lr')"),
    "hooks in a list": (
        "class Hook:\n    def __init__(self, x):\n        self.x = x\n    def after(self):\n        self.x.step()\n"
        "a.hooks = [Hook(s)]\ndef log(x):\n    BUSY\n    x.hooks.reverse()\nlog(a)",
        "a.hooks[0].after()",
    ),
    "steps through its result": ("def same(x):\n    BUSY\n    return x\nb = same(a)\na.held = s", "b.held.step()"),
    "a network that holds it": (
        "class Net(torch.nn.Module):\n    def forward(self):\n        self.x.gamma = 0.9\nown = Net()\nown.x = s",
        STEPS + "own()",
    ),
    "counts": ("a.n = 0\ndef log(x):\n    BUSY\n    x.n += 1", "log(a)\n    o.param_groups[0]['lr'] = 1 / a.n"),
    "stops": ("def done(n):\n    BUSY\n    return n >= 3", STEPS + "if done(step):\n        break"),
    "exits": ("def log(n):\n    BUSY\n    if n >= 3:\n        sys.exit()", STEPS + "log(step)"),
    "gates": ("def due(n):\n    BUSY\n    return n % 2 == 0", "if due(step):\n        s.step()"),
}
TRAPS = {name: HEAD + code + LOOP for name, code in BEFORE.items()}
TRAPS |= {name: HEAD + IN_LOOP.format(before=before, inside=inside) for name, (before, inside) in INSIDE.items()}


@pytest.mark.parametrize("name", TRAPS)
def test_a_long_function_that_reaches_the_rate_is_read(name, tmp_path):
    outcome, reason = verdict(Case({"train.py": TRAPS[name].replace("BUSY", BUSY), **PLUGIN}), tmp_path)
    assert outcome == "drawn", reason


COUNTED = "\no = torch.optim.SGD(net.parameters(), 1.0)\nfor batch in {batches}:\n    o.step()\n    {inside}\n"
COUNTED += "    o.param_groups[0]['lr'] = 1 / (1 + {count})"
GUARDED = "\no = torch.optim.SGD(net.parameters(), 1.0)\n"
GUARDED += "try:\n    for step in range(9):\n        o.step()\n        {}\n"
LOADER = "torch.utils.data.DataLoader"
COUNTER = (
    "class Own({base}):\n    def __init__(self):\n        super().__init__()\n        self.n = 0\n    def {method}:\n"
)
UNSEEN = {
    "forward": COUNTER.format(base="torch.nn.Module", method="forward(self)")
    + "        self.n += 1\nown = Own()"
    + COUNTED.format(batches="range(4)", inside="own()", count="own.n"),
    "a stop": COUNTER.format(base="torch.nn.Module", method="forward(self)")
    + "        self.n += 1\nown = Own()"
    + COUNTED.format(batches="range(4)", inside="own()\n    if own.n > 2:\n        break", count="batch"),
    "a data set": COUNTER.format(base="torch.utils.data.IterableDataset", method="__iter__(self)")
    + "        for self.n in range(4):\n            yield 0\nown = Own()"
    + COUNTED.format(batches=f"{LOADER}(own)", inside="pass", count="own.n"),
    "a mode": COUNTER.format(base="torch.nn.Module", method="train(self, mode=True)")
    + "        a.size = 2.0\nOwn().eval()"
    + LOOP,
    "collate_fn": "def join(rows):\n    a.count += 1"
    + COUNTED.format(batches=f"{LOADER}(range(4), collate_fn=join)", inside="pass", count="a.count"),
    "a handler": "def log():\n    BUSY\n    {}['key']\ntry:\n    log()\nexcept Exception:\n    a.count = 6" + LOOP,
    "an assertion": "def log(n):\n    BUSY\n    assert n < 3"
    + GUARDED.format("log(step)")
    + "except AssertionError:\n    pass",
    "an index": GUARDED.format("print([1, 2, 3][step])") + "except IndexError:\n    pass",
    "an iterator": "rows = iter(range(3))" + GUARDED.format("next(rows)") + "except StopIteration:\n    pass",
}


@pytest.mark.parametrize("name", UNSEEN)
def test_what_is_called_or_raised_unseen_marks_the_curve(name, tmp_path):
    outcome, reason = verdict(Case({"train.py": HEAD + UNSEEN[name].replace("BUSY", BUSY)}), tmp_path)
    assert outcome == "marked", reason


@pytest.fixture
def skipping_all(monkeypatch):
    """Every call is skipped that may be, however short."""
    monkeypatch.setattr(mentions, "_LONG", 0)
    monkeypatch.setattr(mentions, "_known", {})
    monkeypatch.setattr(skipping, "_BRIEFLY", 0)


@pytest.mark.parametrize("name", SCRIPTS)
def test_skipping_changes_no_corner_of_python(name, skipping_all, tmp_path):
    expected, script = SCRIPTS[name]
    outcome, reason = verdict(Case({"train.py": script, **ALIASED}), tmp_path)
    assert outcome in (expected, "marked"), reason
