"""What a script hands to Ray Tune: its experiments, their grids and when they stop."""

from functools import partial
from itertools import islice, product
from math import sqrt

from schedlab.frameworks.rllib.evidence import is_algorithm
from schedlab.frameworks.rllib.keys import MUTATIONS, RETIRED, known_keys
from schedlab.frameworks.rllib.python import building
from schedlab.frameworks.rllib.python.algorithms import algorithm_of
from schedlab.frameworks.rllib.python.events import Mutated, Unstated
from schedlab.frameworks.rllib.python.mappings import stated, unnamed
from schedlab.frameworks.rllib.python.values import Config
from schedlab.pyreader.packages import Call, ScriptReader
from schedlab.pyreader.terms import or_else, present
from schedlab.pyreader.values import NONE, Dict, Function, Items, Key, Known, Partial, Slot, Value, text_of

_MOST_TRIALS = 50
_EXPERIMENT_ARGUMENTS = ("name", "run", "stop", "config")
_POPULATION_BASED = ("PopulationBasedTraining", "PopulationBasedTrainingReplay", "PB2")


def call_by_name(call: Call, name: str) -> Value | None:
    """None for a call that says nothing about a config."""
    reader = call.reader
    keywords = call.keywords
    first = call.get(0, "trainable", keywords.get("run_or_experiment", NONE))
    if name == "grid_search":
        return reader.mapping({"grid_search": call.get(0, "values")})
    if name == "choice":
        return reader.mapping({"grid_search": call.get(0, "categories")})
    if name in ("uniform", "loguniform"):
        return _sampled(call, name)
    if name == "with_resources":
        return first
    if name == "with_parameters":
        return Partial(first, (), keywords)
    if name == "RunConfig":
        return _arguments(call, ())
    if name == "Experiment":
        return _arguments(call, _EXPERIMENT_ARGUMENTS)
    if name in _POPULATION_BASED:
        _note_mutations(call)
    elif name == "run_experiments":
        reader.each(call.get(0, "experiments"), partial(_run_experiments, reader))
    elif name == "run" and isinstance(first, Dict | Items) and "grid_search" not in first.slots:
        _run_experiments(reader, first)
    elif name == "run":
        _launch(reader, first, _argument(call, "config"), keywords.get("stop", NONE))
    elif name == "Tuner":
        stop = reader.each(keywords.get("run_config", NONE), partial(_stop_of, reader))
        _launch(reader, first, _argument(call, "param_space"), stop)
    else:
        return None
    return reader.unknown(f"{name}()")


def _sampled(call: Call, name: str) -> Value | None:
    """Each trial draws a value of its own. The middle of the range is a placeholder for it."""
    low, high = (getattr(bound, "value", None) for bound in (call.get(0, "lower"), call.get(1, "upper")))
    if not (isinstance(low, int | float) and isinstance(high, int | float) and -1e100 < low <= high < 1e100):
        return None
    middle = sqrt(low * high) if name == "loguniform" and low > 0 else (low + high) / 2
    return call.reader.setting(f"ray.tune.{name}({low!r},{high!r})", Known(float(f"{middle:.3g}")), "placeholder")


def _argument(call: Call, name: str) -> Value:
    return call.keywords.get(name, call.further or NONE)


def _arguments(call: Call, positional: tuple[str, ...]) -> Dict:
    made = call.reader.mapping(dict(zip(positional, call.args, strict=False)) | call.keywords)
    made.places |= call.places
    if call.further is not None:
        made.slots[Slot.REST] = call.further
    return made


def _stop_of(reader: ScriptReader, run: Value) -> Value:
    if not isinstance(run, Dict):
        return run
    entries = stated(reader, run)
    return entries.get("stop", entries.get(Slot.REST, NONE))


def _note_mutations(call: Call) -> None:
    mutations = next((call.keywords[key] for key in MUTATIONS if key in call.keywords), None)
    keys = [*mutations.slots] if isinstance(mutations, Dict) else [None]
    call.reader.emit(Mutated(NONE, [key if isinstance(key, str) else None for key in keys]))


def _run_experiments(reader: ScriptReader, experiments: Value) -> None:
    """Tune takes one experiment, a list of them, or a mapping of them by name."""
    every = [experiments]
    if isinstance(experiments, Dict) and "run" not in experiments.slots:
        named = [value for name, value in stated(reader, experiments).items() if name is not Slot.REST]
        every = [*named, *(unnamed(reader, experiments) if Slot.REST in experiments.slots else ())]
    elif isinstance(experiments, Items):
        every = reader.entries(experiments) or every
    for experiment in every:
        reader.each(experiment, partial(_run_experiment, reader))


def _run_experiment(reader: ScriptReader, experiment: Value) -> None:
    if not isinstance(experiment, Dict) or "run" not in experiment.slots:
        reader.emit(Unstated(NONE))
        return
    entries = stated(reader, experiment)
    settings = or_else(entries.get("config", entries.get(Slot.REST, NONE)), NONE)
    _launch(reader, present(entries.get("run", NONE)), settings, _stop_of(reader, experiment), experiment)


def _launch(
    reader: ScriptReader, trainable: Value, settings: Value, stop: Value, experiment: Dict | None = None
) -> None:
    if isinstance(trainable, Function | Partial):
        _run_trials(reader, trainable, settings)
        return
    algorithm = reader.each(trainable, algorithm_of)
    has_env = experiment is not None and "env" in experiment.slots

    def launch(own: Value) -> None:
        if not (has_env or _is_rllib(algorithm, building.adopted(reader, own) or own)):
            return
        config = building.build(reader, algorithm, own).config
        if experiment is not None and has_env:
            env = stated(reader, experiment).get("env", NONE)
            building.put(reader, config, "env", env, experiment.places.get("env", reader.place))
        if isinstance(stop, Dict):
            places = {key: place for key, place in stop.places.items() if place.file}
            config.stop |= {key: (value, places.get(key, reader.place)) for key, value in stated(reader, stop).items()}
        elif stop != NONE:
            config.stop[Slot.REST] = (stop, reader.place)

    reader.each(settings, launch)


def _is_rllib(algorithm: Value, settings: Value) -> bool:
    """Tune runs other trainers too."""
    if isinstance(settings, Config) or is_algorithm(text_of(algorithm) or ""):
        return True
    if not isinstance(settings, Dict) or "env" not in settings.slots:
        return False
    return 2 * len(settings.slots.keys() & (known_keys(None) | RETIRED)) > len(settings.slots)


def _run_trials(reader: ScriptReader, function: Value, space: Value) -> None:
    """Tune calls a function once for each point of the grid."""
    if not isinstance(space, Dict):
        reader.call(function, space)
        return
    entries = stated(reader, space)
    axes: dict[Key, list[Value]] = {}
    for key, value in entries.items():
        grid = reader.get(value, "grid_search") if isinstance(value, Dict) else NONE
        if options := reader.listed(grid):
            axes[key] = options
    for point in islice(product(*axes.values()), _MOST_TRIALS):
        trial = building.copied(reader, space) if isinstance(space, Config) else Dict(reader.context)
        trial.slots |= entries | dict(zip(axes, point, strict=True))
        trial.places = dict(space.places)
        reader.call(function, trial)
