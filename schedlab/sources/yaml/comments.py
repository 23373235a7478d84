"""JSON with comments and trailing commas, which DeepSpeed allows in its config."""

import re

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING}?)|(?://|#)[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING}?)|,(?=\s*[\]}}])")
_OF_DEEPSPEED = re.compile(
    r'"(train_batch_size|train_micro_batch_size_per_gpu|zero_optimization|Warmup(Decay|Cosine)?LR)"'
)


def without_comments(text: str) -> str:
    """A DeepSpeed config with spaces in the place of its comments. Any other text stays as it is.

    >>> without_comments('{"train_batch_size": 8 /* a */, "b": "//c"}')
    '{"train_batch_size": 8        , "b": "//c"}'
    """
    if not _OF_DEEPSPEED.search(text):
        return text
    blanked = _COMMENT.sub(_blanked, text)
    return blanked if blanked.lstrip().startswith("{") else text


def without_last_commas(text: str) -> str:
    """A DeepSpeed config with a space for each comma before a closing bracket."""
    return _LAST_COMMA.sub(_blanked, text) if _OF_DEEPSPEED.search(text) else text


def _blanked(found: re.Match[str]) -> str:
    return found[1] or re.sub(r"[^\r\n]", " ", found[0])
