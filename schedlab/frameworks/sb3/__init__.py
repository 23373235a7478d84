"""Stable-Baselines3 and sb3_contrib: scripts, and the hyperparameter files of their zoo."""

from schedlab.frameworks.adapter import Fallback, Format, Framework, Target, TargetOption
from schedlab.frameworks.gymnasium.delivery import DELIVERY
from schedlab.frameworks.lint import COMMON_RULES
from schedlab.frameworks.sb3 import rules, write, write_module
from schedlab.frameworks.sb3.run import SCRIPT_FORMAT, ZOO_FORMAT
from schedlab.frameworks.sb3.script import read as read_script
from schedlab.frameworks.sb3.script.stubs import StableBaselines
from schedlab.frameworks.sb3.settings import ALGORITHMS
from schedlab.frameworks.sb3.zoo import entries
from schedlab.frameworks.sb3.zoo import read as read_zoo
from schedlab.frameworks.sb3.zoo import rules as zoo_rules
from schedlab.frameworks.scripts.reading import UNFOLLOWED
from schedlab.frameworks.scripts.write import FLAGS

_ROLES = {"epsilon": "exploration"}
_OPTIONS = (
    TargetOption(
        "algorithm",
        "Algorithm",
        "The algorithm of a new script, or of a zoo file.",
        choices=tuple(ALGORITHMS),
        placeholder="Automatic",
        applies=lambda design, options: options.into is None or write.is_zoo_file(options.into),
    ),
    TargetOption(
        "env",
        "Environment",
        "The environment of a new script.",
        placeholder="A Gymnasium id",
        applies=lambda design, options: options.into is None,
    ),
)

FRAMEWORK = Framework(
    "Stable-Baselines3",
    formats=(
        Format(
            name=SCRIPT_FORMAT,
            label="a Stable-Baselines3 script",
            syntax="python",
            detect=read_script.detect,
            read=read_script.read,
            library=StableBaselines(),
            home_target=lambda design: "sb3",
            roles=_ROLES,
        ),
        Format(
            name=ZOO_FORMAT,
            label="a file of the Stable-Baselines3 zoo",
            syntax="yaml",
            detect=entries.detect,
            read=read_zoo.read,
            home_target=lambda design: "sb3",
            lint=zoo_rules.check,
            roles=_ROLES,
        ),
    ),
    targets=(
        Target(
            "sb3",
            "Stable-Baselines3",
            write.write,
            formats=(SCRIPT_FORMAT, ZOO_FORMAT),
            heeds=("tolerance", "variant", "resume"),
            options=(*_OPTIONS, DELIVERY, FLAGS),
            has_batch=True,
            fallback=Fallback("sb3-python", "Python functions follow the design exactly.", "Export exact functions"),
            excerpt=write.excerpt,
        ),
        Target(
            "sb3-python",
            "Stable-Baselines3 functions",
            write_module.write,
            heeds=("resume",),
            options=(*_OPTIONS, DELIVERY),
            has_batch=True,
            excerpt=write.excerpt,
        ),
    ),
    rules=(*COMMON_RULES, UNFOLLOWED, *rules.RULES),
)
