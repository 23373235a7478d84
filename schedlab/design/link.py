"""A share link: the design file itself, deflated, in the address. Nothing is stored anywhere else."""

import base64
import zlib

from schedlab.core import files, limits
from schedlab.core.errors import InputError
from schedlab.design.file import dumps, loads
from schedlab.design.model import Design

PARAMETER = "d"
_WHERE = "The link"
_ASK = "Ask for the design as a file."


def encode(design: Design) -> str | None:
    """Without the text of the file that it came from, which may hold secrets. None if it is too large for a link."""
    text = dumps(design.without_source()).encode()
    code = base64.urlsafe_b64encode(zlib.compress(text, 9)).decode().rstrip("=")
    return code if len(code) <= limits.LINK_CHARACTERS and len(text) <= limits.CONFIG_BYTES else None


def decode(code: str) -> Design:
    if len(code) > limits.LINK_CHARACTERS:
        raise InputError(_WHERE, f"It is longer than the limit of {limits.LINK_CHARACTERS:,} characters.", _ASK)
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.urlsafe_b64decode(code + "=="), limits.CONFIG_BYTES + 1)
    except (ValueError, zlib.error):
        data = b""
    files.check_size(len(data), _WHERE)
    if not inflater.eof:
        raise InputError(_WHERE, "It is damaged, or was cut short.", f"Copy it again whole. If that fails: {_ASK}")
    return loads(files.decode(data, _WHERE).text, _WHERE)
