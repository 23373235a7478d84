"""OmegaConf's functions. The real ones read files and dot lists, and merge."""

from collections.abc import Callable
from functools import partial
from typing import Any

from schedlab.core.errors import InputError
from schedlab.core.keys import Keys
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.interpreter.objects import forget
from schedlab.pyreader.packages import Native, ignoring
from schedlab.pyreader.stubs.builtins import Natives
from schedlab.pyreader.stubs.command_lines.arguments import words_for
from schedlab.pyreader.stubs.configs.files import as_value, document_at
from schedlab.pyreader.stubs.configs.omega_interpolation import Interpolation, Missing, Node, select
from schedlab.pyreader.stubs.configs.omega_nodes import Config, ConfigList, as_container, as_node, as_object
from schedlab.pyreader.stubs.configs.omega_tokens import Tokens, omega_data, refusing_for, take_over
from schedlab.pyreader.terms import apply, based, or_else
from schedlab.pyreader.values import (
    ABSENT,
    FALSE,
    NONE,
    TRUE,
    Dict,
    Function,
    Known,
    Method,
    Op,
    Slot,
    Unknown,
    Value,
    text_of,
)
from schedlab.sources.settings import Setting
from schedlab.sources.yaml.parser import parse


def _load(call: Call) -> Value:
    machine = call.machine

    def loaded(source: Value) -> Value:
        document = document_at(machine, source)
        if isinstance(document, Unknown):
            return document
        with refusing_for(machine, "OmegaConf"):
            data = omega_data(machine, document)
        return as_node(machine, as_value(machine, document, data), None)

    return machine.each(call.get(0, "file_"), loaded)


def _create(call: Call) -> Value:
    machine = call.machine
    source = call.get(0, "obj", call.keywords.get("content", Dict(machine.context)))
    if (text := text_of(source)) is None:
        return machine.each(source, lambda each: as_node(machine, each, None))
    try:
        document = parse(text, "")
    except InputError as error:
        return machine.unknown(why=error.what)
    with refusing_for(machine, "OmegaConf"):
        return as_node(machine, machine.from_data(omega_data(machine, document)), None)


def _through_real(machine: Machine, config: Node, act: Callable[[Any, Tokens], object]) -> Value:
    """A changed copy of the config. `act` changes the real one that stands for it."""
    from omegaconf import OmegaConf

    tokens = Tokens(machine)
    with refusing_for(machine, "OmegaConf"):
        real = OmegaConf.create(tokens.of_value(config))
        act(real, tokens)
        data = OmegaConf.to_container(real, resolve=False)
    return as_node(machine, tokens.config(data, config.parent), config.parent)


def merged(machine: Machine, base: Value, other: Value) -> Value:
    if isinstance(base, Op):
        return machine.each(base, lambda each: merged(machine, each, other))
    if isinstance(other, Op):
        return machine.each(other, lambda each: merged(machine, base, each))
    own = base if isinstance(base, Node) else as_node(machine, base, None)
    more = as_node(machine, other, None)
    if isinstance(own, Node) and isinstance(more, Node):
        return _through_real(machine, own, lambda real, tokens: real.merge_with(tokens.of_value(more)))
    made = as_node(machine, own, None) if isinstance(own, Config) else Config(machine)
    assert isinstance(made, Config)
    forget(machine, made, more if isinstance(own, Node) else own)
    if isinstance(more, Config):
        # An unknown base may have more in each group of settings, so only the values outside groups are sure.
        sure = {key: value for key, value in more.slots.items() if not isinstance(value, Config)}
        made.slots |= {key: made.stored(key, value) for key, value in sure.items()}
    return made


def _merge(call: Call) -> Value:
    machine = call.machine
    result = call.get(0)
    for other in call.args[1:] or [Dict(machine.context)]:
        result = merged(machine, result, other)
    return result


def _change(machine: Machine, config: Value, changed: Value) -> Value:
    if isinstance(config, Config) and isinstance(changed, Config):
        take_over(machine, config, changed)
    elif isinstance(config, Config | ConfigList):
        forget(machine, config, changed)
    return NONE


def override_setting(machine: Machine, flag: str, value: Value, own: Keys, keys: Keys) -> Value:
    """A value of `a.b=1` on the command line. `own` are its keys inside what was given."""
    name = ".".join([flag.lstrip("+"), *map(str, own)])
    like = Setting(name, "", machine.place, "given", None if own else flag, spelling="joined")
    return machine.setting(name, value, "given", like)


def _with_dotlist(machine: Machine, config: Node, words: list[str]) -> Value:
    from omegaconf import OmegaConf

    def apply_all(real: Any, tokens: Tokens) -> None:
        for word in words:
            flag, _, text = word.partition("=")
            parse(text, "The command line")  # OmegaConf reads it as YAML, so it must be within the limits.
            data = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]), resolve=False)
            assert isinstance(data, dict)
            OmegaConf.update(real, flag, tokens.of_data(data["value"], partial(override_setting, machine, flag)))

    # `--lr 1` or `--lr=1` become keys that no script reads.
    machine.inputs.used |= {word for word in words if "=" in word and not word.startswith("-")}
    return _through_real(machine, config, apply_all)


def _from_dotlist(call: Call) -> Value:
    machine = call.machine
    return _with_dotlist(
        machine, Config(machine), words_for(machine, call.get(0, "dotlist", call.keywords.get("args_list", NONE)))
    )


