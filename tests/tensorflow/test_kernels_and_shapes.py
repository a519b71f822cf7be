"""Compares every kernel and shape rule with TensorFlow."""

import math
import os
import pickle
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from support import kernel_cases

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.kernels import (
    KernelError,
    SessionState,
    Unsupported,
    dereference,
    evaluate,
    has_kernel,
    is_exact,
    kernel_names,
)
from tfg_dialect.semantics.shapes import (
    ShapeError,
    Symbol,
    TensorInfo,
    has_shape_rule,
    infer,
    shape_rule_names,
)

pytestmark = pytest.mark.skipif("TFG_REFERENCE" not in os.environ, reason="TFG_REFERENCE is not set")

TOLERANCES = {"float16": 1e-2, "bfloat16": 6e-2, "float32": 2e-5, "complex64": 2e-5, "float64": 1e-11}


def converted(value, convert):
    if isinstance(value, list | tuple):
        return type(value)(converted(item, convert) for item in value)
    return convert(value)


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    """For each op, the cases that it occurs in, each with TensorFlow's answer."""
    folder = tmp_path_factory.mktemp("reference")
    cases = kernel_cases.all_cases(folder)

    def numbered(attrs):
        return {k: converted(v, lambda x: int(x) if isinstance(x, DType) else x) for k, v in attrs.items()}

    (folder / "cases").write_bytes(pickle.dumps([[(op, xs, numbered(a)) for op, xs, a in c] for c in cases]))
    python = Path(os.environ["TFG_REFERENCE"], "tf-python")
    script = Path(kernel_cases.__file__).with_name("kernel_reference.py")
    done = subprocess.run(
        [python, script, folder / "cases", folder / "answers"], capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout[-100:] + done.stderr[-2000:]
    by_op = defaultdict(list)
    for steps, answer in zip(cases, pickle.loads((folder / "answers").read_bytes()), strict=True):
        for op in {op for op, _, _ in steps}:
            by_op[op].append((steps, answer))
    return by_op


def interpret(steps, answer, describe, apply):
    """Yields the outputs of each step. TensorFlow has filled in the attributes, if it could build the ops."""
    results = []
    for i, (op, inputs, attrs) in enumerate(steps):
        if "attrs" in answer:
            attrs = {
                k: converted(v, lambda x: DType(x["dtype"]) if isinstance(x, dict) else x)
                for k, v in answer["attrs"][i].items()
            }
        flat = [x for operand in inputs for x in (operand if isinstance(operand, list) else [operand])]
        values = [results[x[0]][x[1]] if isinstance(x, tuple) else describe(x) for x in flat]
        results.append(apply(op, values, attrs))
        yield results[-1]


def read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


def differences(got, expected, exact):
    """Where two arrays of one type and shape differ."""
    tolerance = TOLERANCES.get(expected.dtype.name)
    if tolerance is None:
        return got != expected
    with np.errstate(all="ignore"):
        a, b = got.astype(complex), expected.astype(complex)
        if exact:
            return ((a != b) | (np.signbit(a.real) != np.signbit(b.real))) & ~(np.isnan(a) & np.isnan(b))
        return ~np.isclose(a, b, tolerance, tolerance, equal_nan=True)


def kernel_faults(steps, answer):
    state, exact = SessionState(), True

    def apply(op, values, attrs):
        return evaluate(op, values, attrs, state=state, node_name=op)

    try:
        for i, outputs in enumerate(interpret(steps, answer, read_only, apply)):
            op = steps[i][0]
            pairs = zip(outputs, answer["outputs"][i], strict=True) if "outputs" in answer else ()
            for index, (got, expected) in enumerate(pairs):
                if expected is None or is_scratch(op, steps[i][2], index):
                    continue
                got = dereference(got)
                if (got.dtype, got.shape) != (expected.dtype, expected.shape):
                    yield f"{op} gives {got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"
                    continue
                exact = exact and is_exact(op, DType.from_numpy(got.dtype))
                if np.any(wrong := differences(got, expected, exact)):
                    at = [x[wrong][:6] for x in steps[i][1] if getattr(x, "shape", None) == got.shape]
                    yield f"{op} gives {got[wrong][:6]}, not {expected[wrong][:6]}, at {at}"
    except (KernelError, Unsupported) as error:
        if "outputs" in answer:
            yield f"TensorFlow has an answer, but: {error}"
    else:
        if "error" in answer:
            yield f"only TensorFlow fails: {answer['error']}"


def is_scratch(op, attrs, index):
    """Outputs whose content TensorFlow leaves undefined."""
    if op.startswith("FusedBatchNorm"):
        return index >= (5 if attrs.get("is_training", True) else 3)
    return op == "TensorArrayV3"


def describe_case(steps):
    def shown(x):
        return (
            (x.tolist() if x.dtype == np.int32 and x.size < 7 else f"{x.dtype}{x.shape}")
            if isinstance(x, np.ndarray)
            else x
        )

    return "; ".join(f"{op}{converted(inputs, shown)} {attrs or ''}" for op, inputs, attrs in steps)


@pytest.mark.parametrize("op", kernel_names())
def test_kernel(op, answered):
    cases = [(steps, answer) for steps, answer in answered[op] if all(has_kernel(s[0]) for s in steps)]
    assert any("outputs" in answer for _, answer in cases), "no case that TensorFlow runs"
    faults = [f"{describe_case(c)}: {fault}" for c, answer in cases for fault in kernel_faults(c, answer)]
    assert not faults, "\n".join(faults)


def inferred(steps, answer, describe):
    def apply(op, values, attrs):
        return infer(op, values, attrs) if has_shape_rule(op) else [TensorInfo()]

    return list(interpret(steps, answer, describe, apply))


def hiding(rng, sizes):
    """Describes an array with parts left out at random. `sizes` learns what each symbol stands for."""

    def symbol(size):
        sizes[(new := Symbol()).unknowns[0]] = size
        return new

    def describe(array):
        whole, choice = TensorInfo.of_constant(array), rng.integers(8)
        if choice < 3:
            return whole
        if choice < 5 and whole.elements:
            elements = [
                e if rng.random() < 0.6 else symbol(e) if 0 <= e < 2**15 and choice == 3 else None
                for e in whole.elements
            ]
            return TensorInfo(whole.shape, tuple(elements))
        return TensorInfo(
            None if choice == 7 else tuple(symbol(d) if rng.random() < 0.4 else d for d in array.shape)
        )

    return describe


def contradicts(claimed, real, sizes):
    """Whether the claimed numbers cannot be the real ones. A symbol that is new takes its size from here."""
    if len(claimed) != len(real):
        return True
    for claim, number in zip(claimed, real, strict=True):
        if isinstance(claim, Symbol):
            if len(claim.unknowns) == claim.factor == 1:
                sizes.setdefault(claim.unknowns[0], max(number, 0))
            known = all(unknown in sizes for unknown in claim.unknowns)
            claim = claim.factor * math.prod(sizes[u] for u in claim.unknowns) if known else None
        if claim not in (None, number):
            return True
    return False


def unsound_claims(steps, answer, seed):
    sizes = {}
    describe = hiding(np.random.default_rng(seed), sizes) if seed else TensorInfo.of_constant
    for (op, _, _), infos, reals in zip(
        steps, inferred(steps, answer, describe), answer["outputs"], strict=True
    ):
        for info, real in zip(infos, reals, strict=True) if has_shape_rule(op) else ():
            if real is None or info.shape is None:
                continue
            if contradicts(info.shape, real.shape, sizes) or (
                info.elements and contradicts(info.elements, real.ravel().tolist(), sizes)
            ):
                yield f"{op} claims {info} of shape {real.shape} (seed {seed})"


def imprecise_claims(steps, answer):
    def describe(array):
        if array.dtype in (np.int32, np.int64):
            return TensorInfo.of_constant(array)
        return TensorInfo.of_shape((None, *array.shape[1:])[: array.ndim])

    for (op, _, _), infos, shapes in zip(
        steps, inferred(steps, answer, describe), answer["shapes"], strict=True
    ):
        for info, theirs in zip(infos, shapes, strict=True) if has_shape_rule(op) else ():
            ours = info.static_shape
            if theirs is not None and (
                ours is None or any(a is None and b is not None for a, b in zip(ours, theirs, strict=False))
            ):
                yield f"{op} infers {ours} where TensorFlow infers {theirs}"


@pytest.mark.parametrize("op", shape_rule_names())
def test_shape_rule(op, answered):
    assert any("outputs" in answer or answer["shapes"] for _, answer in answered[op]), (
        "no case that TensorFlow runs"
    )
    faults = []
    for number, (steps, answer) in enumerate(answered[op]):
        found = []
        try:
            if "outputs" in answer:
                for seed in 0, *range(8 * number + 1, 8 * number + 9):
                    found += unsound_claims(steps, answer, seed)
            elif "attrs" in answer:
                # On inputs that the op rejects, a rule may raise a ShapeError but nothing else.
                inferred(steps, answer, TensorInfo.of_constant)
            # TensorFlow overlooks that a comparison without the shape error may give a scalar.
            if answer["shapes"] and "incompatible_shape_error" not in steps[0][2]:
                found += imprecise_claims(steps, answer)
        except ShapeError as error:
            if "outputs" in answer:
                found.append(f"TensorFlow runs it, but: {error}")
        faults += [f"{describe_case(steps)}: {fault}" for fault in found[:1]]
    assert not faults, "\n".join(faults)
