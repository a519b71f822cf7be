"""Compares the shapes that a module states, and those that are inferred for it, with those of a run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult

from tfg_dialect.ir.attribute_kinds import attr_of_kind
from tfg_dialect.ir.module import describe_place, graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Enter
from tfg_dialect.ir.types import Shape, fits, shape_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.shape_support.dims import Symbol
from tfg_dialect.semantics.ops.shape_support.static_shapes import shape_text

__all__ = ["RealShapes", "ShapeClaims"]

RealShapes: TypeAlias = Mapping[tuple[NodeOp, tuple[tuple[int, ...] | None, ...]], None]
"""In the order of a run, each node with the shapes of its outputs. A handle has None."""


class ShapeClaims:
    def __init__(self, module: ModuleOp, analysis: ShapeAnalysis) -> None:
        self._analysis, graph = analysis, graph_of(module)
        # A symbol has one value only within one call, and within one iteration of a loop.
        has_loops = any(node.has_trait(Enter) for node in graph.nodes)
        self._with_symbols = set() if has_loops else set(graph.nodes)
        self._claims: dict[NodeOp, list[tuple[list[Shape], Shape, list[tuple[int, Symbol]]]]] = {}
        self.wrongly_inferred: str | None = None
        """The first output for which `ShapeAnalysis` was wrong."""

    def compare(self, real: RealShapes) -> Iterator[tuple[str, str]]:
        """The outputs whose stated shapes are wrong, and how."""
        sizes: dict[Symbol, int] = {}
        for node, shapes in real:
            if node not in self._claims:
                if node.is_bundled:
                    continue
                self._claims[node] = [*map(self._claims_of, node.outputs)]
            for port, (shape, claims) in enumerate(zip(shapes, self._claims[node], strict=True)):
                if shape is None:
                    continue
                stated, inferred, symbols = claims
                for claim in stated:
                    if not fits(shape, claim):
                        place = f"output {port} of {describe_place(node)}"
                        yield (
                            place,
                            f"it is declared as {shape_text(claim or ())}, but the run produced {list(shape)}",
                        )
                if self.wrongly_inferred is not None:
                    continue
                if not fits(shape, inferred) or any(
                    sizes.setdefault(s, shape[i]) != shape[i] for i, s in symbols
                ):
                    dims = [sizes.get(dim, dim) for dim in self._analysis.shape(node.outputs[port]) or ()]  # pyright: ignore
                    self.wrongly_inferred = (
                        f"output {port} of {describe_place(node)} has shape {list(shape)}, "
                        f"but shape inference gives {dims}"
                    )

    def _claims_of(self, value: OpResult) -> tuple[list[Shape], Shape, list[tuple[int, Symbol]]]:
        node, info = value.owner, self._analysis.info(value)
        assert isinstance(node, NodeOp)
        hints = attr_of_kind(node, "_output_shapes", "list(shape)") or ()
        stated = [shape_of(value), hints[value.index] if len(hints) == len(node.outputs) else None]
        dims = info.shape or () if node in self._with_symbols else ()
        symbols = [(axis, dim) for axis, dim in enumerate(dims) if isinstance(dim, Symbol)]
        return [shape for shape in stated if shape is not None], info.static_shape, symbols
