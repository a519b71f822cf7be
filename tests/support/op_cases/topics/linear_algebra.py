"""Matrices, and the special functions."""

import itertools

import numpy as np
from support.op_cases.steps import (
    C64,
    F16,
    F32,
    F64,
    I32,
    INF,
    NAN,
    case,
    differentiated,
    fractions,
    random,
    step,
)

from tfg_dialect.dtypes import DType


def dominant(*shape, dtype=F32):
    """Well conditioned, and positive definite if its lower triangle is mirrored."""
    return random(*shape, dtype=dtype) + np.diag(np.arange(1, shape[-1] + 1) * 6).astype(dtype)


def systems():
    for adjoint in False, True:
        yield differentiated(step("MatrixInverse", dominant(2, 3, 3), adjoint=adjoint))
        yield differentiated(step("MatrixSolve", dominant(2, 3, 3), random(2, 3, 1), adjoint=adjoint))
        yield case("MatrixSolve", dominant(2, 2, dtype=C64), random(2, 2, dtype=C64), adjoint=adjoint)
        for lower in False, True:
            yield case(
                "BandedTriangularSolve", random(2, 2, 4) + 5, random(4, 1), lower=lower, adjoint=adjoint
            )
            inputs = dominant(2, 1, 3, 3, dtype=C64), random(2, 3, 1, dtype=C64)
            yield case("MatrixTriangularSolve", *inputs, lower=lower, adjoint=adjoint)
    ops = "MatrixInverse", "MatrixDeterminant", "LogMatrixDeterminant", "Cholesky", "Lu"
    pivoted = random(3, 3, dtype=F64)
    for op, x in itertools.product(
        ops, (dominant(2, 3, 3), pivoted, np.ones((2, 2), F32), random(2, 0, 0), random(2, 3))
    ):
        yield case(op, x)
    # Where a complex matrix has no factor, TensorFlow leaves the upper triangle unset, so that case has none.
    yield from (case("Cholesky", np.array(x, C64)) for x in ([[4, 9j], [1 + 2j, 5]], [[[4]], [[-1]]]))
    yield case("MatrixSolve", dominant(2, 3, 3), random(3, 1))
    yield case("MatrixTriangularSolve", [[0.0]], [[1.0]])
    for fast, (rows, columns) in itertools.product((False, True), ((4, 2), (2, 4))):
        yield case("MatrixSolveLs", random(rows, columns), random(rows, 2), F64(0.5), fast=fast)
    yield case("TridiagonalSolve", random(2, 3, 4, dtype=F64), random(2, 4, 2, dtype=F64))
    yield case("TridiagonalMatMul", random(1, 4), random(1, 4), random(1, 4), random(4, 2))


def factorizations():
    for shape, full in itertools.product(((2, 3, 2), (2, 3), (0, 2, 2)), (False, True)):
        yield from (case(op, random(*shape), full_matrices=full) for op in ("Qr", "Svd"))
    yield case("Svd", random(2, 3, dtype=C64))
    yield case("Svd", random(2, 3), compute_uv=False)
    yield case("Svd", [[[1.0, INF], [0.0, 1.0]], [[1.0, 0.0], [0.0, 2.0]]])
    for vectors in False, True:
        yield case("SelfAdjointEigV2", dominant(2, 3, 3), compute_v=vectors)
        yield case("Eig", -dominant(3, 3), compute_v=vectors, Tout=DType.COMPLEX64)
    yield case("MatrixSquareRoot", dominant(2, 2, 2))
    yield case("MatrixLogarithm", dominant(2, 2, dtype=C64))


def diagonals():
    for k, align in itertools.product((1, [-1, 2], [-2, -1]), ("RIGHT_LEFT", "LEFT_RIGHT", None)):
        version, attrs = ("V3", {"align": align}) if align else ("V2", {})
        yield [
            step(f"MatrixDiagPart{version}", random(2, 3, 4, dtype=I32), k, 77, **attrs),
            step(f"MatrixSetDiag{version}", np.zeros((2, 3, 4), I32), (0, 0), k, **attrs),
            step(f"MatrixDiag{version}", (0, 0), k, -1, -1, 55, **attrs),
        ]
    for rows, columns in (2, -1), (-1, 5), (5, 5), (1, 3):
        yield case("MatrixDiagV3", random(1, 2), 1, rows, columns, 0.0)
    yield from (case("MatrixDiagPartV3", random(2, 3), k, 0.0) for k in (3, [1, 0]))
    for op, shape in itertools.product(
        ("MatrixDiag", "MatrixDiagPart", "Diag", "DiagPart"), ((2, 2), (2, 0), (3,), ())
    ):
        yield case(op, random(*shape))
    yield from (case("MatrixSetDiag", random(2, 3, dtype=bool), random(size, dtype=bool)) for size in (2, 3))


def special_functions():
    points = np.array([-3, -1.5, -0.3, 0, 0.01, 0.5, 1, 2.5, 9, 30, INF, NAN], F32)
    bessel = [
        f"Bessel{name}"
        for name in ("I0", "I0e", "I1", "I1e", "J0", "J1", "K0", "K0e", "K1", "K1e", "Y0", "Y1")
    ]
    others = "Lgamma Digamma Erfinv Ndtri Dawsn Expint FresnelCos FresnelSin Spence"
    yield from (case(op, points) for op in others.split())
    chances = np.array([1e-30, 1e-8, 0.1, 0.25, 0.26, 0.49, 0.5, 0.75, 0.99, 1 - 2**-23])
    yield case("Ndtri", chances)
    yield case("Erfinv", -chances[2:].astype(F32))
    yield from (case(op, points[points != 0]) for op in bessel)
    yield from (case("Lgamma", fractions(3).astype(dtype)) for dtype in (F16, F64))
    yield from (differentiated(step(op, fractions(3))) for op in ("Lgamma", "Digamma"))
    parameters, finite = np.array([[-1], [0], [0.5], [1], [2], [3]], F32), points[:-2]
    yield from (case(op, parameters, finite) for op in ("Polygamma", "Zeta", "Igamma", "Igammac"))
    yield from (case("Betainc", a, 2.5, points) for a in (0.5, -1.0, [1.0]))


def cases():
    for group in systems, factorizations, diagonals, special_functions:
        yield from group()
