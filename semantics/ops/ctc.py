"""Connectionist temporal classification. Logits have the axes time, batch and class."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.beam_search import best_sequences
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range
from tfg_dialect.semantics.ops.kernel_support.type_sets import WIDE_FLOATS
from tfg_dialect.semantics.ops.losses import log_softmax
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape, merge_dims, unknown_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _sequences(logits: Array, lengths: Array) -> list[Array]:
    require(
        logits.ndim == 3 and logits.shape[0] and logits.shape[2],
        f"the logits must have shape [time, batch, classes], not {logits.shape}",
    )
    require(lengths.shape == logits.shape[1:2], "expected a length for each sequence")
    require_in_range(lengths, len(logits) + 1)
    if np.isnan(logits).any() or np.isposinf(logits).any():
        raise Unsupported("a logit is NaN or infinite")
    return [logits[:length, index] for index, length in enumerate(lengths)]


def _without_repeats(labels: Array) -> Array:
    return labels[np.diff(labels, prepend=-1) != 0]


def _sparse(rows: Sequence[Array]) -> list[Array]:
    """The indices, values and shape of a sparse matrix with these rows."""
    lengths = np.array([len(row) for row in rows], np.int64)
    is_used = np.arange(lengths.max(initial=0)) < lengths[:, None]
    parts = np.argwhere(is_used), np.concatenate([[], *rows]), is_used.shape
    return [np.array(part, np.int64) for part in parts]


def greedy_decode(logits: Array, lengths: Array, *, merge_repeated: bool, blank_index: int) -> list[Array]:
    sequences = _sequences(logits, lengths)
    blank = positive_axis(blank_index, logits.shape[2])
    paths = [sequence.argmax(1) for sequence in sequences]
    rows = [path[path != blank] for path in (map(_without_repeats, paths) if merge_repeated else paths)]
    costs = np.array([-sequence.max(1).sum() for sequence in sequences], logits.dtype)
    return [*_sparse(rows), costs[:, None]]


def decoded_shape(logits: TensorInfo, lengths: TensorInfo, *, top_paths: int = 1) -> list[SymbolicShape]:
    counts, batch = unknown_dims(top_paths), merge_dims(logits.dims(3)[1], *lengths.dims(1))
    return [*((n, 2) for n in counts), *((n,) for n in counts), *[(2,)] * top_paths, (batch, top_paths)]


def beam_decode(
    logits: Array, lengths: Array, *, beam_width: int, top_paths: int, merge_repeated: bool
) -> list[Array]:
    beams = [best_sequences(log_softmax(sequence), beam_width) for sequence in _sequences(logits, lengths)]
    require(
        0 < top_paths <= min(map(len, beams), default=beam_width),
        f"top_paths is {top_paths}, but must be between 1 and the number of paths found",
    )
    matrices = []
    for rank in range(top_paths):
        rows = [np.array(beam[rank][0], np.int64) for beam in beams]
        matrices.append(_sparse([*map(_without_repeats, rows)] if merge_repeated else rows))
    chances = np.array([[chance for _, chance in beam[:top_paths]] for beam in beams], logits.dtype)
    return [*(matrix[part] for part in range(3) for matrix in matrices), chances.reshape(-1, top_paths)]


define("CTCBeamSearchDecoder", kernel=beam_decode, types=WIDE_FLOATS, shape=decoded_shape)
define("CTCGreedyDecoder", kernel=greedy_decode, types=WIDE_FLOATS, shape=decoded_shape)


def _arrivals(scores: Array, states: Array, merge_repeated: bool) -> Array:
    """The log chance of coming to each state at each time, before that time's own score. Even states are blanks."""
    is_label = np.arange(len(states)) % 2 == 1
    can_stay = merge_repeated | ~is_label
    can_skip = is_label[2:] & ~(merge_repeated & (states[2:] == states[:-2]))
    arrivals = np.full((len(scores), len(states)), -np.inf)
    arrivals[0, :2] = 0
    for time in range(1, len(scores)):
        before = arrivals[time - 1] + scores[time - 1, states]
        now = np.where(can_stay, before, -np.inf)
        now[1:] = np.logaddexp(now[1:], before[:-1])
        now[2:] = np.logaddexp(now[2:], np.where(can_skip, before[:-2], -np.inf))
        arrivals[time] = now
    return arrivals


def _loss_and_gradient(logits: Array, labels: Array, merge_repeated: bool) -> tuple[float, Array]:
    scores = log_softmax(logits.astype(np.float64))
    states = np.full(2 * len(labels) + 1, logits.shape[1] - 1)
    states[1::2] = labels
    backward = _arrivals(scores[::-1], states[::-1], merge_repeated)[::-1, ::-1]
    through = _arrivals(scores, states, merge_repeated) + scores[:, states] + backward
    total, gradient = np.logaddexp.reduce(through[0]), np.exp(scores)
    if total > -np.inf:
        np.subtract.at(gradient.T, states, np.exp(through - total).T)
    return -total, gradient


def ctc_loss(
    logits: Array,
    label_indices: Array,
    label_values: Array,
    lengths: Array,
    *,
    preprocess_collapse_repeated: bool,
    ctc_merge_repeated: bool,
    ignore_longer_outputs_than_inputs: bool,
) -> list[Array]:
    sequences = _sequences(logits, lengths)
    require(
        label_values.ndim == 1 and label_indices.shape == (len(label_values), 2),
        "the labels are not a sparse matrix",
    )
    require_in_range(label_indices[:, 0], len(sequences))
    if ((label_values < 0) | (label_values >= logits.shape[2] - 1)).any():
        raise Unsupported("a label is negative, the blank, or beyond the classes")
    losses, gradients = np.zeros(len(sequences), logits.dtype), np.zeros_like(logits)
    for index, sequence in enumerate(sequences):
        labels = label_values[label_indices[:, 0] == index]
        require(len(labels), f"sequence {index} has no labels")
        labels = _without_repeats(labels) if preprocess_collapse_repeated else labels
        if len(labels) > len(sequence) and ignore_longer_outputs_than_inputs:
            continue
        require(
            len(labels) <= len(sequence), f"{len(sequence)} time steps are too few for {len(labels)} labels"
        )
        if not len(sequence):
            continue
        losses[index], gradients[: len(sequence), index] = _loss_and_gradient(
            sequence, labels, ctc_merge_repeated
        )
    return [losses, gradients]


def ctc_loss_shape(
    logits: TensorInfo, indices: TensorInfo, values: TensorInfo, lengths: TensorInfo
) -> list[SymbolicShape]:
    steps, batch, classes = logits.dims(3)
    batch = merge_dims(batch, *lengths.dims(1))
    return [(batch,), (steps, batch, classes)]


define("CTCLoss", kernel=ctc_loss, types=WIDE_FLOATS, shape=ctc_loss_shape)
