"""Values worth trying for attributes that several ops share, and whose signatures do not list the valid ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

__all__ = ["CONVOLUTION_2D", "CONVOLUTION_3D", "POOLING_2D", "POOLING_3D", "SampleAttrs"]

SampleAttrs = Mapping[str, Sequence[Any]]

# All are for channels last. The first of each list suits either layout.
_STEPS_2D = [1, 1, 1, 1], [1, 2, 2, 1], [1, 1, 2, 1]
_STEPS_3D = [1, 1, 1, 1, 1], [1, 2, 2, 2, 1], [1, 1, 1, 2, 1]

CONVOLUTION_2D: SampleAttrs = {"strides": _STEPS_2D, "dilations": _STEPS_2D}
CONVOLUTION_3D: SampleAttrs = {"strides": _STEPS_3D, "dilations": _STEPS_3D}
POOLING_2D: SampleAttrs = {"ksize": _STEPS_2D, "strides": _STEPS_2D}
POOLING_3D: SampleAttrs = {"ksize": _STEPS_3D, "strides": _STEPS_3D}
