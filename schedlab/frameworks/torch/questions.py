"""What a stub may ask the reader. Unlike a test on an unknown value, each question always has an answer."""

from dataclasses import replace

from schedlab.core.errors import quoted
from schedlab.pyreader.keywords import keyword_settings
from schedlab.pyreader.packages import Call, Natives, base_names
from schedlab.pyreader.values import (
    NONE,
    Dict,
    Instance,
    Known,
    Unknown,
    Value,
    alternatives,
    provenance_of,
    text_of,
    whole_of,
)


def _has_own(call: Call) -> Value:
    """Whether an object or its classes are seen to have the attribute."""
    owner = call.get(0)
    name = text_of(call.get(1)) or ""
    boxes = [owner, *(owner.cls.order if owner.cls else ())] if isinstance(owner, Instance) else []
    return Known(any(name in box.slots for box in boxes))


def _inherits(call: Call) -> Value:
    """Whether the name of an object's class, of one of its bases or of what made it ends so."""
    owner = call.get(0)
    names = [owner.made_by] if isinstance(owner, Unknown) else []
    if isinstance(owner, Instance) and owner.cls:
        names = [*(each.name for each in owner.cls.order), *base_names(owner.cls)]
    return Known(any(name.endswith(text_of(call.get(1)) or "") for name in names))


def _may_be(call: Call) -> Value:
    """Whether one of the objects that a value may be is seen to be of the class."""
    classes = (each.cls for each in alternatives(call.get(0)) if isinstance(each, Instance) and each.cls)
    return Known(any(call.get(1) in cls.order for cls in classes))


def _unmodelled(call: Call) -> Value:
    """`unmodelled(title, name=value, …)` marks the curve for each of these arguments that is neither None nor off."""
    for name, value in call.keywords.items():
        if not (isinstance(value, Known) and not value.value):
            call.reader.unfollowed(f"schedlab does not follow the argument {quoted(name)} of {text_of(call.get(0))}.")
    return NONE


def _setting(call: Call) -> Value:
    """`setting(name, default)`, or with a third argument a placeholder."""
    return call.reader.setting(text_of(call.get(0)) or "", call.get(1), "placeholder" if call.args[2:] else "default")


def _keywords(call: Call) -> Value:
    """Those of the user's call that have these defaults, each as a setting."""
    reader = call.reader
    given = call.get(0)
    defaults = call.get(1)
    assert isinstance(given, Dict) and isinstance(defaults, Dict)
    entering = replace(reader.call_into_stub() or call, keywords={}, further=None)
    reader.unpack_keywords(entering, given)
    return reader.mapping(keyword_settings(entering, {str(name): value for name, value in defaults.slots.items()}))


NATIVES: Natives = {
    "reader.has_own": _has_own,
    "reader.is_count": lambda call: Known((whole_of(call.get(0)) or 0) > 0, provenance_of(call.get(0))),
    "reader.inherits": _inherits,
    "reader.is_mapping": lambda call: Known(isinstance(call.get(0), Dict)),
    "reader.is_text": lambda call: Known(bool(text_of(call.get(0)))),
    "reader.is_unknown": lambda call: Known(isinstance(call.get(0), Unknown)),
    "reader.keywords": _keywords,
    "reader.may_be": _may_be,
    "reader.unmodelled": _unmodelled,
    "reader.setting": _setting,
}
