import json
import random

import pytest
import yaml

from schedlab.frameworks.source import Source
from schedlab.sources.yaml.data import deep_copy, put_value
from schedlab.sources.yaml.edit import rewrite


def rewritten(text, *changes):
    source = Source("file", text)
    data = deep_copy(source.data)
    for keys, value in changes:
        put_value(data, keys, value)
    return rewrite(source.document, data)


@pytest.mark.parametrize(
    ("before", "keys", "value", "after"),
    [
        ("# é😀\r\na:   1e-3  # why\r\nb: 2", ["a"], 5e-5, "# é😀\r\na:   5.0e-05  # why\r\nb: 2"),
        ("a:\r\n    b: 1  # c\r\n\r\nd: 2", ["a", "e"], 3, "a:\r\n    b: 1  # c\r\n    e: 3\r\n\r\nd: 2"),
        ("a:  # none\nb: 1\n", ["a"], 2, "a: 2  # none\nb: 1\n"),
        ("a: 1  # lr\nb: 1\n", ["a"], [[0, 1], [2, 3]], "a:  # lr\n  - [0, 1]\n  - [2, 3]\nb: 1\n"),
        ("a:\n- [0, 1]\n- [2, 3]\nb: 1\n", ["a"], 7, "a: 7\nb: 1\n"),
        ("a:\n- 1  # x\n- 3  # y\n", ["a"], [1, 2, 3], "a:\n- 1  # x\n- 2\n- 3  # y\n"),
        ("a:\n- 1  # x\n- 2\n- 3  # y\n", ["a"], [1, 3], "a:\n- 1  # x\n- 3  # y\n"),
        ("a: [\n  1,  # x\n  2,  # y\n]\n", ["a"], [1, 2, 3], "a: [\n  1,  # x\n  2,  # y\n  3,\n]\n"),
        ('{\n\t"a": 1e-05\n}', ["b"], "x", '{\n\t"a": 1e-05,\n\t"b": "x"\n}'),
        ("a: &x 1\nb: *x\n", ["a"], 2, "a: &x 2\nb: 1\n"),
        ("a: &x 1\nb: *x\n", ["b"], 2, "a: &x 1\nb: 2\n"),
        ("a: &x\n  k: 1\nb: *x\n", ["b", "k"], 2, "a: &x\n  k: 1\nb:\n  <<: *x\n  k: 2\n"),
        ("a: &x\n  k: 1\nb:\n  <<: *x\n", ["a", "k"], 2, "a: &x\n  k: 2\nb:\n  <<: *x\n  k: 1\n"),
        ("a: 1\na: 2\n", ["a"], 3, "a: 1\na: 3\n"),
        ("12: {k: 1}\n", [12, "k"], "a: b\nc", '12: {k: "a: b\\nc"}\n'),
    ],
)
def test_only_the_changed_value_changes(before, keys, value, after):
    assert rewritten(before, (keys, value)) == after


def test_one_change_to_an_anchor_and_its_alias_stays_one_line():
    text = "a: &x\n  k: 1\nb: *x\n"
    assert rewritten(text, (["a", "k"], 2), (["b", "k"], 2)) == "a: &x\n  k: 2\nb: *x\n"


def random_value(rng, depth, pool):
    roll = rng.random()
    if pool and roll < 0.15:
        return rng.choice(pool)
    if depth == 0 or roll < 0.4:
        return rng.choice([1, 2.5, 3e-7, None, True, "word", "a: b", "two\nlines\n", "é", "1e3", [], {}])
    items = [random_value(rng, depth - 1, pool) for _ in range(rng.randint(1, 4))]
    pool.append(items if roll < 0.65 else dict(zip(rng.sample("abcdef", len(items)), items, strict=True)))
    return pool[-1]


def mutated(rng, value):
    if rng.random() < 0.08:
        return deep_copy(random_value(rng, 2, []))
    if isinstance(value, dict):
        kept = {key: mutated(rng, item) for key, item in value.items() if rng.random() > 0.1}
        return kept | ({"new": random_value(rng, 1, [])} if rng.random() < 0.2 else {})
    if isinstance(value, list):
        items = [mutated(rng, item) for item in value if rng.random() > 0.1]
        if rng.random() < 0.2:
            items.insert(rng.randint(0, len(items)), random_value(rng, 1, []))
        return items
    return value


@pytest.mark.parametrize("style", ["block", "mixed", "flow", "json"])
def test_any_change_to_any_layout_loads_as_wanted(style):
    for seed in range(150):
        rng, pool = random.Random(seed), []
        data = {key: random_value(rng, 3, pool) for key in "xyz"}
        if style == "json":
            text = json.dumps(data, indent=rng.choice([None, 2]))
        else:
            flow = {"block": False, "mixed": None, "flow": True}[style]
            text = yaml.dump(data, default_flow_style=flow, indent=rng.choice([2, 4]), allow_unicode=True)
            text += "" if text.startswith("{") else "base: &b {p: 1, q: [1, 2]}\nmerged:\n  <<: *b\n  r: 3  # note\n"
        source = Source("file", text.replace("\n", rng.choice(["\n", "\r\n"])))
        wanted = {key: mutated(rng, value) for key, value in deep_copy(source.data).items()}
        result = rewrite(source.document, wanted)
        assert (json.loads if style == "json" else yaml.safe_load)(result) == wanted, seed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a:  # why\n  k: 1  # one\n  j: 2\nb: 3\n", "c:  # why\n  k: 5  # one\n  j: 2\nb: 3\n"),
        ("a: 1  # one\nb: 2  # two\n", "c: 7  # one\nd: 2  # two\n"),
        ("a: &x {k: 1}  # one\nb: *x\n", "c: &x {k: 1}  # one\nb: *x\n"),
        ("a: &x\n  k: 1\nb: *x\n", "a: &x\n  j: 1\nb: *x\n"),
        ('{"a": [1, 2], "b": 0}', '{"c": [1, 2], "b": 0}'),
        ("- {n: a, v: 1}  # a\n- {n: b, v: 2}  # b\n", "- {n: b, v: 2}  # b\n- n: c\n  v: 3\n"),
        ("a: [0.00003, 3.0e-4, 3.0E-05]\n", "a: [0.00006, 6.0e-4, 6.5E-05]\n"),
    ],
)
def test_renamed_keys_moved_items_and_notation_are_kept(before, after):
    assert rewrite(Source("file", before).document, deep_copy(yaml.safe_load(after))) == after
