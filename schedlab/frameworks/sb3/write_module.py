"""A design as a stand-alone script: its schedules as functions of `progress_remaining`, and a model that uses them."""

from contextlib import suppress
from dataclasses import replace

from schedlab.core.errors import ExportRefused, InputError
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.gymnasium import code as curriculum_code
from schedlab.frameworks.gymnasium import script as resumable
from schedlab.frameworks.gymnasium.stand_ins import tell_if_unfit
from schedlab.frameworks.python_literals import literal
from schedlab.frameworks.report import Report, title_and_notes
from schedlab.frameworks.sb3.functions import Functions, exploration_keywords
from schedlab.frameworks.sb3.plan import ENTROPY, Plan, has_lessons, plan
from schedlab.frameworks.sb3.run import SCRIPT_FORMAT, ZOO_FORMAT, Learn, ModelRun
from schedlab.frameworks.sb3.script.read import read_script
from schedlab.frameworks.sb3.settings import ALGORITHMS, Algorithm
from schedlab.frameworks.sb3.zoo.read import entry_and_run
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.schedules.fitting.fidelity import Fidelity
from schedlab.schedules.roles import EPSILON
from schedlab.sources.spans import Place
from schedlab.sources.yaml.emitter import comment_lines

_TOTAL = "TOTAL_TIMESTEPS"
_HEAD = f'''"""Schedules for Stable-Baselines3. Run this file, or give its functions to a model of your own.

They are exact for one call of learn({_TOTAL}). Another total stretches them.
"""'''
_CALLBACK = f'''class EntropySchedule(BaseCallback):
    """Stable-Baselines3 takes no function for ent_coef, so this sets it before each update."""

    def _on_step(self):
        return True

    def _on_rollout_end(self):
        self.model.ent_coef = ent_coef_schedule(1 - self.num_timesteps / {_TOTAL})'''
_CHECKPOINTS = '''class Checkpoints(BaseCallback):
    """Saves the model once a minute and at the end, which comes early if `stop` is set."""

    def __init__(self, run_dir, stop):
        super().__init__()
        self.run_dir = run_dir
        self.stop = stop
        self.saved_at = time.time()

    def _on_step(self):
        return not self.stop.is_set()

    def _on_rollout_start(self):
        if time.time() > self.saved_at + 60:
            self.save(self.model.save, CHECKPOINT)

    def _on_training_end(self):
        self.save(self.model.save, CHECKPOINT)
        if hasattr(self.model, "save_replay_buffer"):
            self.save(self.model.save_replay_buffer, "replay_buffer.pkl")

    def save(self, write, name):
        write(self.run_dir / f".{name}")
        (self.run_dir / f".{name}").replace(self.run_dir / name)
        self.saved_at = time.time()'''
_LOAD_BUFFER = (
    '    if (run_dir / "replay_buffer.pkl").exists():',
    '        model.load_replay_buffer(run_dir / "replay_buffer.pkl")',
)


def write(design: Design, options: ExportOptions) -> Export:
    lent = None if options.new else _lent_run(design)
    run = _run(design, options, lent)
    wanted = plan(design, options, run)
    code = Functions()
    algorithm = run.algorithm
    report = wanted.report
    main = _main(design, run, wanted, code)
    if not options.text("env"):
        advice = "Put your own environment and other settings in."
        report.note(
            "default-taken", f"It trains {algorithm.name} on {run.env}, with only its schedules and pace set. {advice}"
        )
    if wanted.rollout and wanted.total % wanted.rollout:
        end = replace(run.learns[0], total=wanted.total).steps
        report.note(
            "overshoot", f"Rollouts of {wanted.rollout:,} steps end at {end:,}. The last update gets the last value."
        )
    imports = {
        *filter(None, code.import_lines()),
        f"from {algorithm.package} import {algorithm.name}",
        "from stable_baselines3.common.env_util import make_vec_env",
    }
    if _CALLBACK in code.definitions or has_lessons(design):
        imports.add("from stable_baselines3.common.callbacks import BaseCallback")
    constants = [f"{_TOTAL} = {wanted.total:_}"]
    definitions = list(code.definitions)
    if has_lessons(design):
        needed, classes = curriculum_code.classes("sb3")
        imports |= needed | resumable.IMPORTS
        tell_if_unfit(report, run.env)
        constants += [
            curriculum_code.constants(report, "sb3", wanted.total),
            curriculum_code.exported_with("sb3", {**options.own, "algorithm": algorithm.name, "env": run.env}),
            'CHECKPOINT = "model.zip"',
        ]
        definitions += [classes, _CHECKPOINTS, resumable.HELPERS]
    # The docstring takes the first lines, where a user's comment could name an encoding.
    head = [
        _HEAD,
        "\n".join(comment_lines(*title_and_notes(design))),
        curriculum_code.import_block(imports),
        *constants,
    ]
    text = "\n\n\n".join(["\n\n".join(filter(None, head)), *definitions, main])
    curriculum_code.tell_no_resume(report)
    return report.new_file(text + "\n", "train_sb3.py", "python FILE")


