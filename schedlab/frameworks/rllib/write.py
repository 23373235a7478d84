"""A design as RLlib YAML: a new mapping with `run` and `config`, or a change to the user's file."""

from schedlab.core.errors import ExportRefused
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.report import title_and_notes
from schedlab.frameworks.rllib.python.configs import base_config, is_lent_by_script
from schedlab.frameworks.rllib.settings import ALGORITHMS
from schedlab.frameworks.rllib.writer import Writer
from schedlab.frameworks.write_back.result import write_data
from schedlab.sources.yaml.emitter import dump_config

_LOAD = "import sys, yaml; from ray import tune; e = {}; tune.run(e['run'], config={}, stop=e.get('stop'))"


def write(design: Design, options: ExportOptions) -> Export:
    writer = Writer(design, options, base_config(design, options), alone=is_lent_by_script(design, options))
    writer.write()
    report = writer.report
    before = writer.before
    report.leave_out_lessons("YAML cannot hold a callback", "rllib-python")
    if not report.fidelity:
        what = f"None of the design's schedules is a setting of {writer.settings.algorithm}."
        raise ExportRefused(in_design("schedules"), what, "Call the main one learning_rate.")
    data = writer.experiment.source.data
    if before is None:
        return report.new_file(dump_config(data, *title_and_notes(design)), "rllib.yaml", _command(writer))
    return write_data(report, before, data, "rllib.yaml", _command(writer))


def _command(writer: Writer) -> str:
    """RLlib has no command of its own any more."""
    root = writer.experiment.root
    load = "yaml.safe_load(open(sys.argv[1], 'rb'))"
    if root is None:
        algorithm = writer.settings.algorithm if writer.settings.algorithm in ALGORITHMS else "PPO"
        module = "json" if writer.experiment.source.is_json else "yaml"
        load = "json.load(open(sys.argv[1], 'rb'))" if module == "json" else load
        return f"python -c \"import sys, {module}; from ray import tune; tune.run('{algorithm}', config={load})\" FILE"
    if root:
        load = f"list({load}.values())[{list(writer.experiment.source.data).index(root[0])}]"
    config = "e['config']" if writer.experiment.get("env") is None else "dict(e['config'], env=e['env'])"
    return f'python -c "{_LOAD.format(load, config)}" FILE'
