"""The configs of transformers, LLaMA-Factory, axolotl and timm. Expected values are worked out from their sources."""

import math
import random

import pytest
import yaml

import schedlab
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks import ExportOptions, ReadOptions, export_design, import_bytes
from schedlab.frameworks.editing import with_options
from schedlab.frameworks.source import Source
from tests.frameworks.designs import CASES

FACTORY = """### method
stage: sft
finetuning_type: lora
dataset: identity,alpaca
max_samples: 1000

### train
per_device_train_batch_size: 2
gradient_accumulation_steps: 8
learning_rate: 1e-4
num_train_epochs: 3.0
lr_scheduler_type: cosine
warmup_ratio: 0.1  # a tenth
"""
AXOLOTL = """base_model: tiny
micro_batch_size: 2
gradient_accumulation_steps: 4
num_epochs: 3
learning_rate: 0.0002
lr_scheduler: cosine
warmup_ratio: 0.1
max_steps:
"""
TIMM = "sched: step\nlr: null\nbatch_size: 64\nopt: adamw\nepochs: 90\ndecay_epochs: 30\nwarmup_epochs: 0\n"


def read(text, **options):
    return import_bytes(text.encode(), "config.yaml", ReadOptions(**options)).design


def rate(design):
    return design.schedules["learning_rate"]


def lengths(design):
    return [stage.length for stage in rate(design).stack.stages]


def given_back(text, design, **fields):
    design = design.with_schedule("learning_rate", rate(design).replace(**fields))
    return export_design(design, design.origin.format, ExportOptions(into=Source("config.yaml", text)))


def test_llama_factory_counts_its_run_from_the_samples():
    design = read(FACTORY)
    assert (rate(design).base, lengths(design)) == (1e-4, [38, 337])  # 3 × 2,000 / 16
    assert {each.name: each.kind for each in design.origin.assumptions} == {
        "len(train_dataset)": "placeholder",
        "world_size": "default",
    }
    assert rate(read(FACTORY, arguments="num_train_epochs=1", values={"world_size": "4"})).length == 32


def test_llama_factory_holds_for_a_third_by_default():
    assert lengths(read(FACTORY.replace("cosine", "warmup_stable_decay"))) == [38, 112, 225]


def test_axolotl_rounds_the_run_once_and_the_warm_up_down():
    assert lengths(read(AXOLOTL, values={"len(train_dataset)": "1001"})) == [37, 339]
    assert lengths(read(AXOLOTL.replace("warmup_ratio: 0.1", "warmup_steps: 1")))[0] == 2
    assert lengths(read(AXOLOTL.replace("warmup_ratio: 0.1", "")))[0] == 100


def test_axolotls_own_cosines():
    design = read(
        AXOLOTL.replace("max_steps:", "max_steps: 100\ncosine_min_lr_ratio: 0.1\ncosine_constant_lr_ratio: 0.8")
    )
    assert rate(design).values([45, 80, 99]) == pytest.approx([1.1e-4, 2e-5, 2e-5])
    design = read(AXOLOTL.replace("max_steps:", "max_steps: 100\nlr_quadratic_warmup: true"))
    assert rate(design).values([5, 55]) == pytest.approx([5e-5, 1e-4])


def test_timm_works_out_its_rate_from_the_batch():
    assert rate(read(TIMM)).values([29, 30, 60]) == pytest.approx([0.05, 0.005, 0.0005])


@pytest.mark.parametrize("text", [FACTORY, AXOLOTL, TIMM, FACTORY.replace("\n", "\r\n")])
def test_a_file_goes_back_as_it_was(text):
    export = given_back(text, read(text))
    assert export.text == text and export.fidelity[0].exact


@pytest.mark.parametrize("text", [FACTORY, AXOLOTL])
def test_a_share_stays_a_share_and_epochs_stay_epochs(text):
    total = rate(design := read(text)).length // 3 * 4
    stages = [{"linear": {"start": 0, "end": 1, "length": total // 20}}, {"cosine": {"length": total - total // 20}}]
    export = given_back(text, design, length=total, stack={"sequence": {"stages": stages}})
    epochs = "num_train_epochs" if text == FACTORY else "num_epochs"
    assert yaml.safe_load(export.text) == yaml.safe_load(text) | {epochs: 4, "warmup_ratio": 0.05}


def test_a_curve_that_the_trainer_has_not_is_told_in_numbers():
    design = Design(schedules={"learning_rate": {"base": 1, "length": 90, "stack": {"StepLR": {"step_size": 30}}}})
    export = export_design(design, "transformers")
    gaps = abs(rate(read(export.text)).values() - rate(design).values())[:90]
    assert not export.faithful and export.fidelity[0].error == pytest.approx(gaps.max())


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"lr_scheduler_type": "constant"}, "warmup-ignored"),
        ({"warmup_steps": 5}, "warmup-twice"),
        (
            {"lr_scheduler_type": "cosine_with_min_lr", "lr_scheduler_kwargs": {"min_lr": "1e-6"}},
            "yaml-number-is-string",
        ),
    ],
)
def test_a_mistake_is_found_and_mended(change, code):
    config = {"learning_rate": 1e-4, "max_steps": 100, "warmup_ratio": 0.1, "lr_scheduler_type": "linear"} | change
    design = read(yaml.safe_dump(config))
    [finding] = [each for each in schedlab.check(design) if each.code != "transformers-version"]
    assert finding.code == code
    assert {each.code for each in schedlab.check(finding.fix.apply(design))} <= {"transformers-version"}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("cosine", "cosin", r"line 12.*Did you mean 'cosine'"),
        ("cosine", "greedy", "follows the loss"),
        ("cosine", "cosine_with_min_lr", "exactly one of min_lr"),
        ("cosine", "polynomial\nlr_scheduler_kwargs: {powr: 2}", "no argument 'powr'"),
        ("steps: 8", "steps: 0", "line 9.*out of range"),
        ("1e-4", "fast", "line 10"),
    ],
)
def test_a_value_that_stops_the_trainer_is_named(old, new, words):
    with pytest.raises(InputError, match=words):
        read(FACTORY.replace(old, new))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ((CASES / "keras_decay.py").read_text(), "Keras"),
        ("import optax\nrate = optax.cosine_decay_schedule(0.1, 100)", "optax"),
        ("optimizer:\n  _component_: torch.optim.AdamW\n  lr: 0.1", "torchtune"),
        ("params:\n  config: {horizon_length: 16, mini_epochs: 4, e_clip: 0.2}", "rl_games"),
        ("import torch\nfrom skrl.agents.torch.ppo import PPO\nPPO(models).init()", "skrl"),
    ],
)
def test_another_trainer_is_named_and_pointed_to_capture(text, name):
    with pytest.raises(InputError, match=rf"{name}.*schedlab\.capture"):
        schedlab.loads(text)


