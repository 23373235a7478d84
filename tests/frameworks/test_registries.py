"""What every reader and every target must do."""

import ast
import contextlib
import random

import pytest
import yaml

from schedlab.checks.harness import check_origin
from schedlab.core.errors import ExportRefused, InputError
from schedlab.design import file as design_file
from schedlab.design.model import Note
from schedlab.frameworks import open_design, read_design
from schedlab.frameworks.registry import targets
from tests.frameworks.designs import CONFIGS, design, export, export_back, read, schedule

SAMPLES = sorted(path for path in CONFIGS.iterdir() if path.is_file())
each_sample = pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
ODD = [
    "",
    "null",
    "[]",
    "{}",
    "x",
    "-1",
    "0",
    "1e400",
    ".nan",
    "true",
    "[[1]]",
    "{a: 1}",
    "[x, {}]",
    "2001-01-01",
    "1e30",
]


@each_sample
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_an_unchanged_import_goes_back_byte_for_byte(path, encoding, newline):
    data = f"# Größe: café\n{path.read_text()}".replace("\n", newline).encode(encoding)
    imported = read_design(data, "no-suffix")
    assert imported.replace(origin=None) == open_design(path).replace(origin=None)
    result = export_back(design_file.loads(design_file.dumps(imported, with_source=True)))
    assert result.content == data and all(fidelity.exact for fidelity in result.fidelity)


@each_sample
def test_a_mutated_file_gives_a_result_or_a_message(path):
    rng, lines = random.Random(path.name), path.read_text().splitlines()
    for _ in range(60):
        mutant, at = list(lines), rng.randrange(len(lines))
        head, sign, _ = lines[at].partition("=" if path.suffix == ".py" else ":")
        cut = rng.randrange(len(lines[at]) + 1)
        mutant[at] = rng.choice(
            [f"{head}{sign} {rng.choice(ODD)}", "", lines[at][:cut] + lines[at][cut + 1 :], rng.choice(lines)]
        )
        with contextlib.suppress(InputError):
            imported = read("\n".join(mutant))
            for finding in check_origin(imported):
                assert finding.fix is None or finding.fix.apply(imported).origin != imported.origin
            export_back(imported)
            export(
                design(schedule(length=50, clock="updates")),
                rng.choice(["mlagents-plugin", "rllib"]),
                imported.origin.text,
            )


NASTY = "coding: utf-7 \"\"\" ''' a: b # {x} \\\nraise SystemExit\r- !!python/name:os.system\u2028import evil\x00\x0c"


def strings(data):
    if isinstance(data, dict | list):
        return [
            text for part in ([*data, *data.values()] if isinstance(data, dict) else data) for text in strings(part)
        ]
    return [data]


@pytest.mark.parametrize("to", targets())
def test_names_and_notes_stay_text(to):
    def exported(text):
        lessons = [{"name": text, "value": 1, "completion_criteria": {}}, {"name": text, "value": 2}]
        own = {"learning_rate": schedule(behavior=text), f"x{text}": schedule("constant")}
        plain = design(
            **own,
            run={"episode_length": 10, "steps_per_update": 10, "epochs_per_update": 1},
            curriculum={"parameters": {text: lessons}},
        )
        wanted = plain.replace(title=text, notes=(Note(text=text),))
        return export(
            wanted, to, env=text, grid={text: wanted, "other": plain} if "grid" in targets()[to].heeds else {}
        )

    nasty, tame = exported(NASTY), exported("word")
    if nasty.file_name.endswith(".py"):
        kinds = [[type(node) for node in ast.walk(ast.parse(result.content))] for result in (nasty, tame)]
        assert kinds[0] == kinds[1]
    else:
        expected = [
            text.replace("word", NASTY) if isinstance(text, str) else text
            for text in strings(yaml.safe_load(tame.text))
        ]
        assert strings(yaml.safe_load(nasty.content)) == expected


@pytest.mark.parametrize(
    ("text", "message"), [("", "empty"), ("a,b\n1,2\n", "no file that schedlab knows"), ("a: [1", "not valid YAML")]
)
def test_a_file_that_is_no_config_says_so(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_target_does_not_go_into_another_s_file():
    with pytest.raises(ExportRefused, match=r"an RLlib config.*Export to rllib"):
        export(design(), "mlagents", (CONFIGS / "rllib.yaml").read_text())
