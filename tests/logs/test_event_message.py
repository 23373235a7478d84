from tensorboard.compat.proto.event_pb2 import Event

from schedlab.logs.event_message import FIELDS, event_class
from schedlab.logs.tfrecord import _TYPES


def assert_part_of(own, real):
    for field in own.fields:
        other = real.fields_by_name[field.name]
        kind = other.TYPE_INT32 if other.type == other.TYPE_ENUM else other.type
        assert (field.number, field.type) == (other.number, kind)
        assert isinstance(field.default_value, list) == isinstance(other.default_value, list)
        if field.message_type:
            assert_part_of(field.message_type, other.message_type)


def test_every_field_is_tensorboards_own():
    assert_part_of(event_class().DESCRIPTOR, Event.DESCRIPTOR)


def test_every_type_of_tensor_that_is_read_has_its_field():
    assert {name for _, name in _TYPES.values()} <= FIELDS["Tensor"].keys()
