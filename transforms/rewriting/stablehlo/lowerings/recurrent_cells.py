"""The fused LSTM cell, alone and over a sequence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfg_dialect.semantics.ops.export_support.formulas import lstm_step
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import PRIMITIVES, in_float32, widened
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


class _Lstm(NamedTuple):
    parameters: Sequence[Value]
    """The weights, the peepholes of the input, forget and output gates, and the bias."""
    gate_order: str
    forget_bias: float
    cell_clip: float
    use_peephole: bool

    def step(self, x: Value, state: Value, output: Value) -> list[Value]:
        weights, *peepholes, bias = self.parameters
        sums = hlo.dot_general(hlo.concatenate([x, output], 1), weights, ([1], [0])) + bias
        size = state.shape[1]
        gates = {name: sums[:, i * size : (i + 1) * size] for i, name in enumerate(self.gate_order)}
        gates["f"] += self.forget_bias
        return lstm_step(PRIMITIVES, gates, state, peepholes if self.use_peephole else (), self.cell_clip)


@lowering("LSTMBlockCell")
@in_float32
def lstm_cell(
    x: Value,
    state: Value,
    output: Value,
    *parameters: Value,
    forget_bias: float,
    cell_clip: float,
    use_peephole: bool,
) -> list[Value]:
    return _Lstm(parameters, "icfo", forget_bias, cell_clip, use_peephole).step(x, state, output)


def _over_time(gate_order: str) -> Callable[..., list[Value]]:
    def run(
        length: Value, xs: Value, *others: Value, cell_clip: float, use_peephole: bool, forget_bias: float = 0
    ) -> list[Value]:
        state, output, *parameters = map(widened, others)
        cell = _Lstm(parameters, gate_order, forget_bias, cell_clip, use_peephole)

        def advance(time: Value, state: Value, output: Value, *histories: Value) -> list[Value]:
            x = hlo.dynamic_slice(xs, [time, 0, 0], (1, *xs.shape[1:]))[0]
            values = cell.step(widened(x), state, output)
            updated = [
                hlo.dynamic_update_slice(history, hlo.convert(value, xs.dtype)[None], [time, 0, 0])
                for history, value in zip(histories, values, strict=True)
            ]
            return [time + 1, values[1], values[6], *updated]

        empty = hlo.full((xs.shape[0], *state.shape), 0, xs.dtype)
        start = [hlo.constant(0, length.dtype), state, output, *[empty] * 7]
        return hlo.while_loop(lambda time, *_: time < length, advance, start)[3:]

    return run


lowering("BlockLSTM")(_over_time("icfo"))
lowering("BlockLSTMV2")(_over_time("ifco"))
