"""mlagents-learn without Unity: mlagents_learn.py TOOLS PAUSE STOP ARGUMENTS...

All is the real trainer's own, but for the environment, which is the walk along a line in the folder TOOLS. At the
step PAUSE it waits for a line on stdin, and at STOP it gets a Ctrl+C. The last line of its output is the truth:
the rate of each update, and the step of each lesson change.
"""

import json
import sys

import torch
from mlagents.trainers import learn
from mlagents.trainers.environment_parameter_manager import EnvironmentParameterManager
from mlagents.trainers.torch_entities.model_serialization import ModelSerializer
from mlagents.trainers.torch_entities.utils import ModelUtils
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel

sys.path.insert(0, sys.argv[1])
from mlagents_run import Manager, Reach

pauses, stop = [int(sys.argv[2])], int(sys.argv[3])
truth = {"step": 0, "rates": [], "changes": []}
update_lessons, update_learning_rate = EnvironmentParameterManager.update_lessons, ModelUtils.update_learning_rate


def watched_lessons(self, steps, *rest):
    before, truth["step"] = self.get_current_lesson_number(), steps["Reach"]
    result = update_lessons(self, steps, *rest)
    if self.get_current_lesson_number() != before:
        truth["changes"].append(truth["step"])
    if pauses and truth["step"] >= pauses[0]:
        pauses.clear()
        sys.stdin.readline()
    if truth["step"] >= stop:
        raise KeyboardInterrupt
    return result


def watched_rate(optimizer, rate):
    truth["rates"].append(rate)
    update_learning_rate(optimizer, rate)


def walk(factory, options, environments):
    return Manager(Reach(list(options.behaviors), options.env_settings.seed), EnvironmentParametersChannel())


EnvironmentParameterManager.update_lessons = watched_lessons
ModelUtils.update_learning_rate = staticmethod(watched_rate)
ModelSerializer.export_policy_model = lambda self, path: None
learn.SubprocessEnvManager = walk
torch.set_num_threads(1)
learn.run_cli(learn.parse_command_line(sys.argv[4:]))
print(json.dumps(truth))
