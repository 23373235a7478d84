"""Folders, zips and notebooks, the command line of a script, and edits that go back into it."""

import io
import json
import math
import zipfile
from pathlib import Path

import pytest

import schedlab
from schedlab.core import limits
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import InputError
from schedlab.frameworks import ExportOptions, ReadOptions, export_design
from schedlab.frameworks.entry_points import entry_points
from schedlab.frameworks.importing import import_bytes, import_file, import_origin, import_project
from schedlab.frameworks.source import Source
from schedlab.pyreader.project import Bundle
from tests.frameworks.torch.project import FILES, TRAIN, rate, write


def rates(design):
    schedule = design.schedules["learning_rate"]
    return schedule.values()[: schedule.length]


def expected(peak=3e-4, steps=1000, warmup=100):
    return pytest.approx([rate(step, peak, steps, warmup) for step in range(steps)])


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(f"repo-main/{name}", text)
    return content.getvalue()


def test_a_script_a_folder_and_a_zip_give_the_same_named_stages(tmp_path):
    folder = write(tmp_path / "repo")
    (archive := tmp_path / "repo.zip").write_bytes(zipped(FILES))
    for path in (folder / "train.py", folder, archive):
        design = import_file(path).design
        assert rates(design) == expected()
        assert [stage.kind for _, stage in design.schedules["learning_rate"].stack.walk()] == [
            "sequence",
            "linear",
            "cosine",
        ]
        assert {a.name: (a.value, a.file, a.line) for a in design.origin.assumptions} == {
            "args.lr": ("0.0003", "train.py", 6),
            "args.steps": ("1000", "train.py", 7),
            "config.warmup": ("100", "config.json", 1),
        }


def test_a_saved_design_is_read_again_without_its_project(tmp_path):
    schedlab.save(schedlab.load(write(tmp_path / "repo")), tmp_path / "design.yaml", with_source=True)
    (tmp_path / "repo").rename(tmp_path / "gone")
    origin = schedlab.load(tmp_path / "design.yaml").origin
    assert rates(import_origin(origin, ReadOptions({"config.warmup": "50"})).design) == expected(warmup=50)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--lr", "1e-3", "--steps=500"],
        "--lr 1e-3 --step 500",
        "$ CUDA_VISIBLE_DEVICES=0 python train.py \\\n  --lr 1e-3 --steps 500  # as last time",
    ],
)
def test_a_command_line_as_people_paste_it(tmp_path, arguments):
    assert rates(schedlab.load(write(tmp_path), arguments=arguments)) == expected(1e-3, 500)


