"""Results folders in the form that ML-Agents writes, with figures that can be worked out by hand."""

import json

import yaml
from tensorboard.compat.proto.event_pb2 import Event

import schedlab
from harness.event_files import record

STARTED = 1.7e9
SPEED = 250
"""Steps a second."""
LENGTH = 20
"""Steps in an episode, so a summary of 1,000 steps holds 50. The trainer logs one step less."""


def summaries(rows, max_steps=100_000, started=STARTED):
    """An event file. Each row is a step, a reward or None, and the lesson of `wall`."""
    records = []
    for step, reward, lesson in rows:
        scalars = {
            "Policy/Learning Rate": 3e-4 * max(1 - step / max_steps, 0),
            "Environment/Lesson Number/wall": lesson,
        }
        if reward is not None:
            scalars |= {"Environment/Cumulative Reward": reward, "Environment/Episode Length": LENGTH - 1}
        for tag, value in scalars.items():
            summary = {"value": [{"tag": tag, "simple_value": value}]}
            records.append(
                record(Event(wall_time=started + step / SPEED, step=step, summary=summary).SerializeToString())
            )
    return b"".join(records)


def config(thresholds=(0.5, 0.9), gate=100, max_steps=100_000, behaviors=("Jump",), measure="reward"):
    lessons = [{"name": f"Wall {index}", "value": float(index)} for index in range(len(thresholds) + 1)]
    for lesson, threshold in zip(lessons, thresholds, strict=False):
        criteria = {"behavior": behaviors[0], "measure": measure, "min_lesson_length": gate, "threshold": threshold}
        lesson["completion_criteria"] = criteria
    trainers = {name: {"trainer_type": "ppo", "max_steps": max_steps, "summary_freq": 1000} for name in behaviors}
    return yaml.safe_dump({"behaviors": trainers, "environment_parameters": {"wall": {"curriculum": lessons}}})


def climbing(last=20_000):
    """The reward gains 0.05 a summary and passes 0.5 in the eleventh. In lesson 1 it gains 0.01 a summary from 0.6."""
    return [
        (step, step / 20_000, 0) if step <= 10_000 else (step, 0.6 + (step - 11_000) / 100_000, 1)
        for step in range(1000, last + 1, 1000)
    ]


def level(last=50_000):
    """After the same first lesson, the reward stays at 0.6."""
    return [(step, 0.6 + 0.01 * (-1) ** (step // 1000) if lesson else r, lesson) for step, r, lesson in climbing(last)]


def write_run(folder, rows, text=None, behavior="Jump", **options):
    (folder / behavior).mkdir(parents=True, exist_ok=True)
    count = len(list((folder / behavior).iterdir()))
    path = folder / behavior / f"events.out.tfevents.{int(STARTED) + count}.host.0"
    path.write_bytes(summaries(rows, **options))
    if text is not None:
        (folder / "configuration.yaml").write_text(text)
    return path


def write_stop(folder, step, lesson):
    checkpoint = {"steps": step, "creation_time": STARTED + step / SPEED}
    (folder / "run_logs").mkdir(exist_ok=True)
    saved = {"wall": {"lesson_num": lesson}, "Jump": {"final_checkpoint": checkpoint}}
    (folder / "run_logs" / "training_status.json").write_text(json.dumps(saved))


def opened(folder, *edits):
    """A run's design, with these replacements in its config, and its trace."""
    text = (folder / "configuration.yaml").read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return schedlab.loads(text), schedlab.read_trace(folder)
