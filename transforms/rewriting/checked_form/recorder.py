"""Applies one op to traced tensors: it is computed now if it can be, and else written down."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue
from xdsl.traits import OpTrait

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.building import make_node
from tfg_dialect.errors import OpBug, TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import FillsLike, Irreplaceable
from tfg_dialect.ir.types import dtype_of, shape_of, tensor_type
from tfg_dialect.semantics.analysis.item_shapes import with_item_shapes
from tfg_dialect.semantics.errors import ShapeError
from tfg_dialect.semantics.ops.core.computing import has_kernel
from tfg_dialect.semantics.ops.core.faults import check_output_count, name_node
from tfg_dialect.semantics.ops.core.inference import has_shape_rule, infer
from tfg_dialect.semantics.ops.core.op_parts import PartKind
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo
from tfg_dialect.transforms.rewriting.checked_form.trace import Step, Tensor, Trace, constant_tensor
from tfg_dialect.transforms.rewriting.checked_form.values import filled
from tfg_dialect.transforms.rewriting.folding.evaluation import Declined, Evaluator, stored_bytes

__all__ = ["Recorder"]

_MAX_GROWTH = 2**16
"""A result that is so many bytes larger than its operands is left for the target to compute."""


class Recorder:
    """`g.Mul(x, 2)` is the output of a Mul, as with a `Builder`. Steps go into `trace`, named after `scope`."""

    def __init__(self, module: ModuleOp, unfolded: type[OpTrait] | None = None) -> None:
        self.trace, self.scope, self._module = Trace(), "", module
        self._unfolded = unfolded
        self._models: dict[Any, NodeOp] = {}

    def __getattr__(self, op_type: str) -> Callable[..., Tensor]:
        if not op_type[:1].isupper():
            raise AttributeError(op_type)
        return partial(self._first_output, op_type)

    def _first_output(self, op_type: str, /, *inputs: Tensor | float, **attrs: Any) -> Tensor:
        return self.outputs(op_type, *inputs, **attrs)[0]

    def outputs(
        self, op_type: str, /, *inputs: Tensor | float, name: str = "", **attrs: Any
    ) -> Sequence[Tensor]:
        dtype = next(value.dtype for value in inputs if isinstance(value, Tensor))
        tensors = [value if isinstance(value, Tensor) else self.constant(value, dtype) for value in inputs]
        key = op_type, *(tensor.dtype for tensor in tensors), *attrs.items()
        if key not in self._models:
            operands: Sequence[SSAValue] = Block(
                arg_types=[tensor_type(tensor.dtype) for tensor in tensors]
            ).args
            self._models[key] = make_node(self._module, op_type, operands, attrs)
        return self.apply(self._models[key], tensors, name or f"{self.scope}/{op_type}")

    def constant(self, values: Any, dtype: DType | None = DType.INT32) -> Tensor:
        return constant_tensor(TensorAttr.of(values, dtype))

    def apply(self, node: NodeOp, inputs: Sequence[Tensor], name: str) -> Sequence[Tensor]:
        """For a node without effects."""
        can_fold = not node.has_trait(Irreplaceable) and not (
            self._unfolded and node.has_trait(self._unfolded)
        )
        if can_fold and (computed := _computed(node, inputs)) is not None:
            return [constant_tensor(value, name) for value in computed]
        outputs = self.add(node, inputs, name).outputs
        return [_as_constant(node, output, name) for output in outputs] if can_fold else outputs

    def add(
        self,
        node: NodeOp,
        inputs: Sequence[Tensor],
        name: str,
        *,
        has_effects: bool = False,
        obstacle: str = "",
    ) -> Step:
        step = Step(node, name, inputs, (), has_effects, obstacle, needs=[*inputs])
        infos = [UNKNOWN] * len(node.outputs)
        try:
            infos = infos if obstacle else _inferred(node, inputs)
        except ShapeError as error:
            step.obstacle = (
                f"it fails on inputs of these shapes: {str(error).removeprefix(f'{node.op_type}: ')}"
            )
        dtypes = [(dtype := dtype_of(value)) and dtype.base for value in node.outputs]
        step.outputs = [Tensor(dtype, info, [step]) for dtype, info in zip(dtypes, infos, strict=True)]
        self.trace.steps.append(step)
        return step


def _computed(node: NodeOp, inputs: Sequence[Tensor]) -> list[TensorAttr] | None:
    values = [tensor.constant for tensor in inputs if tensor.constant is not None]
    if len(values) < len(inputs) or not has_kernel(node.op_type):
        return None
    try:
        return Evaluator(_MAX_GROWTH, None).results(node, values, sum(map(stored_bytes, values)))
    except Declined:
        return None


def _stated(node: NodeOp) -> list[TensorInfo]:
    return [TensorInfo.of_shape(shape_of(value)) for value in node.outputs]


def _inferred(node: NodeOp, inputs: Sequence[Tensor]) -> list[TensorInfo]:
    """Where no rule tells a shape, the type of the result is believed."""
    if not has_shape_rule(node.op_type):
        return _stated(node)
    given = [tensor.info for tensor in inputs]
    try:
        infos = infer(node.op_type, given, node.attrs, node.signature)
        check_output_count(node, len(infos), PartKind.SHAPE_RULE)
    except ShapeError:
        raise
    except OpBug as bug:
        name_node(bug, node, with_function=True)
        raise
    except TfgError:
        return _stated(node)
    return with_item_shapes(node, given, infos)


def _as_constant(node: NodeOp, output: Tensor, name: str) -> Tensor:
    """Shapes decide some results, whatever the elements of the inputs are."""
    sizes, dtype = output.sizes, output.dtype
    if sizes is None or dtype is None or not dtype.is_numeric:
        return output
    if (fill := node.get_trait(FillsLike)) is not None or 0 in sizes:
        return filled(sizes, fill.value if fill else 0, dtype)
    numbers = output.info.integers if dtype in (DType.INT32, DType.INT64) else None
    if numbers is None or max(map(abs, numbers)) > np.iinfo(dtype.numpy).max:
        return output
    return constant_tensor(TensorAttr.of(np.reshape(numbers, sizes), dtype), name)
