"""The sizes of images, whichever axis holds their channels."""

from __future__ import annotations

from collections.abc import Sequence

from tfg_dialect.semantics.ops.geometry.windows import Window
from tfg_dialect.semantics.ops.shape_support.dims import Dim, Element, PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["image_dims", "image_shape", "window_count"]


def image_dims(x: TensorInfo, data_format: str) -> list[Dim]:
    """The sizes with channels last."""
    dims = list(x.dims(len(data_format)))
    dims.append(dims.pop(data_format.index("C")))
    return dims


def image_shape(dims: Sequence[Element], data_format: str) -> PartialShape:
    packed = list(dims[:-1])
    packed.insert(data_format.index("C"), dims[-1])
    return tuple(packed)


def window_count(window: Window, length: Dim) -> Element:
    if isinstance(length, int):
        return window.positions(length)
    keeps_length = window.stride == 1 and (window.pads is None or sum(window.pads) == window.span - 1)
    return length if keeps_length else None
