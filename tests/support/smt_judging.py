"""Holds an op's SMT meaning against its kernel, by evaluating the formulas at given inputs."""

from contextlib import contextmanager

import numpy as np
import z3

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.ops.core.computing import evaluate
from tfg_dialect.semantics.ops.core.meanings import apply_meaning
from tfg_dialect.semantics.ops.smt_support.conditions import CURRENT_CASE
from tfg_dialect.semantics.ops.smt_support.conversions import parts_of
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, constant, has_meaning, variable
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor, filled
from tfg_dialect.semantics.ops.smt_support.unspecified import is_platform_choice
from tfg_dialect.semantics.running.solving.inputs import value_in
from tfg_dialect.semantics.running.solving.terms import is_open_result, subterms, unknowns_in

MAX_COMPARED = 12
"""So many elements of each output, spread evenly."""


def assign(model, unknown, value):
    z3.Z3_add_const_interp(model.ctx.ref(), model.model, unknown.decl().ast, value.ast)


def is_covered(array):
    dtype = DType.from_numpy(array.dtype)
    return has_meaning(dtype) or dtype.is_complex


def as_constant(element):
    return constant(DType.from_numpy(element.dtype), element)


class OneInput:
    """The case of one given input. With `hides`, the meaning sees sizes and integers as unknowns."""

    def __init__(self, hides):
        self.hides, self.model, self.unknowns = hides, z3.Model(), {}

    def hidden(self, number, label):
        if not self.hides:
            return number
        if (label, number) not in self.unknowns:
            self.unknowns[label, number] = unknown = z3.Int(f"{label} is {number}")
            assign(self.model, unknown, z3.IntVal(number))
        return self.unknowns[label, number]

    def number(self, size):
        return size if isinstance(size, int) else self.model.eval(size).as_long()

    def tensor(self, array, label, hides_shape):
        def at(index):
            numbers = tuple(map(self.number, index))
            assert all(0 <= i < size for i, size in zip(numbers, array.shape, strict=True)), (
                "read out of range"
            )
            x = as_constant(array[numbers])
            return x if x.integer is None else Scalar(x.dtype, x.term, integer=self.hidden(x.integer, label))

        def flat(position):
            return at([int(i) for i in np.unravel_index(self.number(position), array.shape)])

        shape = [
            self.hidden(n, f"{label}.{axis}") if hides_shape else n for axis, n in enumerate(array.shape)
        ]
        return SymbolicTensor(DType.from_numpy(array.dtype), tuple(shape), at, flat)

    def holds(self, condition):
        condition = condition.term if isinstance(condition, Scalar) else condition
        return condition if isinstance(condition, bool) else bool(self.model.eval(condition))

    def require(self, condition):
        if not self.holds(condition):
            raise ValueError("a requirement is not met")

    def require_each(self, check):
        for index in np.ndindex(*map(self.number, check.shape)):
            self.require(check.test(index))

    def assume(self, fact):
        assert self.holds(fact)

    def as_scalar(self, dtype, size):
        return constant(dtype, self.number(size))


@contextmanager
def in_case(case):
    token = CURRENT_CASE.set(case)
    try:
        yield case
    finally:
        CURRENT_CASE.reset(token)


def _with_true_fmod(term):
    """The meanings of the remainders leave C's `fmod` uninterpreted. All else about them can be compared."""
    for call in filter(is_open_result, subterms(term) if term.num_args() else ()):
        if call.decl().name().startswith("fmod"):
            dtype = DType.FLOAT64 if call.sort() == z3.Float64() else DType.FLOAT32
            x, y = (value_in(z3.Model(), Scalar(dtype, operand)) for operand in call.children())
            return z3.simplify(z3.substitute(term, (call, as_constant(np.fmod(x, y)).term)))
    return term


