"""What the shape analysis knows of a body in one kind of call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp
from tfg_dialect.ir.regions import RegionOp
from tfg_dialect.semantics.ops.shape_support.lattice import join
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["CallSite", "Context", "joined_infos"]


@dataclass(eq=False)
class Context:
    """A body under one description of its arguments."""

    body: BodyOp
    infos: dict[SSAValue, TensorInfo] = field(default_factory=dict)
    callees: dict[NodeOp, list[CallSite]] = field(default_factory=dict)
    """The condition of a While comes after its body."""
    half_followed: set[NodeOp] = field(default_factory=set)
    """The nodes that call a function which could not be analyzed."""
    contradictions: dict[NodeOp, str] = field(default_factory=dict)
    results: list[TensorInfo] | None = None
    loop_visits: Counter[RegionOp] = field(default_factory=Counter)
    """Each round of a loop visits the loops in it again, which would take exponential time without a limit."""

    @property
    def called(self) -> list[Context]:
        return [site.callee for sites in self.callees.values() for site in sites]


class CallSite(NamedTuple):
    callee: Context
    way_back: Mapping[int, int]
    """For the number of each unknown in the callee's arguments, its number in the caller."""


def joined_infos(contexts: Iterable[Context]) -> dict[SSAValue, TensorInfo]:
    """What holds of each value in all of these contexts."""
    joined: dict[SSAValue, TensorInfo] = {}
    for context in contexts:
        for value, info in context.infos.items():
            joined[value] = join(joined[value], info) if value in joined else info
    return joined