def test_a_cosine_of_epochs_that_is_stepped_by_batch():
    design = schedlab.load(CASES / "hf_epochs_as_steps.py")
    assert {finding.code for finding in schedlab.check(design)} == {"clock-mismatch"}


def test_four_processes_go_through_a_cosine_four_times_as_fast():
    design = schedlab.load(CASES / "accelerate_gpus.py", values={"num_processes": 4})
    assert rate(design).values([100, 190]) == pytest.approx([0, 1e-4]) and rate(design).stack.closed_form


def test_lightning_with_max_steps_gets_its_interval():
    design = schedlab.load(CASES / "lightning_max_steps.py")
    [finding] = schedlab.check(design)
    assert rate(finding.fix.apply(design)).values([500, 5250]) == pytest.approx([1e-3, 5e-4])


def test_odd_values_give_a_result_or_a_message():
    rng, outcomes = random.Random(5), set()
    odd = [
        None,
        True,
        -1,
        0,
        0.5,
        1e300,
        math.nan,
        "",
        "x",
        "1e-3",
        [],
        [1, "a"],
        {"power": "x"},
        {"num_cycles": 0},
        {1: 2},
    ]
    more = [
        "lr_scheduler_kwargs",
        "warmup_steps",
        "max_steps",
        "deepspeed",
        "min_lr",
        "lr_cycle_mul",
        "decay_milestones",
    ]
    for _ in range(250):
        config = yaml.safe_load(rng.choice([FACTORY, AXOLOTL, TIMM]))
        config |= {rng.choice([*config, *more]): rng.choice(odd) for _ in range(2)}
        try:
            schedlab.check(design := read(text := yaml.safe_dump(config)))
            outcomes.add(given_back(text, design).text == text)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_a_rescale_outlasts_another_size_of_the_data():
    design = schedlab.rescale(read(FACTORY, values={"len(train_dataset)": "2000"}), batch_size=8)
    design = with_options(design, ReadOptions(dict(design.origin.values) | {"len(train_dataset)": "640"})).design
    assert lengths(design) == [3, 27]
    assert given_back(FACTORY, design).text == FACTORY.replace("batch_size: 2", "batch_size: 8")


@pytest.mark.parametrize("name", ["lightning_default_interval.py", "config.yaml"])
def test_a_fix_shows_in_the_diff_against_the_users_file(name):
    text = FACTORY.replace("cosine", "constant") if name == "config.yaml" else (CASES / name).read_text()
    design = import_bytes(text.encode(), name).design
    mended = schedlab.check(design)[0].fix.apply(design)
    for into in (Source(name, text), Source.from_origin(mended.origin)):
        export = export_design(mended, design.origin.format, ExportOptions(into=into))
        assert export.before.text == text != export.text == mended.origin.text


def test_a_misspelt_override_is_named():
    messages = sentences(
        import_bytes(FACTORY.encode(), "a.yaml", ReadOptions(arguments="--learning_rte 1 --bf16")).diagnostics
    )
    assert [each for each in messages if "nothing needed it" in each] == [
        "--learning_rte was given, but nothing needed it. Did you mean --learning_rate?"
    ]


@pytest.mark.parametrize(
    ("config", "codes"),
    [("{}", []), ('{"scheduler": {"type": "WarmupLR"}}', ["scheduler-replaced", "logarithmic-warmup"])],
)
def test_deepspeeds_own_scheduler_is_a_finding(config, codes, tmp_path):
    (tmp_path / "ds.json").write_text(config)
    (tmp_path / "sft.yaml").write_text(FACTORY + "deepspeed: ds.json\n")
    design = schedlab.load(tmp_path / "sft.yaml")
    assert [finding.code for finding in schedlab.check(design)] == codes


def test_an_argument_that_no_stage_can_take_is_refused():
    config = "learning_rate: 1.0e-3\nmax_steps: 10\nlr_scheduler_type: polynomial\nlr_scheduler_kwargs: {power: 0}\n"
    with pytest.raises(InputError, match="greater than 0"):
        schedlab.loads(config)