def _lent_run(design: Design) -> ModelRun | None:
    """That of the file which the design came from."""
    if (origin := design.origin) is not None:
        source = Source.from_origin(origin)
        options = ReadOptions.of(origin)
        with suppress(InputError):
            if origin.format == ZOO_FORMAT:
                return entry_and_run(source, options)[1]
            if origin.format == SCRIPT_FORMAT:
                return read_script(source, replace(options, variant=None)).first.run
    return None


def _algorithm(design: Design, options: ExportOptions, lent: ModelRun | None) -> Algorithm:
    if name := options.text("algorithm"):
        return ALGORITHMS[name]
    roles = {Report(design, options).role(name) for name in design.schedules}
    fitting = "DQN" if "exploration" in roles else "SAC" if roles & {"critic_lr", "alpha_lr"} else "PPO"
    return lent.algorithm if lent else ALGORITHMS[fitting]


def _run(design: Design, options: ExportOptions, lent: ModelRun | None) -> ModelRun:
    """The run to write. Its total is still open."""
    algorithm = _algorithm(design, options, lent)
    lent = lent if lent and lent.algorithm is algorithm else None
    rollout = (design.run.steps_per_update or algorithm.defaults[algorithm.pace]) if algorithm.pace else None
    if rollout == 1 and "clip_range" in algorithm.defaults:
        what = f"{algorithm.name} refuses a rollout of one step."
        raise ExportRefused(in_design("run.steps_per_update"), what, "Write 2 or more, or choose another algorithm.")
    n_envs = lent.n_envs if lent and rollout and rollout % lent.n_envs == 0 else 1
    wait = lent.learns[0].learning_starts if lent else algorithm.defaults.get("learning_starts") or 0
    usual = "Pendulum-v1" if "action_noise" in algorithm.parameters else "CartPole-v1"
    learn = Learn(Place("", 1), 0, 1, 1, int(rollout) if rollout else None, wait, {})
    return ModelRun(algorithm, (learn,), n_envs, options.text("env") or (lent.env if lent else None) or usual)


def _main(design: Design, run: ModelRun, wanted: Plan, code: Functions) -> str:
    algorithm = run.algorithm
    keywords = dict[str, object]()
    after = []
    callbacks = []
    for key, each in wanted.settings.items():
        if key == EPSILON and (own := exploration_keywords(each, wanted.total)):
            keywords |= own
            how = "the three exploration arguments"
        elif key != EPSILON and each.constant is not None:
            keywords[key] = each.constant
            how = f"{key}, a constant"
        else:
            name = code.of_progress(key, each, _TOTAL)
            how = f"{name}(progress_remaining)"
            if key == EPSILON:
                after.append(f"model.exploration_schedule = {name}  # Set it again after a load().")
            elif key == ENTROPY:
                code.definitions.append(_CALLBACK)
                callbacks.append("EntropySchedule()")
                how = f"{how}, in a callback"
            else:
                keywords[key] = name
        wanted.report.fidelity.append(Fidelity(each.name, each.schedule, how))
    if algorithm.pace and wanted.rollout:
        keywords[algorithm.pace] = wanted.rollout // run.n_envs
    if "learning_starts" in algorithm.defaults:
        keywords["learning_starts"] = int(run.learns[0].learning_starts)
    passes = {"batch_size": design.run.batch_size, "n_epochs": design.run.epochs_per_update}
    keywords |= {key: value for key, value in passes.items() if value and key in algorithm.parameters}
    policy = "MlpLstmPolicy" if algorithm.name == "RecurrentPPO" else "MlpPolicy"
    arguments = [literal(policy), "env", *(f"{key}={value}" for key, value in keywords.items())]
    if has_lessons(design):
        lines = _resumable_lines(run, arguments, after, callbacks)
    else:
        lines = [
            f"env = make_vec_env({literal(run.env)}, n_envs={run.n_envs})",
            *_call_lines(f"model = {algorithm.name}", arguments),
            *after,
            f"model.learn({', '.join([_TOTAL, *(f'callback={each}' for each in callbacks)])})",
        ]
    return "\n    ".join(['if __name__ == "__main__":', *lines])


def _call_lines(called: str, arguments: list[str]) -> list[str]:
    return [f"{called}(", *(f"    {argument}," for argument in arguments), ")"]


def _resumable_lines(run: ModelRun, arguments: list[str], after: list[str], callbacks: list[str]) -> list[str]:
    """The training of a model with lessons, which is saved as it stops."""
    name = run.algorithm.name
    policy, env, *keywords = arguments
    own = ["CurriculumCallback(run_dir)", "Checkpoints(run_dir, StopOnSignal())"]
    return [
        "run_dir, resume = parse_flags()",
        f"env = make_vec_env({literal(run.env)}, n_envs={run.n_envs}, wrapper_class=CurriculumWrapper)",
        *(_call_lines("settings = dict", keywords) if keywords else ["settings = {}"]),
        "if resume:",
        f"    model = {name}.load(run_dir / CHECKPOINT, {env}, **settings)",
        *(_LOAD_BUFFER if "learning_starts" in run.algorithm.defaults else ()),
        "else:",
        f"    model = {name}({policy}, {env}, **settings)",
        *after,
        f"callbacks = [{', '.join([*own, *callbacks])}]",
        f"model.learn({_TOTAL} - model.num_timesteps, callback=callbacks, reset_num_timesteps=not resume)",
    ]
