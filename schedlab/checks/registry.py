"""Every rule: those declared in this package, and those of each framework's files."""

from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from schedlab.checks import shape, stack, timing, values, versions
from schedlab.checks.rule import Check
from schedlab.checks.schedule import CheckedSchedule
from schedlab.core.diagnostics import Rule
from schedlab.frameworks.registry import frameworks

if TYPE_CHECKING:
    from schedlab.checks.parameter import CheckedParameter
    from schedlab.checks.resuming import CheckedResume


def _declared_in(*modules: ModuleType) -> list[Check[Any]]:
    return [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, Check) and value.finder.__module__ == module.__name__
    ]


@cache
def schedule_checks() -> list[Check[CheckedSchedule]]:
    return _declared_in(timing, shape, stack, values, versions)


@cache
def lesson_checks() -> list[Check["CheckedParameter"]]:
    from schedlab.checks import lessons  # It needs the forecast, which is slow to import.

    return _declared_in(lessons)


@cache
def resume_checks() -> list[Check["CheckedResume"]]:
    from schedlab.checks import resuming

    return _declared_in(resuming)


def log_rules() -> list[Rule]:
    from schedlab.checks.against_log import LOG_DIFFERS
    from schedlab.checks.log_alone import log_restarts

    return [LOG_DIFFERS, log_restarts.rule]


def codes() -> list[str]:
    checks: list[Check[Any]] = [*schedule_checks(), *lesson_checks(), *resume_checks()]
    rules = [*(check.rule for check in checks), *log_rules(), *file_rules()]
    return sorted({rule.code for rule in rules})


def file_rules() -> dict[Rule, list[str]]:
    """Each with the frameworks whose files it is found in."""
    rules: dict[Rule, list[str]] = {}
    for framework in frameworks():
        for rule in framework.rules:
            rules.setdefault(rule, []).append(framework.label)
    return rules
