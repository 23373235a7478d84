"""What Ultralytics' trainer does with its settings. This follows its source, as it is never run."""

import math
from typing import Any

from schedlab.core.errors import InputError
from schedlab.core.frozen import build, refusing
from schedlab.frameworks.flat.accounting import UNFOLLOWED
from schedlab.frameworks.flat.files import InFlags
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.ultralytics import command, releases, rules
from schedlab.frameworks.ultralytics.stages import Plan
from schedlab.schedules import Run, Schedule
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.sources.yaml.data import mapping

DEFAULTS: dict[str, Any] = {
    "epochs": 100,
    "batch": 16,
    "optimizer": "auto",
    "lr0": 0.01,
    "lrf": 0.01,
    "cos_lr": False,
    "warmup_epochs": 3.0,
    "warmup_bias_lr": 0.1,
    "nbs": 64,
    **dict.fromkeys(["time", "device", "data", "cfg", "fraction", "single_cls", "compile", "resume", "patience"]),
}
"""Those that can change the rate."""
IMAGES = "len(train_dataset)"
CLASSES = "len(names)"
BIAS = f"{LEARNING_RATE}_bias"
_OPTIMIZERS = ("auto", "sgd", "musgd", "adam", "adamax", "adamw", "nadam", "radam", "rmsprop")
_MANY_UPDATES = 10_000
"""With more, `optimizer=auto` takes SGD."""
_BUNDLED = {"coco8.yaml": 4, "coco8-seg.yaml": 4, "coco128.yaml": 128, "coco128-seg.yaml": 128, "coco.yaml": 118_287}
"""The training images in the data sets of its examples. Each has 80 classes."""