def _update(call: Call) -> Value:
    from omegaconf import OmegaConf

    machine = call.machine
    config = call.get(0, "cfg")
    key = text_of(call.get(1, "key"))
    value = as_node(machine, call.get(2, "value"), None)
    merges = call.keywords.get("merge") != FALSE
    if not isinstance(config, Node) or key is None:
        return _change(machine, config, machine.unknown())
    changed = _through_real(
        machine, config, lambda real, tokens: OmegaConf.update(real, key, tokens.of_value(value), merge=merges)
    )
    return _change(machine, config, changed)


def _select(call: Call) -> Value:
    config = call.get(0, "cfg")
    path = text_of(call.get(1, "key"))
    default = call.keywords.get("default", NONE)
    if not isinstance(config, Node) or path is None:
        return call.machine.unknown()
    return based(or_else(select(config, path if path.startswith(".") else f".{path}"), default), config.caveats)


def _resolve(call: Call) -> Value:
    machine = call.machine
    config = call.get(0, "cfg")
    return _change(machine, config, as_node(machine, as_container(machine, config, True), None))


def _to_container(call: Call) -> Value:
    resolves = call.keywords.get("resolve", FALSE) == TRUE
    return call.machine.each(call.get(0, "cfg"), lambda each: as_container(call.machine, each, resolves))


def _holds(kind: type, call: Call) -> Value:
    config = call.get(0, "cfg")
    key = call.get(1, "key")
    if not isinstance(config, Node) or not isinstance(key, Known) or Slot.REST in config.slots:
        return call.machine.unknown()
    return Known(isinstance(config.slots.get(key.value), kind))


def _is_a(kind: type, call: Call) -> Value:
    return call.machine.each(
        call.get(0), lambda each: each if isinstance(each, Unknown) else Known(isinstance(each, kind))
    )


def _register(call: Call, takes_texts: bool = False) -> Value:
    machine = call.machine
    resolver = call.get(1, "resolver")
    if isinstance(resolver, Function) and call.keywords.get("use_cache") == TRUE:
        resolver = Native("resolver", partial(_first_result, resolver))

    def with_texts(inner: Call) -> Value:
        return machine.call(resolver, *(machine.call(machine.from_outside("str"), arg) for arg in inner.args))

    own = Native("resolver", with_texts) if takes_texts else resolver
    machine.remember(("resolver", text_of(call.get(0, "name"))), own, for_good=True)
    return NONE


def _first_result(resolver: Function, call: Call) -> Value:
    """OmegaConf's cache goes by the text of the interpolation, whatever its parts are by then."""
    machine = call.machine
    result = machine.call(resolver, *call.args)
    if machine.recall(("resolved", resolver)) not in (ABSENT, result):
        return machine.doubt(result, "This resolver may give an earlier result from its cache.")
    machine.remember(("resolved", resolver), result)
    return result


def method(call: Call, owner: Value, name: str) -> Value | None:
    """One of a config's own methods. None if the owner is no config."""
    machine = call.machine
    if not isinstance(owner, Config) or name not in owner.own_methods:
        return None
    if name == "copy":
        return as_node(machine, owner, owner.parent)
    if name == "items_ex":
        entries = owner if call.get(0, "resolve", TRUE) == TRUE else as_container(machine, owner, resolves=False)
        return machine.call(Method(entries, "items"))
    if name == "_set_flag":
        return owner
    if name == "_get_parent":
        return owner.parent if isinstance(owner.parent, Value) else NONE
    if name == "_set_parent":
        parent = call.get(0, "parent")
        owner.parent = parent if isinstance(parent, Node) else None
        return NONE
    if name == "merge_with_dotlist":
        return _change(machine, owner, _with_dotlist(machine, owner, words_for(machine, call.get(0, "dotlist"))))
    return _change(machine, owner, _merge(Call(machine, NONE, [owner, *call.args])))


_FUNCTIONS: Natives = {
    **dict.fromkeys(["create", "structured"], ignoring(_create, "flags")),
    **dict.fromkeys(["merge", "unsafe_merge"], _merge),
    **dict.fromkeys(["from_dotlist", "from_cli"], _from_dotlist),
    **dict.fromkeys(["set_struct", "set_readonly"], ignoring(lambda call: NONE, "conf value")),
    "load": _load,
    "update": ignoring(_update, "force_add"),
    "select": ignoring(_select, "throw_on_missing throw_on_resolution_failure"),
    "resolve": _resolve,
    "to_container": ignoring(_to_container, "throw_on_missing enum_to_str"),
    "to_object": lambda call: call.machine.each(call.get(0, "cfg"), partial(as_object, call.machine)),
    "is_missing": partial(_holds, Missing),
    "is_interpolation": partial(_holds, Interpolation),
    "is_config": partial(_is_a, Node),
    "is_dict": partial(_is_a, Config),
    "is_list": partial(_is_a, ConfigList),
    "register_new_resolver": ignoring(_register, "replace"),
    "register_resolver": partial(_register, takes_texts=True),
    "has_resolver": lambda call: Known(call.machine.recall(("resolver", text_of(call.get(0, "name")))) is not ABSENT),
}
CONSTANTS = {"omegaconf.MISSING": Known("???")}
NATIVES: Natives = {
    **{f"omegaconf.{module}OmegaConf.{name}": run for name, run in _FUNCTIONS.items() for module in ("", "omegaconf.")},
    **dict.fromkeys(["omegaconf.DictConfig", "omegaconf.ListConfig"], _create),
    **dict.fromkeys(["omegaconf.open_dict", "omegaconf.read_write", "omegaconf.SI"], lambda call: call.get(0)),
    "omegaconf.II": lambda call: apply("+", apply("+", Known("${"), call.get(0)), Known("}")),
}
