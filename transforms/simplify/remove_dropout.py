from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.marks import DO_NOT_REMOVE
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.op_traits import ops_with_trait
from tfg_dialect.ir.traits import DrawsUniformly, Feedable, V1ControlFlow
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import predecessors, producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.constants import lasting_constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.patterns import NodePattern
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rewriting.remarks import remark
from tfg_dialect.transforms.rules import FLOATS, Match, RulePass, Value, const, op, rule, var, x, y

__all__ = ["RemoveDropout"]

_MAX_STEPS = 6
_TESTS = {
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
}
_STEPS = {"Add": np.add, "AddV2": np.add, "Sub": np.subtract, "Mul": np.multiply, "Floor": np.floor, **_TESTS}
"""Each is monotonic in either operand, also with its rounding."""
_MANTISSA_BITS = {DType.BFLOAT16: 7, DType.FLOAT16: 10, DType.FLOAT32: 23, DType.FLOAT64: 52}


class _CertainMask(NodePattern):
    """Follows the least and the greatest number that a node can draw, until both lead to the same mask."""

    name = "certain_mask"
    op_types = tuple(ops_with_trait(DrawsUniformly))

    def rewrite(self, node: NodeOp, body: Body) -> None:
        dtype, effects = dtype_of(node.results[0]) or DType.INVALID, analyses_of(body.module).get(Effects)
        if dtype not in _MANTISSA_BITS or is_malformed(node) or DO_NOT_REMOVE in node.attributes:
            return
        extremes = np.array([0, 1 - 2.0 ** -_MANTISSA_BITS[dtype]], dtype.numpy)
        chain, steps = [node], [*_sole_users(node, body, effects)]
        if not any(map(_makes_mask, steps)):
            return
        for step in steps:
            operands = [
                extremes if value is chain[-1].results[0] else _number(value, body, effects)
                for value in step.inputs
            ]
            if any(operand is None for operand in operands):
                _name_the_rate(node, [v for v in step.inputs if v is not chain[-1].results[0]])
                return
            extremes = _STEPS[step.op_type](*operands)
            chain.append(step)
            if _makes_mask(step):
                if extremes[0] == extremes[1] == 1:
                    _fill(chain, extremes[:1].reshape(()), body)
                return


def _makes_mask(step: NodeOp) -> bool:
    return step.op_type in _TESTS or step.op_type == "Floor"


def _sole_users(node: NodeOp, body: Body, effects: Effects) -> Iterator[NodeOp]:
    for _ in range(_MAX_STEPS):
        value = node.results[0]
        user = value.get_user_of_unique_use()
        if body.is_fed(node) or body.is_fetched(value) or not isinstance(user, NodeOp):
            return
        is_step = user.op_type in _STEPS and user.parent is body.block and effects.is_pure(user)
        if not is_step or body.is_fed(user):
            return
        yield (node := user)


def _number(value: SSAValue, body: Body, effects: Effects) -> np.ndarray | None:
    """Extreme numbers could lead to subnormal ones, which TensorFlow reads as 0 and NumPy does not."""
    tensor = lasting_constant_of(value, body, effects)
    if tensor is None or not tensor.is_readable or tensor.shape:
        return None
    number = tensor.numpy()
    return number if number == 0 or 1e-4 < abs(float(number)) < 1e4 else None


def _name_the_rate(draw: NodeOp, rates: list[SSAValue]) -> None:
    values = [*rates, *(value for source in filter(None, map(producer, rates)) for value in source.inputs)]
    for source in map(producer, values):
        if source is None:
            remark(
                draw, "dropout not removed: its rate is an argument of its function; see tfg-propagate-const"
            )
        elif source.has_trait(V1ControlFlow):
            remedy = "see tfg-functionalize and tfg-propagate-const"
            remark(draw, f"dropout not removed: its rate comes from outside its loop or branch; {remedy}")
        elif source.has_trait(Feedable) and source.attr("shape") in ((), None):
            remark(draw, f"dropout not removed: its rate depends on '{source.node_name}'; see tfg-bind")
        else:
            continue
        return


def _fill(chain: list[NodeOp], one: np.ndarray, body: Body) -> None:
    """Replaces the last node of the chain, and erases the others unless something waits for them."""
    analyses, draw, mask = analyses_of(body.module), chain[0], chain[-1]
    hazards, effects = analyses.get(Hazards), analyses.get(Effects)
    inner = {node.results[0] for node in chain}
    given = [value for node in chain for value in node.inputs if value not in inner]
    awaited = hazards.tokens_for(given, body)
    controls = [*dict.fromkeys([*awaited, *(token for node in chain for token in node.control_inputs)])]
    place = {"device": mask.device, "before": mask, "controls": controls}
    value = body.constant(one, name=f"{mask.node_name}/one", **place)
    sources = predecessors(mask)
    body.replace(mask, body.add("Fill", [draw.inputs[0], value], name=f"{mask.node_name}/fill", **place))
    erase_orphans(body, effects, sources)
    if draw.parent is None or draw.results[0].first_use is not None:
        return
    sources = predecessors(draw)
    waits = [body.control_of(draw.inputs[0])] if draw.control.first_use or body.is_pinned(draw) else []
    if waits:
        body.replace(draw, body.add("NoOp", name=f"{draw.node_name}/done", controls=waits, before=draw))
    else:
        body.erase([draw])
    erase_orphans(body, effects, sources)


_SIZES = var("sizes")
_ALL_TRUE = op.Fill(_SIZES, True)


@rule(
    x * op.Fill(_SIZES, 1),
    x * op.Cast(_ALL_TRUE),
    op.SelectV2(_ALL_TRUE, x, const("dropped")),
    dtypes=FLOATS,
)
def keep_everything(x: Value, sizes: Value, match: Match, dropped: np.ndarray | None = None) -> Value | None:
    """Where the rank is unknown, the mask fits if it was made from the very shape of `x`."""
    source = producer(sizes)
    is_own_shape = source is not None and source.op_type == "Shape" and source.inputs[0] is x
    if is_own_shape and not match.body.is_fed(sizes) and (dropped is None or dropped.ndim == 0):
        return x
    return x if match.keeps_shape(x) else None


@rule((op.SelectV2 | op.Select)(True, x, y))
def select_the_first(x: Value, match: Match) -> Value | None:
    return x if match.keeps_shape(x) else None


@dataclass(frozen=True)
class RemoveDropout(RulePass):
    """Removes dropout whose rate is the constant 0, together with its random numbers.

    The pass recognizes TensorFlow 1's `floor(keep_prob + u)` and TensorFlow 2's `u >= rate`, where `u` comes
    from a stateful or stateless random op with any noise shape. If the rate is not yet a constant, run
    `tfg-bind` and `tfg-constant-folding` first.

    A random op that another node uses is kept. The remaining division by 1 is removed by
    `tfg-simplify-arithmetic`.
    """

    name = "tfg-remove-dropout"
    forms = Form.REGIONS
    rules = (_CertainMask(), keep_everything, select_the_first)
