from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.arg_spec import ArgSpec

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError, within
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Feedable
from tfg_dialect.ir.types import fits
from tfg_dialect.model.interface import set_interface
from tfg_dialect.model.keys import input_nodes
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.typed_values import read_value

__all__ = ["Bind"]


@dataclass(frozen=True)
class Bind(TfgPass):
    """Replaces placeholders with constants, as in `tfg-bind{is_training=false keep_prob=1}`.

    Each option has the form NAME=VALUE. NAME is a Placeholder, a PlaceholderWithDefault, or the key of an
    input in a signature. It is removed from the feeds. Run `tfg-optimize` afterwards to fold the branches
    that depend on it.

    VALUE is a number, `true`, `false`, a string, a list such as `[[1, 2]]`, or `@file.npy`. It must fit the
    placeholder's type and shape. If the shape is known, a single value fills the whole tensor.
    """

    name = "tfg-bind"
    forms = Form.PLAIN
    takes_options_as_text = True  # Only the placeholder tells whether `007` is a number.

    values: tuple[str, ...] = field(
        default=(),
        metadata={
            "help": 'The NAME=VALUE pairs as one list, which `xdsl-opt` needs: `values="a/b=1","k=2"`.'
        },
    )

    @classmethod
    def from_spec(cls, spec: ArgSpec) -> Self:
        values = [str(value) for value in spec.parameters.get("values", ())]
        for name, given in spec.parameters.items():
            if name != "values":
                words = [word if isinstance(word, str) else json.dumps(word) for word in given]
                text = words[0] if len(words) == 1 else json.dumps(words)
                values.append(f"{name}={text}" if words else name)
        if not values or not all("=" in value for value in values):
            raise ValueError("tfg-bind takes NAME=VALUE pairs, as in tfg-bind{is_training=false}")
        return cls(tuple(values))

    def run(self, module: ModuleOp) -> bool:
        body = Body(graph_of(module))
        interface, tensors = body.interface, dict[NodeOp, TensorAttr]()
        for name, _, text in (value.partition("=") for value in self.values):
            for node in map(body.node, input_nodes(module, name)):
                with within(node.describe()):
                    tensors[node] = _tensor_for(node, text)
        bound = {node.node_name for node in tensors}
        for node, tensor in tensors.items():
            body.replace(node, body.constant(tensor, before=node))
        entries = (
            replace(entry, feeds=tuple(feed for feed in entry.feeds if feed.tensor.node not in bound))
            for entry in interface.entries
        )
        set_interface(module, replace(interface, entries=tuple(entries)))
        return bool(tensors)


def _tensor_for(node: NodeOp, text: str) -> TensorAttr:
    dtype, shape = node.attr("dtype"), declared_shape(node)
    if not node.has_trait(Feedable) or not isinstance(dtype, DType):
        raise TfgError("only a placeholder can be bound")
    values = read_value(text, dtype)
    if shape is not None and None not in shape and values.ndim == 0:
        try:
            values = np.broadcast_to(values, shape)
        except ValueError:
            raise TfgError(f"no array can have its shape {list(shape)}") from None
    if shape is not None and not fits(values.shape, shape):
        raise TfgError(f"it has the shape {list(shape)}, but the value has {list(values.shape)}")
    return TensorAttr.of(values, dtype)
