"""`check` gives an error where the real ML-Agents refuses a config, fails on it, or never updates."""

import pytest
import yaml

from schedlab.checks.harness import check_origin
from schedlab.core.errors import InputError
from schedlab.sources.yaml.data import put_value
from tests.conformance.config_mutations import EVERYTHING, SAMPLERS, mutants
from tests.conformance.real_mlagents import probe_each
from tests.frameworks.designs import CASES, CONFIGS, findings, read

# The parser takes these, and the run is lost all the same. The runs below show that for the first two.
LATER = ("fails as it starts", "learns nothing", "no run to draw", "not a finite number", "is not a list")


def errors(text):
    try:
        return [finding.message for finding in check_origin(read(text)) if finding.severity == "error"]
    except InputError as error:
        return [error.what]


def test_on_a_thousand_mutants_check_gives_an_error_whenever_the_parser_refuses(tmp_path):
    paths = [CONFIGS / "mlagents.yaml", *sorted(CASES.glob("runs/*/configuration.yaml"))]
    assert_errors_match_refusals([EVERYTHING, SAMPLERS] * 2 + [path.read_text() for path in paths], 1000, tmp_path)


def assert_errors_match_refusals(configs, count, tmp_path):
    texts = list(mutants(configs, count, seed=1))
    refusals = probe_each("refusals", tmp_path, texts)
    assert 0.3 < sum(map(bool, refusals)) / count < 0.7
    for text, refusal in zip(texts, refusals, strict=True):
        found = errors(text)
        if refusal:
            assert found, (refusal, text)
        else:
            assert all(any(cause in message for cause in LATER) for message in found), (found, text)


def test_check_finds_an_error_just_where_the_parser_refuses(tmp_path):
    text = (CASES / "runs" / "one_parameter" / "configuration.yaml").read_text()
    lines = text.splitlines()
    texts = [EVERYTHING, SAMPLERS, (CASES / "mlagents_refused.yaml").read_text()]
    texts += [text.replace(": ", ":\t", 1), text.replace("\n", "\t\n", 1), "# a\tb\n" + text]
    for index, line in enumerate(lines):
        key, _, value = line.partition(":")
        is_number = value.strip()[:1].isdigit() and "thresh" not in key
        for mutant in [f"{key}x:{value}", f"{key}: 2e0"] if is_number else [f"{key}x:{value}"]:
            texts.append("\n".join([*lines[:index], mutant, *lines[index + 1 :]]))
    for text, refusal in zip(texts, probe_each("refusals", tmp_path, texts), strict=True):
        found = [message for message in errors(text) if "learns nothing" not in message]
        assert bool(found) == bool(refusal), (set(text.splitlines()) - set(lines), refusal)


def short_run(trainer, changes):
    own = {"steps_per_update": 50} if trainer == "sac" else {"num_epoch": 1}
    settings = {
        "trainer_type": trainer,
        "max_steps": 300,
        "hyperparameters": {"batch_size": 32, "buffer_size": 128} | own,
        "network_settings": {"hidden_units": 8, "num_layers": 1},
    }
    for path, value in changes.items():
        put_value(settings, path.replace("h.", "hyperparameters.").split("."), value)
    return yaml.dump({"behaviors": {"A": settings}})


RUNS = [
    ("ppo", {}),
    ("ppo", {"h.buffer_size": 200}),
    ("ppo", {"h.buffer_size": 300}),
    ("poca", {"h.buffer_size": 400}),
    ("ppo", {"h.buffer_size": 400, "network_settings.memory.sequence_length": 32}),
    ("ppo", {"h.batch_size": 140, "max_steps": 900}),
    ("ppo", {"h.batch_size": 256, "max_steps": 900}),
    ("ppo", {"h.num_epoch": 0}),
    ("sac", {"h.buffer_size": 1000}),
    ("sac", {"h.buffer_size": 16}),
    ("sac", {"h.buffer_init_steps": 200}),
    ("sac", {"h.buffer_init_steps": 260}),
    ("sac", {"h.batch_size": 400, "h.buffer_size": 1000}),
    ("ppo", {"h.learning_rate": -0.1}),
    ("ppo", {"h.beta": -0.1, "h.epsilon": -0.1, "summary_freq": -1, "time_horizon": 0}),
    ("ppo", {"reward_signals.rnd.learning_rate": -0.1}),
    ("ppo", {"reward_signals.curiosity.encoding_size": -1}),
    ("ppo", {"reward_signals": {}}),
    ("ppo", {"network_settings.hidden_units": -1}),
    ("ppo", {"network_settings.memory.sequence_length": 0}),
    ("ppo", {"summary_freq": 0}),
    ("ppo", {"checkpoint_interval": 0}),
    ("ppo", {"even_checkpoints": True, "keep_checkpoints": 400}),
    ("sac", {"h.steps_per_update": 0}),
    ("sac", {"h.init_entcoef": -1}),
    ("sac", {"h.batch_size": 0}),
]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """For each text, the number of its updates, or the trainer's error."""
    never = (CASES / "never_updates.yaml").read_text()
    texts = [*(short_run(*run) for run in RUNS), never, (CASES / "negative_lr.yaml").read_text()]
    return dict(zip(texts, probe_each("outcomes", tmp_path_factory.mktemp("runs"), texts), strict=True))


def test_never_updates_is_an_error_just_where_the_trainer_never_updates(outcomes):
    assert sum(outcome == 0 for outcome in outcomes.values()) == 7
    for text, outcome in outcomes.items():
        assert (("never-updates", "error") in findings(text)) == (outcome == 0), (text, outcome)


def test_a_value_is_an_error_just_where_the_trainer_raises(outcomes):
    assert sum(isinstance(outcome, str) for outcome in outcomes.values()) == 13
    for text, outcome in outcomes.items():
        assert (("bad-value", "error") in findings(text)) == isinstance(outcome, str), (text, outcome)
