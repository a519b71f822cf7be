"""Checks a model and encodes it. The weights are written from where they are, in the file or beside it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from tfg_dialect.errors import TfgError
from tfg_dialect.exporters.files import MAX_MESSAGE_BYTES, Chunk, encoded_field, write_files
from tfg_dialect.exporters.onnx.model import ML_DOMAIN
from tfg_dialect.exporters.onnx.schemas import onnx_library
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.running.onnx_runtime import OnnxProgram

__all__ = ["OnnxFile", "data_path"]

_LEAST_WEIGHT_BYTES = 2**12
_ALIGNMENT = 2**16
"""Runtimes can map the weights into memory if each starts at a multiple of this."""


def data_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.data")


class OnnxFile:
    """An `onnx_ir.Model` that ONNX's checker and ONNX Runtime have accepted. The model is used up."""

    def __init__(self, model: Any) -> None:
        onnx, graph = onnx_library(), model.graph
        self.input_names = [value.name for value in graph.inputs]
        self.exchanges_bfloat16 = any(
            value.dtype.name == "BFLOAT16" for value in (*graph.inputs, *graph.outputs)
        )
        weights = [value for value in graph.initializers.values() if _is_weight(value.const_value)]
        self._weights = [(_header(value), value.const_value.numpy()) for value in weights]
        # As inputs they are checked by their types alone, and protobuf need not copy them.
        graph.inputs.extend([value for value in weights if not value.is_graph_input()])
        for value in weights:
            del graph.initializers[value.name]
        self._proto = onnx_library("onnx_ir").to_proto(model)
        try:
            onnx.checker.check_model(self._proto, full_check=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError) as error:
            raise TfgError(
                f"ONNX's checker refuses the result: {' '.join(str(error).split())[:400]}"
            ) from None
        self._try_loading()
        del self._proto.graph.input[len(self.input_names) :]

    def _try_loading(self) -> None:
        """If ONNX Runtime is installed. It cannot know the ops of a domain that a plugin has brought."""
        if all(opset.domain in ("", ML_DOMAIN) for opset in self._proto.opset_import):
            with suppress(Unsupported):
                OnnxProgram(self._proto.SerializeToString())

    @property
    def needs_data_file(self) -> bool:
        size = self._proto.ByteSize() + sum(header.ByteSize() + 16 + x.nbytes for header, x in self._weights)
        return size > MAX_MESSAGE_BYTES

    def text(self) -> str:
        """ONNX's own text, in which large weights have only a type."""
        (proto := type(self._proto)()).CopyFrom(self._proto)
        proto.graph.initializer.extend(self._external_headers("elided"))
        del proto.graph.value_info[:]
        return "".join(f"{line.rstrip()}\n" for line in onnx_library().printer.to_text(proto).split("\n"))

    def chunks(self) -> list[Chunk]:
        if self.needs_data_file:
            raise TfgError(
                "the weights take over 2 GB, so they need a file beside the model; write the model to a file with -o"
            )
        tensors = (
            [header.SerializeToString(), *encoded_field(header.DESCRIPTOR, "raw_data", [_content(array)])]
            for header, array in self._weights
        )
        return self._with_initializers(tensors)

    def content(self) -> bytes:
        return b"".join(self.chunks())

    def write(self, path: Path) -> Path | None:
        """Gives the path of the weights, if they need a file of their own."""
        if not self.needs_data_file:
            write_files({path: self.chunks()})
            return None
        if path.exists() and not path.is_file():
            raise TfgError(
                "the weights take over 2 GB and go into a file beside the model, so the output must be a regular file"
            )
        headers = self._external_headers(data_path(path).name)
        data = (chunk for _, x in self._weights for chunk in (_content(x), bytes(-x.nbytes % _ALIGNMENT)))
        write_files(
            {data_path(path): data, path: self._with_initializers([h.SerializeToString()] for h in headers)}
        )
        return data_path(path)

    def _external_headers(self, location: str) -> Iterator[Any]:
        offset = 0
        for header, array in self._weights:
            (external := type(header)(data_location=header.EXTERNAL)).MergeFrom(header)
            for key, value in (("location", location), ("offset", offset), ("length", array.nbytes)):
                external.external_data.add(key=key, value=str(value))
            offset += array.nbytes + -array.nbytes % _ALIGNMENT
            yield external

    def _with_initializers(self, tensors: Iterable[list[Chunk]]) -> list[Chunk]:
        model, graph = self._proto, self._proto.graph
        rest = type(model)(
            **{field.name: value for field, value in model.ListFields() if field.name != "graph"}
        )
        initializers = (
            chunk for parts in tensors for chunk in encoded_field(graph.DESCRIPTOR, "initializer", parts)
        )
        whole = encoded_field(model.DESCRIPTOR, "graph", [graph.SerializeToString(), *initializers])
        return [rest.SerializeToString(), *whole]


def _is_weight(tensor: Any) -> bool:
    return tensor.dtype.name != "STRING" and tensor.nbytes >= _LEAST_WEIGHT_BYTES


def _header(value: Any) -> Any:
    tensor = value.const_value
    return onnx_library().TensorProto(name=value.name, data_type=tensor.dtype.value, dims=[*tensor.shape])


def _content(array: Array) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
