"""Messages inside string attributes, for the parts of a model that the IR does not spell out.

They are plain base64 strings because TensorFlow's own parser must be able to skip over them.
"""

from __future__ import annotations

import base64
from typing import Any

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attributes import text_of
from tfg_dialect.proto.schemas import Proto, encode

__all__ = ["ELIDED", "embed", "extract", "without"]

ELIDED = StringAttr("__elided__")


def embed(message: Proto) -> StringAttr:
    return StringAttr(base64.b64encode(encode(message)).decode())


def extract(attribute: Attribute | None, message_class: Any) -> Proto:
    """The message that `embed` wrote; an empty one for None."""
    if attribute is None:
        return message_class()
    kind = message_class.DESCRIPTOR.name
    if attribute == ELIDED:
        raise TfgError(f"a {kind} was elided from the text, so the module cannot be exported")
    try:
        return message_class.FromString(base64.b64decode(text_of(attribute), validate=True))
    except (ValueError, DecodeError):
        raise TfgError(f"the {kind} embedded in the text is damaged") from None


def without(message: Proto, *fields: str) -> Proto:
    """A copy of `message` that lacks the given fields. It keeps fields that the schemas do not know."""
    if not len(UnknownFieldSet(message)):  # The fields to leave out may hold all the weights.
        return type(message)(
            **{field.name: value for field, value in message.ListFields() if field.name not in fields}
        )
    rest = type(message)()
    rest.CopyFrom(message)
    for field in fields:
        rest.ClearField(field)
    return rest
