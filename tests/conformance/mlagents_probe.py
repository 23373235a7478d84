"""Runs under ML-Agents' own Python, and prints as JSON what the real trainer makes of a config.

mlagents_probe.py parse CONFIG...      the settings of each, or its error
mlagents_probe.py refusals FOLDER      the parser's error for each file in it, or null
mlagents_probe.py decode CONFIG ENC... the settings, where the system has each encoding
mlagents_probe.py train CONFIG OUT     the values in force at each update
mlagents_probe.py outcomes FOLDER      for each file in it, how many updates it trains, or its error
mlagents_probe.py lessons CASES.json   the lesson numbers after each episode
mlagents_probe.py resume FIRST SECOND OUT STOP   as train, with a stop near step STOP and a resume under SECOND
"""

import json
import multiprocessing
import runpy
import signal
import sys
import warnings
from collections import deque
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cattr
import torch._dynamo  # noqa: F401  The first optimizer imports it, which each forked run would do again.
from mlagents.plugins.trainer_type import register_trainer_plugins
from mlagents.trainers import learn
from mlagents.trainers.environment_parameter_manager import EnvironmentParameterManager
from mlagents.trainers.model_saver.torch_model_saver import TorchModelSaver
from mlagents.trainers.poca.optimizer_torch import TorchPOCAOptimizer
from mlagents.trainers.ppo.optimizer_torch import TorchPPOOptimizer
from mlagents.trainers.sac.optimizer_torch import TorchSACOptimizer
from mlagents.trainers.settings import RunOptions, TrainerSettings
from mlagents.trainers.trainer import TrainerFactory
from mlagents.trainers.trainer_controller import TrainerController

TRAINER = Path(__file__).parents[2] / "harness" / "mlagents_run.py"


def parse(*paths):
    found = {}
    for path in paths:
        TrainerSettings.default_override = None
        try:
            found[path] = cattr.unstructure(learn.parse_command_line([path]))
        except Exception as error:
            found[path] = {"error": repr(error)}
    return found


def refusals(folder):
    parsed = parse(*map(str, Path(folder).glob("*.yaml")))
    return {Path(path).stem: settings.get("error") for path, settings in parsed.items()}


def decode(config, *encodings):
    """The loader opens a file in the system's own encoding."""
    found = {}
    for encoding in encodings:
        with patch("mlagents.trainers.cli_utils.open", partial(open, encoding=encoding), create=True):
            found[encoding] = parse(config)[config]
    return found


def outcome(path):
    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(60)
    try:
        return sum(map(len, train(str(path), str(path.with_suffix(""))).values()))
    except Exception as error:
        return repr(error)


def outcomes(folder):
    """Training leaves its marks on the classes, so each run has a process of its own."""
    paths = sorted(Path(folder).glob("*.yaml"))
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        return dict(zip((path.stem for path in paths), pool.map(outcome, paths, chunksize=1), strict=True))


def watch_updates():
    """A mapping that fills with the values in force at each update from now on."""
    updates = {}

    def watch(optimizer_class):
        update = optimizer_class.update

        def watched(self, *args):
            stats = update(self, *args)
            optimizer = getattr(self, "policy_optimizer", None) or self.optimizer
            row = {"learning_rate": optimizer.param_groups[0]["lr"]}
            row.update({name: stats.get(f"Policy/{name.title()}") for name in ("beta", "epsilon")})
            kind = optimizer_class.__name__[5:-9].lower()
            updates.setdefault(kind, {})[self.policy.get_current_step()] = row
            return stats

        optimizer_class.update = watched

    for optimizer_class in (TorchPPOOptimizer, TorchSACOptimizer, TorchPOCAOptimizer):
        watch(optimizer_class)
    return updates


def train(config, out):
    updates = watch_updates()
    runpy.run_path(str(TRAINER))["main"](config, out)
    return updates


def resume(first, second, out, stop):
    updates, tools = watch_updates(), runpy.run_path(str(TRAINER))
    TorchModelSaver.export = lambda *args: None  # A resume needs the checkpoint, and not the ONNX file.

    def run(config, resumed, until):
        options = learn.parse_command_line([config])
        parameters = EnvironmentParameterManager(options.environment_parameters, 0)
        factory = TrainerFactory(options.behaviors, out, True, resumed, 0, parameters)
        controller = TrainerController(factory, out, "run", parameters, True, 0)
        controller._not_done_training = lambda: all(each.get_step < until for each in controller.trainers.values())
        environment = tools["Reach"](list(options.behaviors), 0)
        controller.start_learning(tools["Manager"](environment, tools["EnvironmentParametersChannel"]()))

    run(first, False, int(stop))
    updates.clear()
    run(second, True, 1.5 * int(stop))
    return updates


def lessons(path):
    found = []
    for case in json.loads(Path(path).read_text()):
        manager = EnvironmentParameterManager(RunOptions.from_dict(case["config"]).environment_parameters)
        rewards, numbers = deque(maxlen=manager.get_minimum_reward_buffer_size("A")), []
        for step, reward in enumerate(case["rewards"], 1):
            rewards.appendleft(reward)
            if manager.update_lessons({"A": step}, {"A": len(case["rewards"])}, {"A": list(rewards)})[0]:
                rewards.clear()
            numbers.append(manager.get_current_lesson_number())
        found.append(numbers)
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    register_trainer_plugins()
    commands = {command.__name__: command for command in (parse, refusals, decode, train, resume, outcomes, lessons)}
    result = commands[sys.argv[1]](*sys.argv[2:])
    print("\n" + json.dumps(result))
