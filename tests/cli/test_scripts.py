"""A project on the command line."""

import pytest

from tests.frameworks.torch.project import FILES, rate, write


@pytest.fixture(autouse=True)
def project(tmp_path):
    return write(tmp_path / "repo")


def test_what_follows_two_dashes_goes_to_the_script(run):
    code, out, err = run("curve repo --at 300 -- --lr 1e-3 --steps 500")
    assert code == 0 and float(out.split(b",")[-1]) == pytest.approx(rate(300, 1e-3, 500))
    assert "Given: args.lr = 0.001" in err and "config.json, line 1: Assumed: config.warmup = 100" in err


def test_no_assume_asks_for_each_default(run):
    code, _, err = run("curve repo/train.py --no-assume")
    assert code == 2 and '--set "args.steps=1000"' in err


def test_a_given_value_comes_back_as_a_flag(run):
    code, out, _ = run("export repo/train.py --to torch --flags --set args.lr=0.01")
    assert (code, out) == (0, b"python train.py --lr 0.01\n")


@pytest.mark.parametrize("command", ["import", "report", "export --to torch", "export --to csv"])
@pytest.mark.parametrize("name", FILES)
def test_no_file_that_was_read_is_overwritten(run, project, command, name):
    code, _, _ = run(f"{command} repo -o repo/{name}")
    assert code == 2 and (project / name).read_text() == FILES[name]


def test_a_patch_to_a_config_that_the_script_loads(run):
    code, out, _ = run("export repo/train.py --to torch --into repo/train.py --set config.warmup=50")
    assert (code, out) == (0, b'{"warmup": 50}\n')
