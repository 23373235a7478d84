from schedlab.design import file, link, pins
from schedlab.design.model import Design
from schedlab.frameworks.exporting import pinned_grid
from schedlab.schedules import Schedule

WARM_COSINE = {"sequence": {"stages": [{"linear": {"start": 0, "end": 1, "length": 10}}, {"cosine": {"length": 90}}]}}
RATE = Schedule(base=3e-4, length=100, stack=WARM_COSINE)
CLIP = Schedule(base=0.2, length=100, stack="linear")
BOTH = Design(schedules={"learning_rate": RATE, "epsilon": CLIP})


def pinning(design, *schedules, title=""):
    for schedule in schedules:
        design = pins.with_pin(design, "learning_rate", schedule, title=title)
    return design


def test_a_pin_is_named_by_what_differs():
    design = pinning(
        BOTH, RATE, RATE.set("linear.length", 20), RATE, RATE.set("base", 1e-3).set("cosine.end", 0.1), CLIP
    )
    assert list(design.pinned) == [
        "linear + cosine, base = 3e-4",
        "linear.length = 20",
        "base = 0.001, cosine.end = 0.1",
        "linear, base = 0.2",
    ]


def test_a_title_names_the_first_pin_alone():
    design = pinning(BOTH, RATE, RATE.set("length", 500), CLIP, title="Recipe")
    assert list(design.pinned) == ["Recipe", "length = 500", "linear, base = 0.2"]


def test_pins_stay_with_their_own_quantity_through_renames_files_links_and_other_designs():
    design = pins.with_pin_named(pins.with_pin(pinning(BOTH, RATE, title="a"), "epsilon", CLIP, "b"), "b", "c")
    only_clip = pins.with_pins_of(Design(schedules={"epsilon": CLIP}), design)
    back = pins.with_pins_of(Design(schedules={"lr": RATE}), only_clip)
    for each in (design, file.loads(file.dumps(design)), link.decode(link.encode(only_clip)), back):
        assert (pins.pins_for(each, "lr"), pins.pins_for(each, "epsilon")) == ({"a": RATE}, {"c": CLIP})
    assert list(pinned_grid(design)) == ["a"]


def test_an_unmarked_pin_is_of_the_main_schedule():
    design = Design(schedules={"epsilon": CLIP}, pinned={"old": CLIP})
    assert pins.pins_for(pins.with_pins_of(BOTH, design), "learning_rate") == {}
    assert pins.pins_for(design, "epsilon") == {"old": CLIP}


def test_pins_of_the_same_name_are_both_kept_and_equal_ones_once():
    merged = pins.with_pins_of(Design(pinned={"a": RATE, "b": RATE}), Design(pinned={"a": CLIP, "b": RATE}))
    assert list(merged.pinned.values()) == [RATE, RATE, CLIP]