def test_a_flag_that_the_script_would_refuse_is_named(tmp_path):
    with pytest.raises(InputError, match="--rate"):
        schedlab.load(write(tmp_path), arguments="--rate 1e-3")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"arguments": "@flags.txt"}, "names a file of flags"),
        ({"arguments": "--flagfile=flags.txt"}, "names a file of flags"),
        ({"arguments": "python finetune.py --lr 1e-3"}, "It runs finetune.py"),
        ({"values": {"args.steps": "many"}}, "'many' is not a number"),
    ],
)
def test_what_is_given_and_does_not_fit_is_refused(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        import_file(write(tmp_path, FILES | {"finetune.py": TRAIN}) / "train.py", ReadOptions(**options))


def test_a_count_may_be_given_with_a_suffix(tmp_path):
    assert rates(import_file(write(tmp_path), ReadOptions({"args.steps": "2k"})).design) == expected(steps=2000)


def test_a_length_under_another_name_is_said_to_be_unused():
    text = "import torch\nCosineAnnealingLR(torch.optim.SGD(p, lr=0.1), 3 * len(train_loader))"
    [note] = [
        m
        for m in sentences(import_bytes(text.encode(), "a.py", ReadOptions({"len(loader)": "7"})).diagnostics)
        if "given" in m
    ]
    assert "nothing needed it" in note and "len(train_loader)" in note


def test_an_entry_of_a_named_dict_is_an_assumption():
    text = b"import torch\ncfg = {'optim': dict(lr=0.1)}\nStepLR(torch.optim.SGD(p, lr=cfg['optim']['lr']), 3)"
    design = import_bytes(text, "a.py", ReadOptions({"cfg['optim']['lr']": "0.5"}, 4)).design
    assert rates(design) == pytest.approx([0.5, 0.5, 0.5, 0.05])


def test_objects_that_hydra_builds_from_a_config(tmp_path):
    script = (
        "import hydra, torch\n@hydra.main(config_path='.', config_name='run')\ndef main(cfg):\n"
        "    optimizer = hydra.utils.instantiate(cfg.optimizer)(net.parameters())\n"
        "    scheduler = hydra.utils.instantiate(cfg.scheduler, optimizer, gamma=0.5)\n"
        "    for epoch in range(4):\n        optimizer.step()\n        scheduler.step()\nmain()\n"
    )
    config = (
        "optimizer: {_target_: torch.optim.SGD, _partial_: true, lr: 0.2}\n"
        "scheduler: {_target_: torch.optim.lr_scheduler.StepLR, step_size: 2, gamma: 0.1}\n"
    )
    design = import_file(write(tmp_path, {"train.py": script, "run.yaml": config}) / "train.py").design
    assert rates(design) == pytest.approx([0.2, 0.2, 0.1, 0.1])


def test_a_flag_that_the_script_takes_apart_itself_is_shown_and_can_be_changed():
    text = (
        "import sys, torch\npeak = 0.1\nfor word in sys.argv[1:]:\n    key, value = word.split('=')\n"
        "    globals()[key[2:]] = float(value)\nExponentialLR(torch.optim.SGD(p, lr=peak), 0.5)"
    )
    design = schedlab.loads(text, length=1, arguments="--peak=2e-3")
    assert [(a.name, a.value, a.kind) for a in design.origin.assumptions] == [("peak", "0.002", "given")]
    assert rates(schedlab.loads(text, length=1, arguments="--peak=2e-3", values={"peak": 4})) == [4]


def test_entry_points_are_offered_with_the_likeliest_first():
    files = FILES | {"finetune.py": TRAIN.replace("3e-4", "1e-5"), "tests/test_train.py": TRAIN}
    uploads = [("repo.zip", zipped(files))]
    assert import_project(uploads).variants == ("train.py", "finetune.py", "tests/test_train.py")
    assert rates(import_project(uploads, ReadOptions(variant="finetune.py")).design) == expected(1e-5)
    with pytest.raises(InputError, match=r"Did you mean 'finetune\.py'"):
        import_project(uploads, ReadOptions(variant="fintune.py"))


@pytest.mark.parametrize("way", ["link", "path"])
def test_nothing_outside_the_project_is_read(tmp_path, way):
    folder = write(tmp_path / "repo")
    (folder / "LICENSE").touch()
    (folder / "config.json").rename(tmp_path / "config.json")
    if way == "link":
        (folder / "config.json").symlink_to(tmp_path / "config.json")
    else:
        (folder / "train.py").write_text(TRAIN.replace("config.json", "../config.json"))
    with pytest.raises(InputError, match=r"config\.json is not here"):
        import_file(folder / "train.py")


def test_a_notebook_is_read_whatever_its_outputs_weigh(tmp_path):
    picture = {"output_type": "display_data", "data": {"image/png": "A" * 3 * limits.CONFIG_BYTES}}
    cells = [
        {"cell_type": "markdown", "source": ["optimizer = None"]},
        {"cell_type": "code", "source": ["%matplotlib inline\n", "!pip install torch\n", "import torch"]},
        {"cell_type": "code", "source": "o = torch.optim.SGD(p, lr=1.0)\ns = StepLR(o, 2, 0.5)", "outputs": [picture]},
        {"cell_type": "code", "source": "%%time\nfor epoch in range(5):\n    o.step()\n    s.step()"},
    ]
    (path := tmp_path / "train.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))
    assert rates(import_file(path).design).tolist() == [1, 1, 0.5, 0.5, 0.25]


def given_back(design, flags=False, **changes):
    edited = design.with_schedule("learning_rate", design.schedules["learning_rate"].replace(**changes))
    return export_design(edited, "torch", ExportOptions(into=Source.from_origin(design.origin), own={"flags": flags}))


def test_an_edit_returns_as_one_changed_default_or_as_a_flag(tmp_path):
    design = import_file(write(tmp_path)).design
    assert given_back(design, base=1e-3).text == TRAIN.replace("3e-4", "0.001")
    assert given_back(design, flags=True, base=1e-3).text == "python train.py --lr 0.001\n"


def test_a_flag_that_was_given_is_replaced_where_it_stands(tmp_path):
    design = import_file(write(tmp_path), ReadOptions(arguments="python train.py --lr=0.01 --steps 500")).design
    assert given_back(design, flags=True, base=1e-3).text == "python train.py --lr 0.001 --steps 500\n"
    assert given_back(design, base=1e-3).command.endswith("--lr 0.001 --steps 500")


def test_a_package_is_entered_at_its_main_module():
    files = {"pkg/__init__.py": "", "pkg/__main__.py": TRAIN.replace("for step in", "with x:\n  for step in")}
    project = Bundle.uploaded([(f"repo/{name}", text.encode()) for name, text in files.items()])
    assert entry_points(project) == ["pkg/__main__.py"]


def test_a_rate_that_follows_the_batch_size_is_not_given_back_as_a_batch_size():
    text = "import torch\nBATCH_SIZE = 64\nBLR = 0.4\nStepLR(torch.optim.SGD(p, lr=BLR * BATCH_SIZE / 256), 3)\n"
    assert given_back(schedlab.loads(text, length=9), base=0.2).text == text.replace("0.4", "0.8")


def test_a_change_of_structure_returns_as_a_module_with_the_lines_to_replace(tmp_path):
    export = given_back(import_file(write(tmp_path)).design, stack={"StepLR": {"step_size": 10}})
    assert "StepLR" in export.text and export.before is None
    assert any("line 13: Remove this line" in note for note in export.notes)


def test_an_epsilon_that_is_annealed_is_drawn_beside_the_rate():
    text = (
        "import torch\noptimizer = torch.optim.Adam(p, lr=1e-3)\nepsilon = 1.0\nfor step in range(50):\n"
        "    optimizer.step()\n    epsilon = max(0.05, epsilon * 0.9)\n"
    )
    drawn = schedlab.loads(text).schedules["epsilon"].values([1, 10, 49])
    assert drawn == pytest.approx([0.9, math.pow(0.9, 10), 0.05])


TRAINS = "optimizer = SGD(lr=1)\nif __name__ == '__main__':\n    loss.backward()\n    optimizer.step()\n"


@pytest.mark.parametrize(
    "other",
    ["tests/train.py", "records/train.py", "third_party/x/train.py", "demo/train.py", "eval_linear.py", "tok_train.py"],
)
def test_the_main_script_comes_before_tests_copies_and_other_work(other):
    project = Bundle.of([(other, TRAINS.encode()), ("src/pkg/scripts/fit_model.py", TRAINS.encode())])
    assert entry_points(project)[0] == "src/pkg/scripts/fit_model.py"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", "torchrun --nproc_per_node=8 \\\n  pkg/train_video.py --lr 1"),
        ("README.md", "python -m pkg.train_video"),
        ("pyproject.toml", '[project.scripts]\nfit = "pkg.train_video:main"'),
        ("run.sh", "accelerate launch ./pkg/train_video.py"),
    ],
)
def test_what_the_project_says_to_launch_comes_first(name, text):
    scripts = [(path, TRAINS.encode()) for path in ("pkg/train_vae.py", "pkg/train_video.py")]
    assert entry_points(Bundle.of(scripts))[0] == "pkg/train_vae.py"
    assert entry_points(Bundle.of([*scripts, (name, text.encode())]))[0] == "pkg/train_video.py"


