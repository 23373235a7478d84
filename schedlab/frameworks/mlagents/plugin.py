"""The config that follows any curve, with the small trainer plugin that it needs."""

from dataclasses import replace
from importlib.resources import files

from schedlab.core.diagnostics import info
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.mlagents import write as native

_PYPROJECT = """\
[build-system]
requires = ["setuptools>=61"]
build-backend = "setuptools.build_meta"

[project]
name = "mlagents-curves"
version = "1.0.0"
description = "ML-Agents trainers whose learning rate, beta and epsilon follow a list of points"
requires-python = ">=3.10"

[project.entry-points."mlagents.trainer_type"]
curves = "mlagents_curves:trainers"

[tool.setuptools]
py-modules = ["mlagents_curves"]
"""


def write(design: Design, options: ExportOptions) -> Export:
    export = native.write(design, options, plugin=True)
    module = files(__package__).joinpath("mlagents_curves.py.txt").read_text("utf-8")
    usage = info("usage", "Install the plugin once, in the environment that has ML-Agents. It serves every curve.")
    return replace(
        export.noting(usage),
        package={"pyproject.toml": _PYPROJECT, "mlagents_curves.py": module},
        package_name="mlagents_curves",
        command=f"pip install PACKAGE\n{export.command}",
    )
