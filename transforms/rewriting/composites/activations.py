"""Finds GELU, Mish, the hard sigmoid and swish, and the parametric ReLU."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import shape_of
from tfg_dialect.ir.uses import producer, users
from tfg_dialect.semantics.analysis.direct_calls import is_opaque
from tfg_dialect.semantics.ops.composites import GELU_CUBIC, GELU_SLOPE
from tfg_dialect.transforms.rewriting.composites.expansion import (
    Fusion,
    PolynomialExpansion,
    beside_number,
    is_arithmetic,
    made_by,
    number_of,
    sources_of,
)
from tfg_dialect.transforms.rewriting.composites.finders import finds_around
from tfg_dialect.transforms.rewriting.composites.polynomials import Polynomial

__all__: list[str] = []

_Numbers = Mapping[str, float]


def _ending_in(
    e: PolynomialExpansion, anchor: NodeOp, result: _Numbers, op_type: str, **attrs: Any
) -> Iterator[Fusion]:
    e.known[anchor.results[0]] = {"a": 1.0}
    for root, polynomial in e.ends_after(anchor):
        if e.equals(polynomial, result) and e.is_self_contained(root):
            yield Fusion(root, op_type, e.x, {}, attrs)


def _expansions(body: Body, operand: SSAValue, expected: _Numbers) -> Iterator[PolynomialExpansion]:
    """One for each `x` in which `operand` is the `expected` polynomial."""
    expansions = (PolynomialExpansion(body, x) for x in sources_of(operand))
    return (e for e in expansions if e.equals(e.of(operand), expected))


@finds_around("Erf")
def _gelu(body: Body, erf: NodeOp) -> Iterator[Fusion]:
    for e in _expansions(body, erf.inputs[0], {"x": math.sqrt(0.5)}):
        yield from _ending_in(e, erf, {"ax": 0.5, "x": 0.5}, "_Gelu", approximate=False)


@finds_around("Erfc")
def _gelu_by_complement(body: Body, erfc: NodeOp) -> Iterator[Fusion]:
    for e in _expansions(body, erfc.inputs[0], {"x": -math.sqrt(0.5)}):
        yield from _ending_in(e, erfc, {"ax": 0.5}, "_Gelu", approximate=False)


@finds_around("Tanh")
def _approximate_gelu(body: Body, tanh: NodeOp) -> Iterator[Fusion]:
    if not any(map(is_arithmetic, users(tanh.results[0]))):
        return
    for e in _expansions(body, tanh.inputs[0], {"x": GELU_SLOPE, "xxx": GELU_SLOPE * GELU_CUBIC}):
        yield from _ending_in(e, tanh, {"ax": 0.5, "x": 0.5}, "_Gelu", approximate=True)


@finds_around("Tanh")
def _mish(body: Body, tanh: NodeOp) -> Iterator[Fusion]:
    if (softplus := made_by(tanh.inputs[0], "Softplus")) is not None:
        yield from _ending_in(PolynomialExpansion(body, softplus.inputs[0]), tanh, {"ax": 1.0}, "_Mish")


def _bounds(node: NodeOp | None, body: Body) -> tuple[SSAValue, float, float] | None:
    """The operand that the node clips, with its lower and upper bound."""
    if node is None or is_opaque(node):
        return None
    match node.op_type:
        case "Relu":
            return node.inputs[0], 0.0, math.inf
        case "Relu6":
            return node.inputs[0], 0.0, 6.0
        case "ClipByValue":
            low, high = (number_of(bound, body) for bound in node.inputs[1:])
            return None if low is None or high is None else (node.inputs[0], low, high)
        case "Maximum" if found := beside_number(node, body):
            return found[0], found[1], math.inf
        case "Minimum" if found := beside_number(node, body):
            return found[0], -math.inf, found[1]
        case _:
            return None


def _clipped(node: NodeOp, body: Body) -> tuple[SSAValue, float] | None:
    """The operand and the upper bound, if the node, alone or with the one before, clips from 0 to a positive number."""
    if (outer := _bounds(node, body)) is None:
        return None
    operand, low, high = outer
    if (low == -math.inf or high == math.inf) and (inner := _bounds(producer(operand), body)):
        operand, low, high = inner[0], max(low, inner[1]), min(high, inner[2])
    return (operand, high) if low == 0 and 0 < high < math.inf else None


@finds_around("Relu6", "ClipByValue", "Maximum", "Minimum")
def _hard_swish_or_sigmoid(body: Body, clip: NodeOp) -> Iterator[Fusion]:
    if (found := _clipped(clip, body)) is None:
        return
    operand, top = found
    if top != 1 and not any(map(is_arithmetic, users(clip.results[0]))):
        return
    for e in _expansions(body, operand, {"x": top / 6, "": top / 2}):
        yield from _ending_in(e, clip, {"ax": 1 / top}, "_HardSwish")
    for x in reversed(sources_of(operand)):
        line = (e := PolynomialExpansion(body, x)).of(operand)
        if line is None or not {"x"} <= line.keys() <= {"x", ""} or (x is operand and top == 1):
            continue
        alpha, beta = line["x"] / top, line.get("", 0.0) / top
        if e.fits_attribute(alpha) and e.fits_attribute(beta):
            yield from _ending_in(e, clip, {"a": 1 / top}, "_HardSigmoid", alpha=alpha, beta=beta)


def _part_of_input(node: NodeOp, body: Body) -> tuple[SSAValue, Polynomial] | None:
    """`x`, and the node's result in the positive part `p` and the negative part `n` of `x = p + n`."""
    if node.op_type == "Abs" and not is_opaque(node):
        return node.inputs[0], {"p": 1.0, "n": -1.0}
    if (bounds := _bounds(node, body)) is None or bounds[1:] not in ((0, math.inf), (-math.inf, 0)):
        return None
    operand, is_positive = bounds[0], bounds[1] == 0
    if (negation := made_by(operand, "Neg")) is not None:
        return negation.inputs[0], {"n" if is_positive else "p": -1.0}
    return operand, {"p" if is_positive else "n": 1.0}


@finds_around("Relu", "Minimum", "Abs")
def _parametric_relu(body: Body, anchor: NodeOp) -> Iterator[Fusion]:
    if (found := _part_of_input(anchor, body)) is None or "n" not in found[1]:
        return
    x = found[0]
    e = PolynomialExpansion(body, x, shape_of(x) or ())
    e.known |= {x: {"p": 1.0, "n": 1.0}, anchor.results[0]: found[1]}
    for user in users(x):
        if isinstance(user, NodeOp) and (part := _part_of_input(user, body)) and part[0] is x:
            e.known[user.results[0]] = part[1]
    for root, p in e.ends_after(anchor):
        is_match = root is not anchor and p.keys() == {"p", "n"} and e.equals({"p": p["p"]}, {"p": 1.0})
        if is_match and e.is_self_contained(root):
            yield Fusion(root, "_PRelu", x, {"slope": np.asarray(p["n"])}, {})
