"""Ops on complex numbers that are defined in terms of simpler ones, such as Real and Imag."""

from __future__ import annotations

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.type_sets import COMPLEX

__all__: list[str] = []


def angle(g: Builder, x: SSAValue, *, Tout: DType) -> SSAValue:
    return g.Atan2(g.Imag(x, Tout=Tout), g.Real(x, Tout=Tout))


define("Angle", decomposition=angle, types=COMPLEX, exact=False)


def conjugate_transpose(g: Builder, x: SSAValue, permutation: SSAValue, *, T: DType) -> SSAValue:
    return g.Transpose(g.Conj(x) if T.is_complex else x, permutation)


define("ConjugateTranspose", decomposition=conjugate_transpose)
