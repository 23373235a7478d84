"""Every input of a flat trainer is used, is unable to change the rate, or marks the curve."""

import re
from collections.abc import Iterable, Iterator

from schedlab.core.diagnostics import Rule, info
from schedlab.core.location import Location
from schedlab.frameworks.flat.files import UNSET, InFlags
from schedlab.frameworks.flat.settings import Settings
from schedlab.sources.shell.flags import flags_in
from schedlab.sources.shell.values import Assumed, Doubt, Word

UNFOLLOWED = Rule(
    "launch-unfollowed", "warning", "A setting or a shell command that is not followed may change the rate"
)
CUT_OFF = Rule("flags-cut-off", "error", "A comment or a missing `\\` ends a command, so the flags below it are lost")
SHELL_ASSUMED = "shell-assumed"
"""The code of the note that tells which branch of a launch script is meant."""
_OF_ONE_PART = re.compile(
    r"\w*(vision|visual|vit|tower|projector|aligner|merger|embedding|head|encoder|backbone|lorap\w*)_(lr|learning_rate)\w*"
)


def account_for_inputs(settings: Settings) -> None:
    """Add the assumptions and the findings that the inputs call for, once the trainer has drawn its curve."""
    stated = settings.stated
    for name, value in stated.values.items():
        is_off = value is None or value is False or value == 0 or ("parallel" in str(name) and value == 1)
        if name not in settings.asked and not is_off and settings.vocabulary.may_change_rate(str(name)):
            _unasked(settings, str(name))
    grounds = set(settings.grounds)
    if isinstance(stated, InFlags):
        grounds.update(_grounds_of_flags(settings, stated))
        _cut_off(settings, stated)
        for passed in stated.script.followed.passed_exits[:1]:
            message = f"{passed.message}. It is drawn as if it got what it asks for, and went on."
            settings.notes.append(info("exit-passed", message, at=Location(settings.source.name, passed.line)))
    for each in sorted(grounds, key=lambda each: (each.line, str(each))):
        if isinstance(each, Assumed):
            settings.assume(each)
        else:
            location = Location(settings.source.name, each.line)
            settings.findings.append(UNFOLLOWED.at(location, f"{each.message}. The real rate may be another."))
    if message := shell_assumptions(grounds):
        settings.note(SHELL_ASSUMED, message)


def shell_assumptions(grounds: Iterable[Assumed | Doubt]) -> str:
    """A sentence on what the script asks about and the user has not given. It is empty if there is nothing."""
    taken = {each.name: each.value or UNSET for each in grounds if isinstance(each, Assumed) and not each.is_given}
    listed = ", ".join(f"{name} = {value}" for name, value in sorted(taken.items()))
    return f"This is for a run of the script with {listed}." if taken else ""


def _unasked(settings: Settings, name: str) -> None:
    if _OF_ONE_PART.fullmatch(name):
        settings.note("other-groups", f"{name} gives a part of the model a rate of its own. That of the rest is drawn.")
    else:
        settings.finding(UNFOLLOWED, name, f"{name} may change the rate, and is not drawn.")


def _grounds_of_flags(settings: Settings, stated: InFlags) -> Iterator[Assumed | Doubt]:
    """What decided which flags there are, and the values of those that the curve asked for."""
    arguments = stated.launch.arguments
    yield from stated.ran.grounds
    for word in [*stated.launch.program, *([stated.config_word] if stated.config_word else [])]:
        yield from (each for each in word.grounds if isinstance(each, Doubt) or word is stated.config_word)
    if stated.config_word and stated.config is None:
        yield Doubt(
            f"The config {stated.config_word.text or 'that is named here'} cannot be read", stated.config_word.line
        )
    for word in arguments:
        if word.outline.startswith("-"):
            if word.gap and "=" not in word.outline:
                yield Doubt(f"{word.gap.cause} is a part of a flag's name", word.line)
        elif word.gap and word.gap.has_flags and word.gap.is_split:
            yield _may_be_flags(word)
    first_flag = next((index for index, word in enumerate(arguments) if word.outline.startswith("-")), len(arguments))
    for word in arguments[:first_flag]:
        yield from _in_place_of_flag(word)
    for flag in flags_in(arguments, settings.vocabulary.has_pairs):
        name = settings.vocabulary.name_of(flag.text)
        yield from flag.name.grounds
        if name in settings.asked and name not in settings.given:
            yield from (each for word in flag.values for each in word.grounds)
        for word in flag.values[0 if name in settings.vocabulary.switches else 1 :]:
            yield from _in_place_of_flag(word)


def _in_place_of_flag(word: Word) -> Iterator[Assumed | Doubt]:
    if word.is_absent:
        yield from word.grounds
    elif word.gap and not word.gap.is_path and len(word.outline) == 1:
        yield _may_be_flags(word)


def _may_be_flags(word: Word) -> Doubt:
    assert word.gap
    held = f"{word.gap.name}, which comes from {word.gap.cause}," if word.gap.name else word.gap.cause
    return Doubt(f"Only the running shell can tell which flags {held} adds", word.line)


def _cut_off(settings: Settings, stated: InFlags) -> None:
    for after in stated.script.followed.commands[stated.index + 1 :][:1]:
        flag = after.words[0].outline.partition("=")[0]
        if flag.startswith("--"):
            message = (
                f"The command has ended above {flag}, so the trainer gets no flag from here on. "
                "End each line with \\, and take out any comment or empty line between them."
            )
            settings.findings.append(CUT_OFF.at(Location(settings.source.name, after.line), message))
