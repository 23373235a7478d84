"""Tells which of a run's settings are credentials, so that nothing which gets shared has them."""

import re
from collections.abc import Iterator, Sequence

WITHHELD = "withheld"

_SECRET_NAME = re.compile(r"(token|key|secret|passw(or)?d|auth|credentials?)\W*$", re.IGNORECASE)
_OF_THE_SCHEDULE = re.compile(r"sched|optim|metric|monitor|decay|warmup", re.IGNORECASE)
"""A name such as `scheduler_key` chooses the curve."""
_NO_SECRET = re.compile(r"(-?[\d._]+(e[-+]?\d+|[kmb])?|true|false|none|''|)", re.IGNORECASE)
_RANDOM_RUN = re.compile(r"[A-Za-z0-9]{32,}")
_ONE_WORD = re.compile(r"['\"]?[\w-]+['\"]?")
_IN_ADDRESS = re.compile(r"(?<=://)[^/@\s]+(?=@)|(?<=token=)[^&\s'\"]+|(?<=key=)[^&\s'\"]+", re.IGNORECASE)


def withheld(name: str, value: str) -> str:
    """The value as others may see it.

    >>> withheld("os.environ['API_KEY']", "abc"), withheld("total_token", "50000"), withheld("scheduler_key", "cos")
    ('withheld', '50000', 'cos')
    >>> withheld("db", "postgres://me:abc@host/runs")
    'postgres://withheld@host/runs'
    """
    if _NO_SECRET.fullmatch(value):
        return value
    has_secret_name = _SECRET_NAME.search(name) and not _OF_THE_SCHEDULE.search(name)
    if has_secret_name or (_ONE_WORD.fullmatch(value) and _RANDOM_RUN.search(value)):
        return WITHHELD
    return _IN_ADDRESS.sub(WITHHELD, value) if "://" in value else value


def withheld_words(words: Sequence[str]) -> Iterator[str]:
    """A command line as others may see it.

    >>> list(withheld_words(["API_KEY=abc", "python", "train.py", "--hub_token", "abc", "--use_auth", "--lr=0.1"]))
    ['API_KEY=withheld', 'python', 'train.py', '--hub_token', 'withheld', '--use_auth', '--lr=0.1']
    """
    flag = ""
    for word in words:
        name, equals, value = word.partition("=")
        if not word.startswith("-") and (shown := withheld(flag, word)) != word:
            yield shown
        else:
            yield name + equals + withheld(name, value)
        flag = word if word.startswith("-") and not equals else ""
