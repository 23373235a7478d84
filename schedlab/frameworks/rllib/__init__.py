"""RLlib: YAML, params.json and scripts, of both API stacks."""

from schedlab.design.model import Design
from schedlab.frameworks.adapter import Format, Framework, Target, TargetOption
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.gymnasium.delivery import DELIVERY
from schedlab.frameworks.lint import BAD_VALUE, NUMBER_IS_STRING, REPEATED_KEY, UNKNOWN_KEY
from schedlab.frameworks.rllib import read, write, write_module
from schedlab.frameworks.rllib.python import configs
from schedlab.frameworks.rllib.python import read as read_python
from schedlab.frameworks.rllib.python import rules as python_rules
from schedlab.frameworks.rllib.python import write as write_python
from schedlab.frameworks.rllib.python.stubs import RLlib
from schedlab.frameworks.rllib.rules import findings
from schedlab.frameworks.rllib.rules.config import check
from schedlab.frameworks.rllib.settings import ALGORITHMS


def _is_new(design: Design, options: ExportOptions) -> bool:
    return options.base(design, "rllib", configs.FORMAT) is None


def _write_python(design: Design, options: ExportOptions) -> Export:
    return (
        write_module.write(design, options)
        if options.into is None
        else write_python.write(design, options, options.into)
    )


_OPTIONS = (
    TargetOption(
        "algorithm",
        "Algorithm",
        "The algorithm of a new file.",
        choices=ALGORITHMS,
        placeholder="Automatic",
        applies=_is_new,
    ),
    TargetOption("env", "Environment", "The environment to train on.", placeholder="A Gymnasium id", applies=_is_new),
    TargetOption(
        "env_config",
        "Environment's settings",
        "The env_config, as YAML or JSON: {is_slippery: false}.",
        placeholder="{size: 5}",
        applies=_is_new,
    ),
    TargetOption(
        "old_stack", "For the old API stack", "Write a new file for the old API stack.", "flag", applies=_is_new
    ),
)

FRAMEWORK = Framework(
    "RLlib",
    formats=(
        Format(
            name="rllib",
            label="an RLlib config",
            syntax="yaml",
            detect=read.detect,
            read=read.read,
            home_target=lambda design: (
                "rllib-python" if design.curriculum and design.curriculum.parameters else "rllib"
            ),
            lint=check,
            roles={"epsilon": "exploration"},
        ),
        Format(
            name=configs.FORMAT,
            label="an RLlib script",
            syntax="python",
            detect=read_python.detect,
            read=read_python.read,
            library=RLlib(),
            home_target=lambda design: "rllib-python",
            lint=python_rules.check,
            roles={"epsilon": "exploration"},
        ),
    ),
    targets=(
        Target("rllib", "RLlib YAML", write.write, ("rllib",), ("tolerance", "variant"), _OPTIONS, has_batch=True),
        Target(
            "rllib-python",
            "RLlib Python",
            _write_python,
            (configs.FORMAT,),
            ("tolerance", "variant", "grid", "resume"),
            (*_OPTIONS, DELIVERY),
            has_batch=True,
        ),
    ),
    rules=(UNKNOWN_KEY, REPEATED_KEY, NUMBER_IS_STRING, BAD_VALUE, *findings.RULES),
)
