"""The tables of rules, from the registry: python -m schedlab.checks.reference docs/rules.md"""

import sys
from collections.abc import Iterable

from schedlab.checks import registry
from schedlab.core.diagnostics import Rule
from schedlab.core.files import write_atomic

_HEAD = """# Rule reference

Look up the code in a finding's brackets, such as `cosine-rebound` here:

```
schedlab check examples/scripts/train.py
```

[Checks](checks.md) says how to run and silence the rules. A finding can have another severity than its rule's usual \
one, which is listed here."""


def _table(title: str, rules: Iterable[Rule], frameworks: dict[Rule, list[str]] | None = None) -> str:
    rows = [["Code", "Severity", "Fires when"], ["---"] * 3]
    for rule in rules:
        where = f" ({', '.join(frameworks[rule])})" if frameworks else ""
        rows.append([f"`{rule.code}`", rule.severity, rule.summary + where])
    return "\n".join([f"## {title}", "", *(f"| {' | '.join(row)} |" for row in rows)])


def reference() -> str:
    tables = [
        _table("Schedules", (check.rule for check in registry.schedule_checks())),
        _table("Lessons", (check.rule for check in registry.lesson_checks())),
        _table("Resumes", (check.rule for check in registry.resume_checks())),
        _table("Logs", registry.log_rules()),
        _table("Config files", registry.file_rules(), registry.file_rules()),
    ]
    return "\n\n".join([_HEAD, *tables]) + "\n"


if __name__ == "__main__":
    write_atomic(sys.argv[1], reference())
