"""Random ops that are functions of a seed. They give the numbers of TensorFlow's CPU kernels."""

from __future__ import annotations

from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.distributions import box_muller, draw_classes, sampling_type, within
from tfg_dialect.exporters.onnx.rules.philox import Stream, fractions_of, interleaved, joined
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value

__all__ = ["normals_of"]


@onnx_rule("StatelessRandomGetAlg")
def algorithm() -> Value:
    from tfg_dialect.semantics.ops.seeded_random import PHILOX

    return ox.constant(PHILOX, DType.INT32)


@onnx_rule("StatelessRandomGetKeyCounter")
def key_and_counter(seed: Value) -> list[Value]:
    key, low, high = Stream.of(seed)
    return [ox.unsqueeze(key, 0), ox.stack([low, high], 0)]


@onnx_rule("StatelessRandomGetKeyCounterAlg")
def key_counter_and_algorithm(seed: Value) -> list[Value]:
    return [*key_and_counter(seed), algorithm()]


def _fractions(stream: Stream, sizes: Sequence[Size], dtype: DType) -> Value:
    return ox.cast(interleaved(fractions_of(stream.blocks_for(sizes, dtype), dtype), sizes), dtype)


@onnx_rule("StatelessRandomUniform", "StatelessRandomUniformV2")
def uniform(shape: Value, *source: Value, dtype: DType) -> Value:
    return _fractions(Stream.of(*source), ox.elements_of(shape), dtype)


def normals_of(words: Sequence[Value], dtype: DType) -> list[Value]:
    """The normal samples that the four `words` of a block give."""
    fractions = fractions_of(words, sampling_type(dtype))
    return [sample for pair in map(box_muller, fractions[::2], fractions[1::2]) for sample in pair]


@onnx_rule("StatelessRandomNormal", "StatelessRandomNormalV2")
def normal(shape: Value, *source: Value, dtype: DType) -> Value:
    sizes = ox.elements_of(shape)
    return ox.cast(interleaved(normals_of(Stream.of(*source).blocks_for(sizes, dtype), dtype), sizes), dtype)


def _integers(stream: Stream, sizes: Sequence[Size], dtype: DType) -> Value:
    """Of uint64, with at least as many random bits as `dtype` has."""
    words = stream.blocks_for(sizes, dtype)
    return interleaved([*map(joined, words[::2], words[1::2])] if dtype.numpy.itemsize == 8 else words, sizes)


@onnx_rule("StatelessRandomUniformFullInt", "StatelessRandomUniformFullIntV2")
def any_integers(shape: Value, *source: Value, dtype: DType) -> Value:
    return ox.cast(_integers(Stream.of(*source), ox.elements_of(shape), dtype), dtype)


@onnx_rule("StatelessRandomUniformInt", "StatelessRandomUniformIntV2")
def integers_between(shape: Value, *operands: Value) -> Value:
    *source, low, high = operands
    return within(_integers(Stream.of(*source), ox.elements_of(shape), low.dtype), low, high)


@onnx_rule("StatelessMultinomial")
def multinomial(logits: Value, count: Value, seed: Value, *, output_dtype: DType = DType.INT64) -> Value:
    """As on one thread. TensorFlow draws other numbers where it shares the rows among several."""
    fractions = _fractions(Stream.of(seed), [logits.size(0), *ox.elements_of(count)], DType.FLOAT64)
    return ox.cast(draw_classes(logits, fractions), output_dtype)