class Arguments:
    """The settings of one run."""

    def __init__(self, own: Settings) -> None:
        self.own = own
        self.version = own.version("ultralytics", releases.told_by(own.stated.values), parts=3)
        self.epochs = self._epochs()
        self.batch = self._batch()
        self.images = self._images()

    def number(self, name: str) -> float:
        return self.own.number(name, DEFAULTS[name])

    def _epochs(self) -> int:
        own = self.own
        if hours := own.optional("time"):
            message = (
                f"After each epoch, the schedule is laid out anew for as many epochs as fit into {hours:g} hours. "
                "It is drawn for the stated epochs, so give that number as epochs."
            )
            own.finding(UNFOLLOWED, "time", message)
        return own.count("epochs", DEFAULTS["epochs"])

    def _batch(self) -> int:
        """A batch size below 1 is found from the GPU's memory."""
        if self.own.number("batch", DEFAULTS["batch"], least=-math.inf) < 1:
            return self.own.count("len(batch)", DEFAULTS["batch"], is_placeholder=True)
        return self.own.count("batch", DEFAULTS["batch"])

    def _images(self) -> int:
        own = self.own
        bundled = _BUNDLED.get(str(own.peek("data")))
        is_whole = own.peek("fraction") in (None, 1)
        if not is_whole:
            own.note("fraction-taken", f"{IMAGES} counts the images that fraction leaves.")
        return own.count(IMAGES, bundled or 1000, is_placeholder=not (bundled and is_whole))

    def classes(self) -> int:
        own = self.own
        path = own.peek("data")
        data = mapping(own.data_of(path)) if isinstance(path, str) and path.endswith((".yaml", ".yml")) else {}
        listed = data.get("names")
        stated = len(listed) if isinstance(listed, list | dict) else data.get("nc") or 80 * (str(path) in _BUNDLED)
        if own.is_on("single_cls"):
            return own.count(CLASSES, 1, is_placeholder=True)  # Older releases still count them all.
        is_told = type(stated) is int and stated > 0
        return own.count(CLASSES, stated if is_told else 10, is_placeholder=not is_told)

    def devices(self) -> int:
        stated = self.own.get("device")
        return max(len(stated) if isinstance(stated, list) else len(str(stated).strip(",").split(",")), 1)

    def batches(self) -> int:
        """In one epoch. Each device gets a share of the images, and of the batch."""
        devices = self.devices()
        images = -(-self.images // devices)
        batch = max(self.batch // devices, 1)
        drops_last = str(self.own.get("compile")).lower() not in ("none", "false")
        return max(images // batch, 1) if drops_last else -(-images // batch)

    def optimizer(self) -> str:
        own = self.own
        usual = "auto" if self.version >= releases.AUTO else "SGD"
        name = str(own.get("optimizer", usual)).lower()
        if name not in _OPTIMIZERS:
            own.finding(UNFOLLOWED, "optimizer", "Ultralytics itself has no such optimizer. It is drawn as its others.")
        return name

    def has_many_updates(self) -> bool:
        return -(-self.images // max(self.batch, self.own.count("nbs", DEFAULTS["nbs"]))) * self.epochs > _MANY_UPDATES

    def peak(self) -> float:
        if self.optimizer() != "auto":
            if not self.number("lr0"):
                raise InputError(self.own.place("lr0"), "With 0 here nothing is trained.", "Raise it.")
            return self.number("lr0")
        return 0.01 if self.has_many_updates() else max(round(0.002 * 5 / (4 + self.classes()), 6), 1e-6)

    def chosen(self) -> str:
        """The optimizer that `auto` takes."""
        if not self.has_many_updates():
            return "AdamW"
        return "MuSGD" if self.version >= releases.MUSGD else "SGD"

    def plan(self) -> Plan:
        version = self.version
        batches = self.batches()
        epochs = self.number("warmup_epochs")
        if version >= releases.SHORT_WARMUP:
            warm = round(min(epochs, self.epochs - 1) * batches)
        else:
            warm = max(round(epochs * batches), 100) if epochs or version < releases.NO_WARMUP else 0
        stops_short = releases.SHORT_WARMUP <= version < releases.WHOLE_WARMUP and warm % batches != 0
        return Plan(
            self.epochs,
            batches,
            self.number("lrf"),
            self.own.is_on("cos_lr"),
            warm,
            stops_short,
            version < releases.ON_TIME,
        )


def draw(own: Settings) -> tuple[Schedule, Run]:
    _refuse_what_is_elsewhere(own)
    arguments = Arguments(own)
    peak = arguments.peak()
    plan = arguments.plan()
    is_auto = arguments.optimizer() == "auto"
    bias = 0 if is_auto or not plan.warm else arguments.number("warmup_bias_lr")
    with refusing(lambda keys: own.place("epochs")):
        schedule = Schedule(base=peak, length=plan.epochs * plan.batches, stack=plan.stack())
        if bias:
            own.others[BIAS] = schedule.replace(stack=plan.stack_from(bias / peak))
    rules.check(own, plan, peak, bias, arguments.optimizer(), arguments.chosen() if is_auto else None)
    _note_the_rest(arguments, is_auto)
    figures = {"dataset_size": arguments.images, "batch_size": arguments.batch, "updates_per_epoch": plan.batches}
    return schedule, build(Run, figures, lambda keys: own.place("batch"))


def is_saved(own: Settings) -> bool:
    """Whether these are the settings that a run has saved."""
    return not own.is_shell and "overlap_mask" in own.stated.values and "save_period" in own.stated.values


def _refuse_what_is_elsewhere(own: Settings) -> None:
    if own.peek("resume") not in (None, False, "") and not is_saved(own):
        what = "A resumed run takes its schedule from the checkpoint, and ignores these settings."
        raise InputError(own.place("resume"), what, "Open the args.yaml in that run's folder.")
    stated = own.stated
    if isinstance(stated, InFlags):
        command.refuse_mistakes(stated, DEFAULTS)
        names = list(stated.flags)
        if "cfg" in names and (
            lost := [name for name in names[: names.index("cfg")] if DEFAULTS.get(name) is not None]
        ):
            own.finding(UNFOLLOWED, lost[0], "Ultralytics drops the settings that stand before cfg. Put cfg first.")


def _note_the_rest(arguments: Arguments, is_auto: bool) -> None:
    own = arguments.own
    own.asked.update(DEFAULTS)
    group = round(arguments.number("nbs") / arguments.batch)
    if group > 1:
        message = f"The curve counts batches, as the schedule does. After the warm-up, one in {group} makes an update."
        own.note("counts-batches", message)
    if "musgd" in (arguments.optimizer(), is_auto and arguments.chosen().lower()):
        own.note("other-groups", "With MuSGD, a part of the head gets three times this rate.")
    if own.peek("resume") not in (None, False, ""):
        own.note("starts-later", "The whole schedule is drawn, and the run enters it at its checkpoint's epoch.")
    patience = own.peek("patience")
    if isinstance(patience, int) and 0 < patience < arguments.epochs:
        own.note("early-stop", f"The run stops after {patience:,} epochs without a new best. All its epochs are drawn.")
