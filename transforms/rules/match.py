"""What a pattern has matched."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.constants import lasting_constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.manager import Analyses
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.transforms.rules.terms import Term

__all__ = ["Match", "output_of"]


@dataclass(frozen=True, repr=False)
class Match:
    """What a rule gets as its parameter `match`.

    Args:
        root: The node of the pattern's first root.
        body: The editor of the graph, function or region that holds it.
        analyses: Those of the module.
        bound: What each of the pattern's names stands for.
        nodes: The nodes that the pattern's ops and constants matched.
        leaves: The values that its variables matched.
        outputs: The values that the rule replaces, one for each root.
    """

    root: NodeOp
    body: Body
    analyses: Analyses
    bound: dict[str, Any] = field(default_factory=dict)
    nodes: tuple[NodeOp, ...] = ()
    leaves: tuple[SSAValue, ...] = ()
    outputs: tuple[SSAValue, ...] = ()

    @property
    def dtype(self) -> DType:
        """That of the root's first output."""
        return dtype_of(self.root.results[0]) or DType.INVALID

    def shape(self, value: SSAValue) -> tuple[Any, ...] | None:
        """The sizes of `value`: numbers, and symbols that are equal for equal unknown sizes.

        None if the rank is unknown.
        """
        shape = self.analyses.get(ShapeAnalysis).shape(value)
        # A constant that a rule has just made is newer than the analysis.
        return constant.shape if shape is None and (constant := self.constant(value)) is not None else shape

    def keeps_shape(self, value: SSAValue) -> bool:
        """Whether the root's first output is sure to have the shape of `value`."""
        return self.shape(value) is not None and self.shape(value) == self.shape(self.root.results[0])

    def constant(self, value: SSAValue) -> Array | None:
        """The elements of `value`, if it is a constant that is neither fed nor overwritten."""
        tensor = lasting_constant_of(value, self.body, self.analyses.get(Effects))
        return tensor.numpy() if tensor is not None and tensor.is_readable else None

    def __repr__(self) -> str:
        return f"<Match of {len(self.nodes)} nodes at {self.root.describe()}, with {', '.join(self.bound)}>"


def output_of(term: Term, node: NodeOp) -> SSAValue | None:
    """The output that the term names, if the node has it."""
    port = term.port(node.layout, len(node.outputs))
    return None if port is None else node.results[port]
