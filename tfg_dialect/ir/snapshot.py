"""Tells whether ops were edited, however that was done."""

from __future__ import annotations

from xdsl.ir import Operation

__all__ = ["snapshot"]


def snapshot(root: Operation) -> list[object]:
    """Equal to a later one if `root` and all that it holds are the same objects, and unchanged.

    Unlike the text, this sees a change in elided weights, and is quick: equal attributes are mostly identical.
    """
    return [
        (op, (*op.operands,), {**op.attributes}, {**op.properties}, op.result_types, op.location)
        for op in root.walk()
    ]
