"""What calls into Stable-Baselines3, sb3_contrib and the zoo's helpers mean."""

import re
import sys
from functools import partial
from importlib.resources import files

from schedlab.frameworks.sb3.script import envs, models
from schedlab.frameworks.sb3.script.events import Handed, Learns, UnknownLearns
from schedlab.frameworks.sb3.settings import ALGORITHMS
from schedlab.pyreader.packages import Call, Library, ScriptReader, Stub
from schedlab.pyreader.values import FALSE, NONE, Dict, Slot, Unknown, Value, watched_in

OWN_PACKAGES = ("stable_baselines3", "sb3_contrib", "rl_zoo3")
HARMLESS = frozenset(
    [*OWN_PACKAGES, "gym", "gymnasium", "numpy", "torch", "wandb", "mlflow", "huggingface_sb3", "tqdm"]
)
"""Their code changes no schedule."""
_NAMES = "|".join(ALGORITHMS)
_ONLY_LOOKS = re.compile(r"sav|log|print|dump|eval|test|record|render|play|predict|plot|export|append", re.IGNORECASE)


class Group(Dict):
    """A parameter group of a model's optimizer."""

    watched = True


def is_harmless(path: str) -> bool:
    package = path.partition(".")[0]
    return package in HARMLESS or package in sys.stdlib_module_names


def _inner_callbacks(call: Call, name: str) -> list[Value]:
    place = {"CallbackList": 0, "ConvertCallback": 0, "EventCallback": 0, "EveryNTimesteps": 1}.get(name)
    named = [value for key, value in call.keywords.items() if key.startswith("callback")]
    return [*named, *(call.args[1:3] if name.endswith("EvalCallback") else [] if place is None else [call.get(place)])]


def _has_device(name: str, call: Call) -> Value:
    return call.reader.setting(f"{name}()", FALSE)


class StableBaselines(Library):
    sought = Learns
    natives = {
        **models.NATIVES,
        **{name: partial(_has_device, name) for name in ("torch.backends.mps.is_available", "torch.mps.is_available")},
    }
    stubs = (
        Stub(rf"({'|'.join(OWN_PACKAGES)})(\.[a-z_0-9]+)*", files(__package__).joinpath("sb3.py.txt").read_text()),
    )
    usual_names = {
        **{name: f"stable_baselines3.{name}" for name in (*ALGORITHMS, "make_vec_env", "make_atari_env")},
        **{name: f"stable_baselines3.{name}" for name in ("LinearSchedule", "get_linear_fn", "EvalCallback")},
        **{name: f"stable_baselines3.{name}" for name in ("CheckpointCallback", "CallbackList", "BaseCallback")},
        "gym": "gymnasium",
    }
    packages = HARMLESS
    concerns = re.compile(rf"(^|\.)({_NAMES}|learn|train\w*|main)$|sched|learning_rate", re.MULTILINE)
    configures = re.compile(rb"(learning_rate|timesteps)[\"']? *:")
    resumes = re.compile(rf"({_NAMES}|(?i:algo|model|agent|cls)\w*)\.load$|set_parameters", re.MULTILINE)

    def unseen_call(self, call: Call) -> Value | None:
        reader = call.reader
        function = call.function
        if not isinstance(function, Unknown):
            return None
        path = function.path or function.name
        name = path.rpartition(".")[2]
        if name == "learn" or (not name and "total_timesteps" in call.keywords):
            reader.emit(UnknownLearns(NONE, function))
        if not is_harmless(path) and not _ONLY_LOOKS.search(name):
            for model in watched_in(call.passed):
                reader.emit(Handed(model, name))
        if "callback" in path.lower() or name == "EveryNTimesteps":
            made = reader.unknown(f"{name}()", holds=_inner_callbacks(call, name))
            made.made_by = path
            return made
        return envs.made_by(call, path)

    def attribute(self, reader: ScriptReader, owner: Value, name: str) -> Value | None:
        if name == "param_groups" and isinstance(owner, Unknown) and owner.name.startswith("model."):
            group = Group(reader.context)
            group.slots[Slot.REST] = reader.unknown()
            return reader.items([group])
        return None
