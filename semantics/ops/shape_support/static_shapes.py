"""Shapes without symbols, in which None stands for an unknown size or rank."""

from __future__ import annotations

from tfg_dialect.ir.types import Shape

__all__ = ["completed_shape", "shape_operand", "shape_text"]


def completed_shape(shape: Shape, other: Shape) -> Shape:
    """`shape`, with what it leaves unknown taken from `other`. Where they disagree, `shape` wins."""
    if shape is None or other is None or len(shape) != len(other):
        return other if shape is None else shape
    return tuple(b if a is None else a for a, b in zip(shape, other, strict=True))


def shape_operand(shape: Shape) -> int | list[int]:
    """The shape as the ops on tensor lists encode it, with -1 for an unknown size or rank."""
    return -1 if shape is None else [-1 if size is None else size for size in shape]


def shape_text(shape: tuple[int | None, ...]) -> str:
    """The shape as messages show it, such as `[?, 3]`."""
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"
