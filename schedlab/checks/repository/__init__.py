"""Checks files and whole folders: which files hold a schedule, and each finding with its file and line."""

from schedlab.checks.repository.paths import check_logs, check_paths
from schedlab.checks.repository.results import CheckResult

__all__ = ["CheckResult", "check_logs", "check_paths"]
