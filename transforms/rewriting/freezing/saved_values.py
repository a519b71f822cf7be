"""Finds each variable's value in a checkpoint, by reading the model's own restore op."""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.ir.attribute_kinds import attr_of_kind, declared_shape
from tfg_dialect.ir.attributes import string_attr, text_of
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import forward_predecessors, post_order, topological_order
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import AssignsVariable, Constant, Copy, Restores, Variable
from tfg_dialect.ir.types import fits
from tfg_dialect.model.checkpoint import Checkpoint
from tfg_dialect.model.files import checkpoint_files
from tfg_dialect.model.parts import Model
from tfg_dialect.semantics.analysis.calls import resolve_call
from tfg_dialect.semantics.analysis.handle_flows import variable_identity

__all__ = ["SavedValues"]

_MAX_CALLS = 100_000


class _Saved(NamedTuple):
    key: str
    shape_and_slice: str = ""
    reshaped: tuple[int, ...] | None = None


_Known = NodeOp | _Saved | TensorAttr
"""A variable's handle, a tensor of the checkpoint, or a constant."""


class SavedValues:
    def __init__(self, model: Model | None, body: Body) -> None:
        self._model = model
        self._saved: dict[Hashable, _Saved | None] = {}
        """None if restoring computes the variable's value."""
        restore = model and body.find(TensorId.parse(model.meta_graph.saver_def.restore_op_name).node)
        self.restoring: list[Operation] = post_order([restore], forward_predecessors) if restore else []
        """The nodes of the graph that restoring runs."""
        pending: list[tuple[list[Operation], dict[SSAValue, _Known]]] = [(self.restoring, {})]
        for ops, known in pending:
            for node in ops:
                if (
                    isinstance(node, NodeOp)
                    and (entered := self._step(node, known))
                    and len(pending) < _MAX_CALLS
                ):
                    pending.append((topological_order(entered[0].block), entered[1]))

    def _step(
        self, node: NodeOp, known: dict[SSAValue, _Known]
    ) -> tuple[FuncOp, dict[SSAValue, _Known]] | None:
        """Notes what the node gives or assigns. For a call, returns the function and its known arguments."""
        inputs = [known.get(value) for value in node.inputs]
        outputs: list[_Known | None] = []
        if node.has_trait(Variable):
            outputs = [node]
        elif node.has_trait(Constant) and isinstance(tensor := node.attributes.get("value"), TensorAttr):
            outputs = [tensor]
        elif node.has_trait(Copy):
            outputs = inputs
        elif node.op_type == "Reshape" and len(inputs) == 2:
            if isinstance(inputs[0], _Saved) and isinstance(sizes := inputs[1], TensorAttr):
                outputs = [inputs[0]._replace(reshaped=tuple(sizes.numpy().ravel().tolist()))]
        elif node.has_trait(Restores):
            columns = [
                t.numpy().ravel()
                for t in inputs[1:]
                if isinstance(t, TensorAttr) and t.dtype == DType.STRING and t.size == len(node.outputs)
            ]
            if columns and len(columns) == len(inputs) - 1:
                texts = ([text_of(string_attr(s)) for s in row] for row in zip(*columns, strict=True))
                outputs = [_Saved(key, "".join(optional_slice)) for key, *optional_slice in texts]
        elif node.has_trait(AssignsVariable) and len(inputs) == 2:
            if isinstance(inputs[0], NodeOp):
                saved = inputs[1] if isinstance(inputs[1], _Saved) else None
                self._saved[variable_identity(inputs[0])] = saved
        elif (call := resolve_call(node)) is not None and not call.function.is_generic:
            arguments = zip(call.function.argument_values, inputs, strict=False)
            return call.function, {argument: given for argument, given in arguments if given is not None}
        known.update(
            (value, found) for value, found in zip(node.outputs, outputs, strict=False) if found is not None
        )
        return None

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        if self._model is None or self._model.checkpoint is None:
            raise TfgError("the graph has variables, but no checkpoint; give one with --checkpoint PREFIX")
        checkpoint_files(self._model)  # Refuses links that lead outside the folder.
        return Checkpoint(self._model.checkpoint)

    def is_restored(self, variable: NodeOp) -> bool:
        return variable_identity(variable) in self._saved

    def _locate(self, variable: NodeOp) -> _Saved:
        if self.is_restored(variable):
            if (saved := self._saved[variable_identity(variable)]) is None:
                raise TfgError(
                    f"variable '{variable.node_name}' cannot be frozen: "
                    "the saver computes its value, rather than reading it from the checkpoint"
                )
            return saved
        for key in (variable.node_name, attr_of_kind(variable, "shared_name", "string")):
            if key in self._checkpoint:
                return _Saved(key)
        hint = did_you_mean(variable.node_name, self._checkpoint)
        raise TfgError(
            f"no saver restores variable '{variable.node_name}', and the checkpoint lacks that name{hint}"
        )

    def byte_size(self, variable: NodeOp) -> int:
        """Of a variable or of one of its partitions, without reading it."""
        saved, shape = self._locate(variable), declared_shape(variable)
        info = self._checkpoint.info(saved.key)
        if saved.shape_and_slice and shape is not None and None not in shape:
            return info.byte_size * math.prod(shape) // max(math.prod(info.shape), 1)
        return info.byte_size

    def read(self, variable: NodeOp) -> TensorAttr:
        saved, dtype, shape = (
            self._locate(variable),
            attr_of_kind(variable, "dtype", "type"),
            declared_shape(variable),
        )
        stored_type = self._checkpoint.info(saved.key).dtype
        values = self._checkpoint.read(saved.key, saved.shape_and_slice)
        if saved.reshaped is not None:
            try:
                values = values.reshape(saved.reshaped)
            except (ValueError, TypeError):
                raise TfgError(
                    f"variable '{variable.node_name}': the saver cannot reshape the checkpoint's "
                    f"'{saved.key}' from {list(values.shape)} to {list(saved.reshaped)}"
                ) from None
        # Old graphs write an unknown shape as that of a scalar.
        if stored_type != dtype or not fits(values.shape, shape or None):
            raise TfgError(
                f"variable '{variable.node_name}' is {dtype} of shape {list(shape or ())}, "
                f"but the checkpoint's '{saved.key}' is {stored_type} of shape {list(values.shape)}"
            )
        return TensorAttr.of(values, dtype)
