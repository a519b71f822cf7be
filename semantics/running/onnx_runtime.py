"""Runs an ONNX model in ONNX Runtime, on the CPU."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.kernel_support.libraries import library

__all__ = ["OnnxProgram", "OnnxRuntimeError"]

_FATAL_ONLY = 4


class OnnxRuntimeError(TfgError):
    """ONNX Runtime refuses a model, or fails while it runs."""


class OnnxProgram:
    """A model, from its bytes or its file, with the optimizations that a session has by default.

    One of those computes with integers between QuantizeLinear and DequantizeLinear, unless it `keeps_floats`.
    """

    def __init__(self, model: bytes | Path, *, keeps_floats: bool = False) -> None:
        runtime = library("onnxruntime", "onnxruntime")
        options = runtime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = _FATAL_ONLY, 1
        options.add_session_config_entry("session.disable_quant_qdq", str(int(keeps_floats)))
        try:
            self._session = runtime.InferenceSession(
                model, options, ["CPUExecutionProvider"], enable_fallback=0
            )
        except Exception as error:  # Its exceptions have no common base.
            raise OnnxRuntimeError(f"ONNX Runtime refuses the model: {_cause(error)}") from None

    def run(self, inputs: Mapping[str, Array]) -> list[Array]:
        """All outputs, in their order. Strings are bytes on both sides."""
        feeds = {name: _as_fed(array) for name, array in inputs.items()}
        try:
            outputs = self._session.run(None, feeds)
        except UnicodeError:
            raise Unsupported("ONNX Runtime can return only strings that are valid UTF-8") from None
        except Exception as error:
            raise OnnxRuntimeError(f"ONNX Runtime fails: {_cause(error)}") from None
        return [_each(str.encode, array) if array.dtype == object else array for array in outputs]


def _as_fed(array: Array) -> Array:
    try:
        return _each(bytes.decode, array) if array.dtype == object else np.asarray(array, order="C")
    except UnicodeError:
        raise Unsupported("ONNX Runtime takes only strings that are valid UTF-8") from None


def _each(function: object, array: Array) -> Array:
    return np.array([*map(function, array.flat)], object).reshape(array.shape)  # pyright: ignore


def _cause(error: Exception) -> str:
    return " ".join(str(error).split(" : ", 3)[-1].split())[:400]
