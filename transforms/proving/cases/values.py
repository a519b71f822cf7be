"""The elements of a case's constants, and the values of its attributes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.signatures import AttrSpec
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.running.checking.graph_constants import GraphConstants
from tfg_dialect.semantics.running.checking.input_kinds import EDGE_KINDS, USUAL_KINDS, Draw
from tfg_dialect.transforms.proving.cases.hints import Hints
from tfg_dialect.transforms.proving.cases.shapes import Picker, index_value, operand_shape

__all__ = ["attribute_value", "constant_value", "filled_with", "harmless_value", "known_numbers"]

_KINDS = {kind.name: kind for kind in (*USUAL_KINDS, *EDGE_KINDS)}
_PLAIN_NUMBERS = "1", "0", "2", "-1", "3", "0.5", "-2", "-0.0", "0.1", "6"
_EDGE_NUMBERS = "inf", "-inf", "nan", "largest", "lowest", "tiny"


def known_numbers(hints: Hints) -> GraphConstants:
    return GraphConstants((*hints.floats, *map(float, hints.integers)), hints.integers)


def harmless_value(dtype: DType, shape: tuple[int, ...]) -> Array:
    """Small positive numbers, which nearly every op accepts."""
    numbers = (1 + np.arange(math.prod(shape)) * 3 % 5).reshape(shape)
    if dtype is DType.STRING:
        return np.array(numbers.astype(bytes), object)
    return np.asarray(numbers % 2 if dtype is DType.BOOL else numbers).astype(dtype.numpy)


def filled_with(number: Any, dtype: DType, shape: tuple[int, ...]) -> Array:
    """Raises `ValueError` if the type has no such number."""
    if isinstance(number, bytes) != (dtype is DType.STRING):
        raise ValueError("strings and numbers do not mix")
    is_whole = dtype.is_integer or dtype is DType.BOOL
    with np.errstate(all="ignore"):
        element = np.asarray(number, object if dtype is DType.STRING else None)
        if (element.dtype.kind == "c" and not dtype.is_complex) or (
            is_whole and not np.isfinite(float(number))
        ):
            raise ValueError(f"{number!r} cannot be represented as {dtype}")
        element = element.astype(dtype.numpy)
    if is_whole and element.item() != number:
        raise ValueError(f"{number!r} cannot be represented as {dtype}")
    return np.full(shape, element)


@cache
def _number_names(hints: Hints) -> tuple[str, ...]:
    near: list[float] = [number + step for number in hints.integers for step in (0, 1, -1)]
    near += (number * factor for number in hints.floats for factor in (1, 0.5, 2, -1))
    return tuple(dict.fromkeys([*_PLAIN_NUMBERS, *map(repr, near), *_EDGE_NUMBERS]))


def _number(name: str, dtype: DType) -> Any:
    if name in ("largest", "lowest", "tiny"):
        limits: Any = (ml_dtypes.iinfo if dtype.is_integer else ml_dtypes.finfo)(dtype.numpy)
        return {"largest": limits.max, "lowest": limits.min, "tiny": getattr(limits, "tiny", 1)}[name]
    return int(name) if name.lstrip("-").isdigit() else float(name)


def constant_value(pick: Picker, dtype: DType, shape: tuple[int, ...], earlier: Sequence[Array]) -> Array:
    """`earlier` are the case's other constants, which a rule may want it to equal or to cancel."""
    is_number = dtype not in (DType.BOOL, DType.STRING)
    alike = [value for value in earlier if value.dtype == dtype.numpy and is_number]
    numbers = _number_names(pick.hints) if is_number else ()
    form = pick("form", (*numbers, *["several"] * (len(numbers) + 8), *["edge values", "related"] * 4))
    if form in numbers:
        return filled_with(_number(form, dtype), dtype, shape)
    if form == "related" and alike:
        relation = pick("relation", ("equal", "negated", "inverted"))
        with np.errstate(all="ignore"):
            value = {"equal": alike[-1], "negated": -alike[-1], "inverted": 1 / alike[-1]}[relation]
            return np.asarray(value).astype(dtype.numpy)
    kinds = [*_KINDS] if form == "edge values" else [kind.name for kind in USUAL_KINDS[:2]]
    generator = np.random.default_rng([pick("seed", range(4)), len(earlier), *shape])
    return _KINDS[pick("kind", kinds)].make(Draw(generator, dtype, shape, known_numbers(pick.hints)))


def _floats(hints: Hints) -> list[float]:
    return sorted({float(np.float32(number)) for number in (-1, 0, 0.001, 0.5, 1, 2, *hints.floats)})


def attribute_value(
    pick: Picker, spec: AttrSpec, samples: Sequence[Any], shapes: Sequence[tuple[int, ...]]
) -> Any:
    """For a node whose data has these `shapes`. Raises `ValueError` if there is no way to guess one."""
    default = [] if spec.default is None else [to_python(spec.default)]
    if default and pick("is the default", (True, False), first=0.2 if samples else 0.4):
        return default[0]
    if samples and pick("is a sample", (True, False), first=0.7):
        sample = samples[pick("sample", range(len(samples)))]
        return tuple(sample) if isinstance(sample, list) else sample
    if spec.allowed is not None and spec.kind == "string":
        return pick("value", to_python(spec.allowed))
    hints, shape = pick.hints, shapes[-1] if shapes else ()
    match spec.kind:
        case "bool":
            return not default[0] if default else pick("value", (False, True))
        case "int":
            numbers = dict.fromkeys([1, 0, 2, -1, 3, -2, *shape, *hints.integers])
            return pick(
                "value", [n for n in numbers if spec.minimum is None or n >= spec.minimum] or [spec.minimum]
            )
        case "float":
            return pick("value", _floats(hints))
        case "string" if hints.strings:
            return pick("value", hints.strings)
        case "list(int)":
            return tuple(np.ravel(index_value(pick, shapes)).astype(int).tolist())
        case "list(float)":
            return tuple(number for number in _floats(hints) if pick(f"has {number}", (False, True)))
        case "shape":
            return operand_shape(pick, shapes)
    if not default:
        raise ValueError(f"the prover cannot guess a value for the attribute '{pick.subject}'")
    return default[0]