def test_inference_data_scripts_and_tests_are_not_listed_as_not_followed(tmp_path):
    main = "import torch, engine\nif __name__ == '__main__':\n    engine.{}(lr_scheduler='cosine')\n"
    names = {"train.py": "train", "inference.py": "sample", "prepare_data.py": "shard", "tests/test_it.py": "train"}
    write(tmp_path, {name: main.format(call) for name, call in names.items()})
    assert [Path(each.file).name for each in schedlab.check_paths([tmp_path]).not_followed] == ["train.py"]


@pytest.mark.parametrize(("main", "other"), [("import engine\n", "eval_probe.py"), ("{}", "finetune.py")])
def test_another_script_does_not_stand_in_for_the_one_that_trains(tmp_path, main, other):
    loop = "import torch\noptimizer = torch.optim.SGD(p, lr=0.1)\nfor step in range(9):\n    {}optimizer.step()\n"
    by_loss = loop.format("optimizer.param_groups[0]['lr'] = model(step).item()\n    ")
    refused = main.format(by_loss) + "if __name__ == '__main__':\n    train(optimizer)\n"
    write(tmp_path, {"train.py": refused, other: loop.format("")})
    assert schedlab.load(tmp_path, variant=other).schedules["learning_rate"].base == 0.1
    with pytest.raises(InputError, match=r"train\.py"):
        schedlab.load(tmp_path)
