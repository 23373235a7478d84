"""A run in a file of its own: a new one, or one that is taken out of the design's file."""

from typing import Any

from schedlab.core.errors import quoted
from schedlab.frameworks.report import Report
from schedlab.frameworks.rllib.experiment import OTHER_KEYS, Experiment, Unread
from schedlab.frameworks.rllib.keys import FIRST_EPSILON, STACK_FLAGS, SUCCESSORS, TORCH_SCHEDULERS, renamed
from schedlab.frameworks.rllib.settings import OFF_POLICY, Settings
from schedlab.frameworks.source import Source
from schedlab.sources.yaml.data import mapping


def new_run(report: Report) -> Experiment:
    roles = {report.role(name) for name in report.design.schedules}
    fitting = "SAC" if roles & {"critic_lr", "alpha_lr"} else "DQN" if "exploration" in roles else "PPO"
    algorithm = report.options.text("algorithm") or fitting
    config: dict[str, Any] = {"env": "Pendulum-v1" if algorithm == "SAC" else "CartPole-v1"}
    if not report.options.text("env"):
        report.note(
            "default-taken", f"It trains {algorithm} on {config['env']}. Put your own environment in its place."
        )
    if algorithm == "PPO":
        config["num_env_runners"] = 0
    if report.options.flag("old_stack"):
        config |= dict.fromkeys(STACK_FLAGS, False) | {"num_gpus": 0}
        if algorithm in OFF_POLICY:
            config["replay_buffer_config"] = {"type": "MultiAgentPrioritizedReplayBuffer"}
    return _by_itself({"run": algorithm, "stop": {}, "config": config})


def extracted_run(settings: Settings, report: Report) -> Experiment:
    """The chosen run of the design's own file, by itself."""
    experiment = settings.experiment
    stated = mapping(experiment.resolved("config"))
    config = _with_current_names(_without_printed(_without_unread(stated, report), report), report)
    if (env := experiment.resolved("env")) is not None:
        config = {"env": env} | config
    if config.get("env") is None and isinstance(stated.get("env"), Unread) and not report.options.text("env"):
        report.note("no-environment", "It has no environment yet. Give the name under which yours is registered.")
    if settings.old_stack and settings.declared is None:
        config |= dict.fromkeys(STACK_FLAGS, False)
    if settings.algorithm is None:
        report.note("default-taken", "The file names no algorithm, so this runs PPO. Name yours to change that.")
    others = [k for k in mapping(experiment.root and experiment.get()) if k not in ("run", "env", "stop", "config")]
    if others:
        report.leave_out(f"Tune's settings: {', '.join(map(quoted, others))}.")
    stop = {key: value for key, value in mapping(experiment.resolved("stop")).items() if value is not None}
    return _by_itself({"run": settings.algorithm or "PPO", "stop": stop, "config": config})


def _without_unread(config: dict[Any, Any], report: Report) -> dict[Any, Any]:
    unread = [key for key, value in config.items() if isinstance(value, Unread)]
    if keys := [quoted(key) for key in unread if key not in (TORCH_SCHEDULERS, OTHER_KEYS)]:
        report.leave_out(f"The script's settings that are no plain values: {', '.join(keys)}.")
    if OTHER_KEYS in unread:
        report.leave_out("The settings that the script takes from elsewhere.")
    return {key: value for key, value in config.items() if key not in unread}


def _without_printed(config: dict[Any, Any], report: Report) -> dict[Any, Any]:
    """A params.json holds Python objects as their printed names, and -1 for a key that is no longer used."""
    printed = [key for key, value in config.items() if "'<" in repr(value) or '"<' in repr(value)]
    if printed:
        report.leave_out(f"Settings that were saved only as names: {', '.join(map(quoted, printed))}.")
    return {key: value for key, value in config.items() if key not in (*printed, *FIRST_EPSILON) and value != -1}


def _with_current_names(config: dict[Any, Any], report: Report) -> dict[Any, Any]:
    names = {key: new for key, new in (renamed() | SUCCESSORS).items() if key in config and new not in config}
    if names:
        report.note("keys-renamed", f"These keys have their names of RLlib 2.61: {', '.join(names.values())}.")
    return {names.get(key, key): value for key, value in config.items()}


def _by_itself(run: dict[str, Any]) -> Experiment:
    return Experiment(Source("rllib.yaml", "{}").with_data(run), ())
