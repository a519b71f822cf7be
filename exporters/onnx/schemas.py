"""What ONNX defines for an op, and which element types ONNX Runtime has a kernel for."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import KernelError, Unsupported

__all__ = [
    "DEFAULT_OPSET",
    "ELEMENT_TYPES",
    "OPSETS",
    "Schema",
    "ValueType",
    "element_type_number",
    "onnx_library",
    "schema_of",
]

OPSETS, DEFAULT_OPSET = range(14, 24), 20

ELEMENT_TYPES = {
    DType.FLOAT32: "float",
    DType.FLOAT64: "double",
    **{DType[name.upper()]: name for name in ("bool", "string", "float16", "bfloat16")},
    **{
        DType[f"{sign}INT{bits}"]: f"{sign}int{bits}".lower()
        for sign in ("", "U")
        for bits in (8, 16, 32, 64)
    },
}
"""Those that a tensor of the file can have, with ONNX's names for them."""

_OPEN_END = 99
_DTYPES = {name: dtype for dtype, name in ELEMENT_TYPES.items()}


class ValueType(NamedTuple):
    """Of a tensor, or of the items of a sequence. A size that is not known is None."""

    dtype: DType
    shape: Shape
    is_sequence: bool = False


def onnx_library(name: str = "onnx") -> Any:
    try:
        return __import__(name)
    except ImportError:
        raise TfgError(
            f"the package {name} is needed for ONNX; install it with: pip install 'tfg-opt[onnx]'"
        ) from None


def element_type_number(dtype: DType) -> int:
    if dtype not in ELEMENT_TYPES:
        raise Unsupported(f"ONNX has no tensors of {dtype}")
    return onnx_library().TensorProto.DataType.Value(ELEMENT_TYPES[dtype].upper())


@cache
def _runtime_kernels() -> Mapping[str, Any]:
    return json.loads(files("tfg_dialect.exporters.onnx").joinpath("runtime_kernels.json").read_text())


class Schema:
    """One op in one opset. Each input and output has a constraint, such as `T`, that allows some element types."""

    def __init__(self, op_type: str, opset: int) -> None:
        self._op_type, self._opset = op_type, opset
        self._source = source = onnx_library().defs.get_schema(op_type, opset)
        self.attributes, self.most_inputs = frozenset(source.attributes), source.max_input
        self._inputs, self._outputs = ([p.type_str for p in side] for side in (source.inputs, source.outputs))
        stated = {c.type_param_str: c.allowed_type_strs for c in source.type_constraints}
        self._defined = {
            key: {_DTYPES.get(name[len("tensor(") : -1]) for name in stated.get(key, [key])}
            for key in (*self._inputs, *self._outputs)
        }
        versions = _runtime_kernels().get(op_type)
        first, last, self._kernel = next((k for k in versions or () if k[0] <= opset <= k[1]), (0, 0, None))
        if last == _OPEN_END and first < source.since_version:  # It is for an earlier definition of the op.
            raise Unsupported(
                f"ONNX Runtime has {op_type} only with --opset {source.since_version - 1} or earlier"
            )
        self._inferred: dict[Any, list[ValueType]] = {}

    def input_constraint(self, index: int) -> str:
        return self._inputs[min(index, len(self._inputs) - 1)]

    def output_constraint(self, index: int) -> str:
        return self._outputs[min(index, len(self._outputs) - 1)]

    def allows(self, constraint: str, dtype: DType) -> bool:
        """Whether ONNX defines the op for `dtype`, and ONNX Runtime runs it."""
        if dtype not in self._defined[constraint]:
            return False
        if self._kernel is None:  # The runtime expands the op into others, which all take these.
            return dtype in (DType.FLOAT32, DType.FLOAT16, DType.INT64, DType.BOOL)
        names = self._kernel.get(constraint, ELEMENT_TYPES[dtype]).split()
        # The runtime computes float16 in float32 by itself, and other runtimes have kernels for it.
        return ELEMENT_TYPES[dtype] in names or (dtype == DType.FLOAT16 and "float" in names)

    def infer(
        self,
        inputs: Sequence[ValueType | None],
        known: Mapping[int, np.ndarray],
        attrs: Mapping[str, Any],
        count: int,
    ) -> list[ValueType]:
        """The types of `count` outputs. `known` has the elements of some inputs, by their positions."""
        elements = tuple((index, array.tobytes()) for index, array in known.items())
        key = tuple(inputs), elements, repr(attrs), count
        if key not in self._inferred:
            self._inferred[key] = self._ask_onnx(inputs, known, attrs, count)
        return self._inferred[key]

    def _ask_onnx(
        self,
        inputs: Sequence[ValueType | None],
        known: Mapping[int, np.ndarray],
        attrs: Mapping[str, Any],
        count: int,
    ) -> list[ValueType]:
        onnx = onnx_library()
        helper, from_array = onnx.helper, onnx.numpy_helper.from_array
        names = [f"in{index}" if type_ else "" for index, type_ in enumerate(inputs)]
        outputs = [f"out{index}" for index in range(count)]
        stated = {key: from_array(a) if isinstance(a, np.ndarray) else a for key, a in attrs.items()}
        types = {
            name: helper.make_tensor_type_proto(element_type_number(type_.dtype), type_.shape)
            for name, type_ in zip(names, inputs, strict=True)
            if type_
        }
        try:
            found = onnx.shape_inference.infer_node_outputs(
                self._source,
                helper.make_node(self._op_type, names, outputs, **stated),
                types,
                {names[index]: from_array(array) for index, array in known.items()},
                opset_imports=[helper.make_opsetid("", self._opset)],
            )
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
            reason = str(error).partition("\n")[0].rpartition("Error] ")[2]
            raise KernelError(f"ONNX's {self._op_type} refuses its operands: {reason}") from None
        return [_value_type(found[name].tensor_type) for name in outputs]


def _value_type(proto: Any) -> ValueType:
    dtype = _DTYPES[onnx_library().TensorProto.DataType.Name(proto.elem_type).lower()]
    sizes = (dim.dim_value if dim.HasField("dim_value") else None for dim in proto.shape.dim)
    return ValueType(dtype, tuple(sizes) if proto.HasField("shape") else None)


@cache
def schema_of(op_type: str, opset: int, attributes: tuple[str, ...] = ()) -> Schema:
    """Raises `Unsupported` if only a later opset has the op, or has it with these `attributes`."""
    for version in range(opset, OPSETS.stop):
        if onnx_library().defs.has(op_type, version):
            schema = Schema(op_type, version)
            if schema.attributes.issuperset(attributes):
                if version > opset:
                    raise Unsupported(f"it needs --opset {version} or later")
                return schema
    raise TypeError(f"opset {opset} has no {op_type} with the attributes {', '.join(attributes) or 'given'}")
