"""The findings of `check` as text, as JSON, or as annotations for GitHub Actions."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import typer

from schedlab.cli.messages import listed, tell
from schedlab.cli.spelling import as_flags
from schedlab.core.terminal import printable

if TYPE_CHECKING:
    from schedlab.checks.repository import CheckResult
    from schedlab.core.diagnostics import Diagnostic

OutputFormat = Literal["text", "json", "github"]
_JSON_KEYS = ("code", "severity", "message", "place", "file", "line")
_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_PARTICULARS = re.compile(r"'[^']*'|\d+|(?<=does not state ).*")
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def print_result(result: "CheckResult", output: OutputFormat) -> None:
    if output == "json":
        rows = [_row(finding) for finding in result.findings]
        typer.echo(json.dumps(rows, indent=2))
        tell(map(_line, _not_followed(result)))
    elif output == "github":
        for finding in result.findings:
            typer.echo(_annotation(finding, _LEVELS[finding.severity]))
        for finding in result.not_followed:
            typer.echo(_annotation(finding, "error" if result.strict else "notice"))
    elif lines := [_line(finding) for finding in (*_findings(result), *_not_followed(result))]:
        typer.echo("\n".join(lines))
        for patch in filter(None, (finding.details.get("patch") for finding in result.findings)):
            typer.echo("\n".join(map(printable, str(patch).splitlines())))
    elif not result.refusals:
        typer.echo("No findings." if result.checked else "Nothing was checked.")


def _findings(result: "CheckResult") -> list["Diagnostic"]:
    """By file, as they came. Many infos of one kind share a line, at the end."""
    lines = dict.fromkeys(listed(result.findings))
    own = dict.fromkeys(finding for finding in result.findings if finding in lines)
    return [*own, *(line for line in lines if line not in own)]


def _not_followed(result: "CheckResult") -> list["Diagnostic"]:
    """Files that were not followed for the same reason are of one kind."""
    kinds: dict[str, list[Diagnostic]] = {}
    for each in result.not_followed:
        kinds.setdefault(_PARTICULARS.sub("", each.message.partition(". ")[0]), []).append(each)
    return [line for alike in kinds.values() for line in listed(alike)]


def _row(finding: "Diagnostic") -> dict[str, object]:
    row = {key: getattr(finding, key) for key in _JSON_KEYS} | {"message": finding.advice(as_flags)}
    row |= finding.details
    return row | {"cell": finding.location.cell} if finding.location.cell else row


def _line(finding: "Diagnostic") -> str:
    return printable(f"{finding.location}: {finding.severity} [{finding.code}] {finding.advice(as_flags)}")


def _annotation(finding: "Diagnostic", level: str) -> str:
    """GitHub knows a file by its path from the repository's root."""
    from schedlab.checks.repository.positions import line_in_file

    path, root = Path(os.path.abspath(finding.file or "")), os.environ.get("GITHUB_WORKSPACE") or os.getcwd()
    file = path.relative_to(root) if path.is_relative_to(root) else Path(finding.file or "")
    properties = {"file": file.as_posix(), "line": str(line_in_file(finding)), "title": f"schedlab: {finding.code}"}
    listed = ",".join(f"{name}={value.translate(_IN_PROPERTY)}" for name, value in properties.items())
    message = ": ".join(filter(None, [finding.location.subject, finding.advice(as_flags)]))
    return f"::{level} {printable(listed)}::{printable(message.translate(_IN_MESSAGE))}"
