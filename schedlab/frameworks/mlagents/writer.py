"""An export to ML-Agents while it is being written."""

from schedlab.curriculum.model import Lesson
from schedlab.design.model import Design
from schedlab.frameworks.export import ExportOptions
from schedlab.frameworks.mlagents import legacy, schema
from schedlab.frameworks.mlagents.config import Config
from schedlab.frameworks.report import Report
from schedlab.frameworks.source import Source


class Writer:
    def __init__(self, design: Design, options: ExportOptions, plugin: bool) -> None:
        self.design = design
        self.options = options
        self.plugin = plugin
        self.report = Report(design, options)
        self.before = options.base(design, *schema.FORMATS)
        self.own = self.before is None or (design.origin is not None and design.origin.text == self.before.text)
        """Whether the file holds nothing that the design has not seen."""
        self.scheduled: dict[str, tuple[Lesson, ...]] = {}
        """The lessons that stand for schedules of environment parameters."""
        if self.before is None:
            self.config = Config(Source("config.yaml", "behaviors: {}"))
        elif not legacy.is_legacy(self.before):
            self.config = Config(self.before)
        elif options.into and not options.flag("convert") and not plugin:
            self.config = Config(self.before, legacy=True)
        else:
            converted, left_out = legacy.convert(self.before)
            self.config = Config(converted)
            self.report.note(
                "converted",
                "The legacy file is converted to the current format. Before release 0.14, max_steps counted one step "
                "for all agents together: if the file is that old, multiply it by their number.",
            )
            for part in left_out:
                self.report.leave_out(part)
