"""The names that a trainer knows, and which of them cannot change the rate."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from schedlab.sources.launch.options import as_name, unabbreviated
from schedlab.sources.shell.values import Word

_MAY_BEAR = re.compile(
    r"(^|_)(lrs?|learning|warm\w*|sched\w*|epochs?|steps?|iters?|iterations|batch\w*|bsz?|accum\w*|decay|anneal\w*|"
    r"cooldown|parallel\w*|cycles?|restarts?)(_|$)"
)
_OF_SOMETHING_ELSE = re.compile(
    r"(^|_)(evals?|evaluation|val|valid|validation|test|predict|saves?|log|logging|print|checkpointing|weight_decay|"
    r"ema|vllm|profiler?|preprocessing|inference|diffusion|dir|path)(_|$)"
)


@dataclass(frozen=True)
class Vocabulary:
    """A name that the curve did not ask for marks it, unless it is harmless or is about something else."""

    modelled: frozenset[str] = frozenset()
    """The curve asks for each of these wherever it can change the rate."""
    harmless: frozenset[str] = frozenset()
    """The trainer has these, and they cannot change the rate."""
    unmodelled: frozenset[str] = frozenset()
    """The trainer has these, and they can change the rate in a way that is not drawn."""
    switches: frozenset[str] = frozenset()
    """Those of them that need no value."""
    aliases: tuple[tuple[str, str], ...] = ()
    """Its short flags, each with the setting's name."""
    dash: str = "_"
    """What joins the words of its flags."""
    config_flags: tuple[str, ...] = ("config",)
    """Those that name a config, whose keys the flags override."""
    config_suffixes: tuple[str, ...] = (".yaml", ".yml", ".json")
    has_pairs: bool = False
    """Whether its command line has words such as `epochs=3`, and a new setting is written so."""
    tidied: Callable[[Sequence[Word]], list[Word]] | None = None
    """What its parser makes of a command's words, before it takes them as settings."""
    is_whole: bool = False
    """Whether a name that is not listed is sure to be about something else."""

    def name_of(self, flag: str) -> str:
        """The setting that a flag gives, which may be an abbreviation."""
        name = dict(self.aliases).get(as_name(flag), as_name(flag))
        if not flag.startswith("--") or not any(each.startswith(name) for each in self.modelled):
            return name
        meant = unabbreviated(name, self.modelled | self.harmless | self.unmodelled)
        # A script has flags of its own, and `--model` or `--data` is far likelier to be one of those.
        return meant if _MAY_BEAR.search(meant) or _MAY_BEAR.search(name) else name

    def may_change_rate(self, name: str) -> bool:
        """Whether a setting that the curve did not ask for casts doubt on it."""
        if name in self.unmodelled:
            return True
        name = name.lower().replace(".", "_")
        if self.is_whole or name in self.modelled or name in self.harmless:
            return False
        return bool(_MAY_BEAR.search(name)) and not _OF_SOMETHING_ELSE.search(name)
