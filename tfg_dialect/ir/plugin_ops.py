"""The signatures of custom ops that plugins declare. They hold for every module of the process."""

from __future__ import annotations

from google.protobuf import text_format

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.signatures import Signature, tensorflow_op_def
from tfg_dialect.proto.schemas import OpDef, Proto, adopt

__all__ = ["PLUGIN_OPS", "register_op"]

PLUGIN_OPS: dict[str, tuple[Proto, Signature]] = {}


def register_op(op_def: str | Proto) -> None:
    """Declares a custom op by `op_def`, an OpDef or its text. A module that uses it carries the signature."""
    try:
        message = text_format.Parse(op_def, OpDef()) if isinstance(op_def, str) else adopt(op_def)
    except text_format.ParseError as error:
        raise TfgError(f"this is not an OpDef: {error}") from None
    if not message.name:
        raise TfgError("an OpDef needs a name")
    if tensorflow_op_def(message.name) is not None:
        raise TfgError(f"'{message.name}' is one of TensorFlow's ops, which keep their signatures")
    signature = Signature.from_op_def(message)
    if missing := [name for name in signature.layout_attrs if name not in signature.attrs]:
        raise TfgError(f"op '{message.name}' uses the attribute '{missing[0]}', but does not declare it")
    PLUGIN_OPS[message.name] = message, signature
