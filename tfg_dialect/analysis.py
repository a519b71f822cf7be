"""What the built-in passes know of a graph, for your own passes and analyses; see docs/analyses.md."""

import tfg_dialect.dialect  # noqa: F401  It gives the ops their text and their verifier.
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.uses import followers, predecessors
from tfg_dialect.semantics.analysis.calls import CallGraph
from tfg_dialect.semantics.analysis.constants import constant_of, lasting_constant_of
from tfg_dialect.semantics.analysis.costs import Costs, FlopCount
from tfg_dialect.semantics.analysis.dataflow.analyses import BackwardAnalysis, ForwardAnalysis
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.liveness import running_nodes
from tfg_dialect.semantics.analysis.ordering import finished_before
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.shape_support.symbols import (
    Polynomial,
    Symbol,
    evaluate,
    substitute,
    symbols_in,
)
from tfg_dialect.transforms.infrastructure.printing import PrintAnalysis

__all__ = [
    "BackwardAnalysis",
    "CallGraph",
    "Costs",
    "Effects",
    "FlopCount",
    "ForwardAnalysis",
    "Hazard",
    "Hazards",
    "Polynomial",
    "PrintAnalysis",
    "ShapeAnalysis",
    "Symbol",
    "constant_of",
    "evaluate",
    "finished_before",
    "followers",
    "lasting_constant_of",
    "nested_nodes",
    "predecessors",
    "running_nodes",
    "substitute",
    "symbols_in",
    "topological_order",
]
