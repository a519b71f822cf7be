"""The attribute that holds a constant tensor."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from xdsl.ir import BuiltinAttribute, Data

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir import hooks
from tfg_dialect.lazy_numpy import np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer

    Array: TypeAlias = NDArray[Any]
else:
    Array = Any  # Naming the real type would import NumPy.

__all__ = ["MAX_TENSOR_BYTES", "Array", "TensorAttr", "TensorData"]


MAX_TENSOR_BYTES = 2**31
"""No tensor is expanded to more than a GraphDef could hold."""


@dataclass(frozen=True, eq=False)
class TensorData:
    """Equal when type, shape and every bit of every element are, however the elements are stored."""

    dtype: DType
    shape: tuple[int, ...]
    stored: Array | bytes | memoryview | Callable[[], Array] | None = field(repr=False)
    """`leading`, or its bytes, or a function that decodes it. So a tensor that nobody reads needs no NumPy."""
    proto: bytes | None = field(default=None, repr=False)
    """The TensorProto that this came from, where writing `leading` would not give the same bytes."""
    irregular: bool = False
    """Whether `proto` says something that the other fields do not."""

    @cached_property
    def leading(self) -> Array | None:
        """The first elements in row-major order; the last of them repeats to the end. None if unknown."""
        if isinstance(self.stored, bytes | memoryview):
            return np.frombuffer(self.stored, self.dtype.numpy)
        return self.stored() if callable(self.stored) else self.stored

    @property
    def leading_bytes(self) -> bytes | memoryview:
        """The bytes of `leading`, not copied. The elements must be known, and be numbers."""
        if isinstance(self.stored, bytes | memoryview):
            return self.stored
        assert self.leading is not None
        return np.ascontiguousarray(self.leading).view(np.uint8).data

    @cached_property
    def without_repeats(self) -> Array | None:
        """`leading` without the repeats at its end. A splat has one element here."""
        if self.leading is None or len(self.leading) < 2:
            return self.leading
        bits = self.leading
        if self.dtype.is_numeric:
            bits = bits.view(np.uint8).reshape(len(bits), -1)
        if np.any(bits[-2] != bits[-1]):
            return self.leading
        differs = (bits != bits[-1:]).reshape(len(bits), -1).any(axis=1)
        return self.leading[: len(bits) - int(differs[::-1].argmax()) + 1 if differs.any() else 1]

    @cached_property
    def _checksum(self) -> int:
        if self.without_repeats is None:
            return hash(self.proto)
        return (
            zlib.crc32(self.without_repeats.view(np.uint8).data)
            if self.dtype.is_numeric
            else hash((*self.without_repeats,))
        )

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape, self._checksum))

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, TensorData) or (self.dtype, self.shape) != (other.dtype, other.shape):
            return False
        if self.without_repeats is None or other.without_repeats is None:
            return self.proto is not None and self.proto == other.proto
        if self.dtype.is_numeric:
            return np.array_equal(self.without_repeats.view(np.uint8), other.without_repeats.view(np.uint8))
        return self.without_repeats.tolist() == other.without_repeats.tolist()


class TensorAttr(Data[TensorData], BuiltinAttribute):
    """A constant of any element type. A splat stays one element, and weights stay one buffer."""

    name = "tfg.tensor"

    def __repr__(self) -> str:
        text = f"<TensorAttr {self.dtype}{list(self.shape)}"
        if (leading := self.data.leading) is None:
            return f"{text}>"
        shown = [f"{element!s:.24}" for element in leading[:6]]
        if len(shown) < self.size:
            shown.append("...")
        return f"{text}: {', '.join(shown)}>"

    @classmethod
    def of(cls, values: ArrayLike, dtype: DType | None = None) -> TensorAttr:
        """A constant with the given `values`, as `dtype` if that is given.

        An array is not copied, so do not write to it afterwards.
        """
        given = values.dtype if isinstance(values, np.ndarray | np.generic) else None
        if dtype is None:
            dtype = DType.from_numpy(np.asarray(values).dtype)
            if given is None:  # Python numbers get TensorFlow's default types.
                narrower = {DType.FLOAT64: DType.FLOAT32, DType.INT64: DType.INT32}
                dtype = narrower.get(dtype, dtype)
        array = np.asarray(values, dtype.numpy)
        is_broadcast = array.size > 0 and not any(array.strides)
        leading = np.ascontiguousarray(array.flat[:1] if is_broadcast else array).reshape(-1)
        if dtype == DType.STRING:
            leading = np.array([s.encode() if isinstance(s, str) else bytes(s) for s in leading], object)
        return cls(TensorData(dtype, array.shape, leading))

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def size(self) -> int:
        return math.prod(self.data.shape)

    @property
    def is_elided(self) -> bool:
        return self.data.stored is None and self.data.proto is None

    @property
    def is_readable(self) -> bool:
        """Whether `numpy` succeeds. It does not for variants, resources, and elided or invalid tensors."""
        leading = self.data.leading
        if leading is None or len(self.shape) > 32:
            return False
        nominal_bytes = math.prod(size for size in self.shape if size) * leading.itemsize
        return nominal_bytes < 2**63 and (len(leading) in (1, self.size) or nominal_bytes <= MAX_TENSOR_BYTES)

    def numpy(self) -> Array:
        """A read-only view of the elements."""
        leading = self.data.leading
        if leading is None or not self.is_readable:
            raise TfgError(
                f"the elements of a {self.dtype} tensor of shape {list(self.shape)} cannot be read"
            )
        if len(leading) == 1:
            return np.broadcast_to(leading.reshape(()), self.shape)
        if len(leading) < self.size:
            leading = np.concatenate([leading, np.broadcast_to(leading[-1:], self.size - len(leading))])
        view = leading.reshape(self.shape)
        view.flags.writeable = False
        return view

    def elided(self) -> TensorAttr:
        """A stand-in with the same type and no elements."""
        return TensorAttr(TensorData(self.dtype, self.shape, None))

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(hooks.tensor_text(self))

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> NoReturn:
        parser.raise_error("a tensor is written `dense<...> : tensor<...>`")

    def print_parameter(self, printer: Printer) -> None:
        self.print_builtin(printer)
