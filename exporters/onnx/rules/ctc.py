"""The greedy decoder of connectionist temporal classification. Logits have the axes time, batch and class."""

from __future__ import annotations

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.rows import largest
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op

__all__: list[str] = []


@onnx_rule("CTCGreedyDecoder")
def greedy_decode(logits: Value, lengths: Value, *, merge_repeated: bool, blank_index: int) -> list[Value]:
    """The indices, values and shape of a sparse matrix of labels, and the cost of each row."""
    labels = ox.transpose(op.ArgMax(logits, axis=2, keepdims=0), [1, 0])
    is_inside = ox.positions(labels, 1) < ox.unsqueeze(ox.int64(lengths), 1)
    is_kept = is_inside & ~ox.equal(labels, logits.size(2) + blank_index if blank_index < 0 else blank_index)
    if merge_repeated:
        is_kept &= ~ox.equal(labels, ox.slice_axis(ox.pad(labels, [(0, 0), (1, 0)], -1), 1, 0, -1))
    counts, points = op.CumSum(ox.cast(is_kept, labels.dtype), 1), ox.transpose(op.NonZero(is_kept), [1, 0])
    best = ox.transpose(ox.reduce("Max", logits, [2]), [1, 0])
    return [
        ox.stack([ox.pick(points, ..., 0), op.GatherND(counts, points) - 1], 1),
        op.GatherND(labels, points),
        ox.vector([labels.size(0), largest(ox.pick(counts, ..., -1), 0)]),
        -ox.reduce("Sum", ox.select(is_inside, best, 0), [1], keep_dims=True),
    ]
