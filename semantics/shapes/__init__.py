"""Shape rules: what is known of an op's outputs, given what is known of its inputs."""

from __future__ import annotations

from tfg_dialect.semantics.errors import ShapeError

# Importing a family registers its rules.
from tfg_dialect.semantics.shapes import (  # noqa: F401
    containers,
    contractions,
    creation,
    elementwise,
    images,
    indexing,
    layout,
    reductions,
    shape_values,
    variables,
)
from tfg_dialect.semantics.shapes.dims import Dim, Symbol
from tfg_dialect.semantics.shapes.lattice import join, merge
from tfg_dialect.semantics.shapes.registry import has_shape_rule, infer, shape_rule, shape_rule_names
from tfg_dialect.semantics.shapes.tensor_info import Handle, TensorInfo

__all__ = [
    "Dim",
    "Handle",
    "ShapeError",
    "Symbol",
    "TensorInfo",
    "has_shape_rule",
    "infer",
    "join",
    "merge",
    "shape_rule",
    "shape_rule_names",
]