def judge_element(term, expected):
    """Returns "same", "wrong", or "open" if the term has unknowns that let it be the expected element."""
    wanted, term = as_constant(expected), _with_true_fmod(term)
    if term.eq(wanted.term):
        return "same"
    pairs = zip(parts_of(Scalar(wanted.dtype, term)), parts_of(wanted), strict=True)
    agrees = z3.simplify(z3.And([a.term == b.term for a, b in pairs]))
    if z3.is_true(agrees) or z3.is_false(agrees):
        return "same" if z3.is_true(agrees) else "wrong"
    solver = z3.SimpleSolver()
    solver.add(agrees)
    return "open" if solver.check() == z3.sat else "wrong"


def kernel_outputs(op, inputs, attrs):
    """None if the kernel fails."""
    try:
        return evaluate(op, inputs, attrs)
    except KernelError:
        return None


def tensor_faults(op, inputs, attrs, expected, hides):
    """How the meaning differs from the expected outputs, which are None if the op must fail."""
    with in_case(OneInput(hides)) as case:
        # The length of an operand that holds sizes must be known.
        hidden = [x.dtype not in (np.int32, np.int64) or x.ndim > 1 for x in inputs]
        operands = [case.tensor(x, f"x{n}", hidden[n]) for n, x in enumerate(inputs)]
        if hides and "shrink_axis_mask" in attrs:  # So must strides.
            operands[-1] = OneInput(hides=False).tensor(inputs[-1], "strides", False)
        try:
            outputs = apply_meaning(op, operands, attrs)
        except ValueError:
            return [] if expected is None else ["only the meaning fails"]
        if expected is None:
            return ["the meaning does not fail"]
        return [
            fault for x, array in zip(outputs, expected, strict=True) for fault in _faults(case, x, array)
        ]


def _faults(case, x, expected):
    found = x.dtype.numpy, tuple(map(case.number, x.shape)), case.number(x.size)
    if found != (expected.dtype, expected.shape, expected.size):
        yield f"it gives {found}, not {expected.dtype} {expected.shape}"
        return
    for position in range(0, expected.size, 1 + expected.size // MAX_COMPARED):
        index = [int(i) for i in np.unravel_index(position, expected.shape)]
        views = [x.at(tuple(case.hidden(i, "index") for i in index))]
        views += [x.flat(case.hidden(position, "index"))] if x.flat else []
        for element in views:
            if judge_element(case.model.eval(element.term), expected[*index]) == "wrong":
                yield f"element {index} is {z3.simplify(element.term)}, not {expected[*index]}"
                return


class ScalarMeaning:
    """The formula of an op on scalars. It is built once, and evaluated for the platform of the kernels."""

    def __init__(self, op, dtypes, attrs):
        self.op, self.attrs, self.checks = op, attrs, []
        self.operands = [variable(dtype, f"operand {n}") for n, dtype in enumerate(dtypes)]
        with in_case(self):
            (output,) = apply_meaning(op, [filled((), x) for x in self.operands], attrs)
            self.term = output.at(()).term
        choices = filter(is_platform_choice, unknowns_in(self.term))
        self.term_here = z3.substitute(self.term, *[(choice, z3.BoolVal(False)) for choice in choices])

    def require_each(self, check):
        self.checks.append(check.test(()).term)

    def assume(self, fact):
        """It is one of the checks."""

    def judge(self, values):
        """As `judge_element`. Where the kernel declines, the meaning must leave the result open."""
        model = z3.Model()
        for x, value in zip(self.operands, values, strict=True):
            assign(model, x.term, as_constant(value).term)
        succeeds = all(model.eval(check) for check in self.checks)
        try:
            expected = kernel_outputs(self.op, [*map(np.asarray, values)], self.attrs)
        except Unsupported:
            return "declined" if model.eval(self.term).num_args() else "wrong"
        if expected is None or not succeeds:
            return "same" if expected is None and not succeeds else "wrong"
        return judge_element(model.eval(self.term_here), expected[0][()])
