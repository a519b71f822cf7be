"""The fused LSTM cell, alone and over a sequence. ONNX's LSTM gives neither its gates nor its earlier states."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.float_formulas import PRIMITIVES, all_in_float32
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.export_support.formulas import lstm_step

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
        sums = op.MatMul(ox.concatenate([x, output], 1), weights) + bias
        gates = dict(zip(self.gate_order, ox.split(sums, 4, 1), strict=True))
        if self.forget_bias:
            gates["f"] += self.forget_bias
        return lstm_step(PRIMITIVES, gates, state, peepholes if self.use_peephole else (), self.cell_clip)


@onnx_rule("LSTMBlockCell")
@all_in_float32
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
    @all_in_float32
    def run(
        length: Value, xs: Value, *others: Value, cell_clip: float, use_peephole: bool, forget_bias: float = 0
    ) -> list[Value]:
        """The results are zero from the time `length` on."""
        state, output, *parameters = others
        cell, count = (
            _Lstm(parameters, gate_order, forget_bias, cell_clip, use_peephole),
            ox.elements_of(length)[0],
        )

        def advance(time: Value, state: Value, output: Value) -> list[Value]:
            values = cell.step(op.Gather(xs, time), state, output)
            return [values[1], values[6], *values]

        margins = [(0, xs.size(0) - count), (0, 0), (0, 0)]
        histories = ox.loop(count, advance, [state, output])[2:]
        return [ox.pad(ox.reshape(history, [count, *state.sizes]), margins) for history in histories]

    return run


onnx_rule("BlockLSTM")(_over_time("icfo"))
onnx_rule("BlockLSTMV2")(_over_time("ifco"))
