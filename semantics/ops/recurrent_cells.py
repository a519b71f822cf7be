"""The fused LSTM and GRU cells."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, flush_subnormals, widen
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import require_type, type_set
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


_TYPES = type_set("float16 float32")


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


class _Lstm(NamedTuple):
    weights: Array
    peepholes: Sequence[Array]
    """How the input, forget and output gates see the cell's state."""
    bias: Array
    gate_order: str
    forget_bias: float
    cell_clip: float
    use_peephole: bool

    def require_fit(self, x_shape: Sequence[int], state: Array, output: Array) -> None:
        require(
            len(x_shape) == state.ndim == 2 and state.shape == output.shape, "expected matrices for a step"
        )
        (batch, width), size = x_shape, state.shape[1]
        require(
            len(state) == batch
            and self.weights.shape == (width + size, 4 * size)
            and self.bias.shape == (4 * size,)
            and all(peephole.shape == (size,) for peephole in self.peepholes),
            f"the weights or the state do not fit {batch} rows of {width} inputs and {size} cells",
        )

    def step(self, x: Array, state: Array, output: Array) -> tuple[Array, ...]:
        """The input gate, state, forget gate, output gate, candidate, squashed state and output."""
        sums = np.concatenate([x, output], 1) @ self.weights + self.bias
        gates = dict(zip(self.gate_order, np.split(sums, 4, 1), strict=True))

        def gate(name: str, seen: Array, bias: float = 0) -> Array:
            peeked = seen * self.peepholes["ifo".index(name)] if self.use_peephole else 0
            return _sigmoid(gates[name] + bias + peeked)

        admit, keep, candidate = gate("i", state), gate("f", state, self.forget_bias), np.tanh(gates["c"])
        state = admit * candidate + keep * state
        if self.cell_clip > 0:
            state = np.clip(state, -self.cell_clip, self.cell_clip)
        emit, squashed = gate("o", state), np.tanh(state)
        return admit, state, keep, emit, candidate, squashed, emit * squashed


@arithmetic
def lstm_cell(
    x: Array,
    state: Array,
    output: Array,
    *parameters: Array,
    forget_bias: float,
    cell_clip: float,
    use_peephole: bool,
) -> tuple[Array, ...]:
    weights, *peepholes, bias = parameters
    cell = _Lstm(weights, peepholes, bias, "icfo", forget_bias, cell_clip, use_peephole)
    cell.require_fit(x.shape, state, output)
    return cell.step(x, state, output)


def lstm_cell_shape(x: TensorInfo, state: TensorInfo, *_: TensorInfo) -> list[SymbolicShape]:
    batch, size = state.dims(2)
    return [(merge_dims(x.dims(2)[0], batch), size)] * 7


define("LSTMBlockCell", kernel=lstm_cell, types=_TYPES, shape=lstm_cell_shape)


def _unrolled(gate_order: str) -> Callable[..., tuple[Array, ...]]:
    def kernel(
        length: Array, xs: Array, *others: Array, forget_bias: float, cell_clip: float, use_peephole: bool
    ) -> tuple[Array, ...]:
        require_type(xs.dtype, _TYPES)
        state, output, weights, *peepholes, bias = map(widen, others)
        cell = _Lstm(weights, peepholes, bias, gate_order, forget_bias, cell_clip, use_peephole)
        cell.require_fit(xs.shape[1:], state, output)
        require(0 <= scalar(length) <= len(xs), f"cannot take {length} of {len(xs)} steps")
        results = zeros((7, len(xs), *state.shape), xs.dtype)
        for time in range(scalar(length) if state.size else 0):
            results[:, time] = values = cell.step(widen(xs[time]), state, output)
            state, output = values[1], values[6]
        return tuple(flush_subnormals(results))

    return kernel


def unrolled_shape(
    length: TensorInfo, xs: TensorInfo, state: TensorInfo, *_: TensorInfo
) -> list[SymbolicShape]:
    (steps, batch), (rows, size) = xs.dims(3)[:2], state.dims(2)
    return [(steps, merge_dims(batch, rows), size)] * 7


define("BlockLSTM", kernel=_unrolled("icfo"), shape=unrolled_shape)


def unrolled_v2(*inputs: Array, cell_clip: float, use_peephole: bool) -> tuple[Array, ...]:
    return _unrolled("ifco")(*inputs, forget_bias=0, cell_clip=cell_clip, use_peephole=use_peephole)


define("BlockLSTMV2", kernel=unrolled_v2, shape=unrolled_shape)


def gru_cell(
    g: Builder,
    x: SSAValue,
    state: SSAValue,
    gate_weights: SSAValue,
    weights: SSAValue,
    gate_bias: SSAValue,
    bias: SSAValue,
) -> list[SSAValue]:
    columns = g.constant(1)
    gates = g.Sigmoid(g.BiasAdd(g.MatMul(g.ConcatV2([x, state], columns), gate_weights), gate_bias))
    reset, update = g.node("Split", columns, gates, num_split=2).outputs
    candidate = g.Tanh(g.BiasAdd(g.MatMul(g.ConcatV2([x, g.Mul(state, reset)], columns), weights), bias))
    return [reset, update, candidate, g.AddV2(g.Mul(update, g.Sub(state, candidate)), candidate)]


define("GRUBlockCell", decomposition=gru_cell, exact=False)
