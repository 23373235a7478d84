"""The Curriculum and Export pages on public runs and configs, without a browser."""

import pytest
import yaml

import schedlab
from tests.corpus.files import CORPUS, UNITY


def test_a_new_run_of_a_resumed_one_does_not_resume_and_has_its_first_bases(follow):
    tab = follow(UNITY / "resumed")
    tab.use("max_steps of HumanBehavior", "16M")
    tab.use("Avoid all 2 leaps")
    tab.use("Export")
    tab.use("It is for", "A new run")
    config = yaml.safe_load(tab.download())
    human = config["behaviors"]["HumanBehavior"]
    assert (human["max_steps"], human["hyperparameters"]["learning_rate"]) == (16_000_000, 3e-4)
    assert config["checkpoint_settings"]["resume"] is False and "--resume" not in tab.command


@pytest.mark.parametrize(("run", "low", "high"), [("two_paces", 1, 3), ("resumed", -60, -30)])
def test_a_new_parameter_suits_the_behavior_on_its_card_and_the_run_still_resumes(follow, run, low, high):
    tab = follow(UNITY / run)
    tab.use("Add a parameter")
    ends = tab.design.curriculum.criteria["difficulty"]
    assert all(end.behavior == "HumanBehavior" and low < end.threshold < high for end in ends)
    assert "of HumanBehavior" in tab.said("plain")
    assert tab.control("Forecast")["value"] == "From now" and "--resume" in tab.command
    assert not [said for said in tab.said("warning") if "(Easy) of 'difficulty'" in said and "smoothing" in said]
    assert len(set(tab.said("warning"))) == len(tab.said("warning"))


def test_a_config_that_rllib_rejects_gets_no_green_badge(follow):
    tab = follow(CORPUS / "rllib" / "atari-impala.yaml")
    tab.use("Export")
    assert not tab.said("success") and any("rejects it" in said for said in tab.said("warning"))


def test_a_plain_export_of_a_resumed_runs_config_says_that_it_resumes():
    exported = schedlab.export(schedlab.load(UNITY / "resumed" / "configuration.yaml"))
    assert exported.command == "mlagents-learn FILE" and "resume-setting" in [d.code for d in exported.diagnostics]
