"""The fields of TensorBoard's `Event` message that are read. protobuf skips all others."""

from functools import cache
from typing import Any

FIELDS = {
    "Event": {"wall_time": (1, "double"), "step": (2, "int64"), "summary": (5, "Summary")},
    "Summary": {"value": (1, "Value[]")},
    "Value": {"tag": (1, "string"), "simple_value": (2, "float"), "histo": (5, "Histogram"), "tensor": (8, "Tensor")},
    "Histogram": {
        "min": (1, "double"),
        "max": (2, "double"),
        "num": (3, "double"),
        "sum": (4, "double"),
        "sum_squares": (5, "double"),
        "bucket_limit": (6, "double[]"),
        "bucket": (7, "double[]"),
    },
    "Tensor": {
        "dtype": (1, "int32"),
        "tensor_shape": (2, "Shape"),
        "tensor_content": (4, "bytes"),
        "float_val": (5, "float[]"),
        "double_val": (6, "double[]"),
        "int_val": (7, "int32[]"),
        "string_val": (8, "bytes[]"),
        "int64_val": (10, "int64[]"),
    },
    "Shape": {"dim": (2, "Axis[]")},
    "Axis": {"size": (1, "int64")},
}
"""Each field of each message, with its number and its type."""
_ONE_OF = ("simple_value", "histo", "tensor")
"""A `Value` holds one of these."""


@cache
def event_class() -> Any:
    """protobuf is slow to load, so this is built on first use."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="event.proto", syntax="proto3")
    for name, fields in FIELDS.items():
        message = file.message_type.add(name=name)
        for field_name, (number, written) in fields.items():
            field = message.field.add(name=field_name, number=number)
            kind = written.removesuffix("[]")
            field.label = field.LABEL_OPTIONAL if kind == written else field.LABEL_REPEATED
            field.type = field.TYPE_MESSAGE if kind in FIELDS else getattr(field, f"TYPE_{kind.upper()}")
            if kind in FIELDS:
                field.type_name = f".{kind}"
            if field_name in _ONE_OF:
                field.oneof_index = 0
        if name == "Value":
            message.oneof_decl.add(name="value")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Event"))
