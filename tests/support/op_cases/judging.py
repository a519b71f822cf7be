"""Holds our kernels, shape rules and gradients against TensorFlow's answer to a case."""

import math
import zlib
from pathlib import Path
from random import Random

import numpy as np
from support.op_cases.recording import TOLERANCES, digest_of, flat_inputs, is_scratch
from support.op_cases.steps import CHECKPOINT, variables_as_arguments
from support.programs import define, graph_builder

import tfg_dialect as tfg
from tfg_dialect.dtypes import DType
from tfg_dialect.ir import traits
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.semantics.ops.core.computing import (
    evaluate,
    evaluate_exactly,
    has_kernel,
    is_exact,
    may_be_exact,
)
from tfg_dialect.semantics.ops.core.faults import declared_dtypes
from tfg_dialect.semantics.ops.core.inference import has_shape_rule, infer
from tfg_dialect.semantics.ops.kernel_support.values import Ref, SessionState, dereference
from tfg_dialect.semantics.ops.shape_support.dims import Symbol
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.running.executor import Executor

LIBRARY = tfg.new_module()
"""Holds the functions of all cases."""
FREE_OF_SIGN = "Svd", "SelfAdjointEigV2", "Eig"
"""Their basis vectors are defined only up to a factor of magnitude 1."""


def faults(steps, answer):
    """All the ways in which we differ from TensorFlow on one case."""
    completed = with_all_attributes(steps)
    found = [*shape_faults(completed, answer)][:1]
    if all(has_kernel(op) for op, _, _ in steps):
        found += kernel_faults(completed, answer)
    if "gradients" in answer:
        found += gradient_faults(completed, answer)
    return [f"{describe_case(steps)}: {fault}" for fault in found]


def with_all_attributes(steps):
    """Adds the defaults, and the types and counts that follow from the inputs."""
    completed, output_dtypes = [], []

    def dtype_of(x):
        return output_dtypes[x[0]][x[1]] if isinstance(x, tuple) else DType.from_numpy(x.dtype)

    for op, inputs, given in steps:
        signature = tensorflow_signature(op)
        attrs = {name: to_python(default) for name, default in signature.defaults.items()}
        for arg, operand in reversed([*zip(signature.inputs, inputs, strict=True)]):
            dtypes = [*map(dtype_of, operand if isinstance(operand, list) else [operand])]
            implied = {arg.number_attr: len(dtypes), arg.type_list_attr: tuple(dtypes)}
            attrs |= implied | ({arg.type_attr: dtypes[0]} if dtypes else {})
        attrs.pop("", None)
        attrs |= {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
        attrs = {
            name: in_library(value) if isinstance(value, dict) else value for name, value in attrs.items()
        }
        completed.append((op, inputs, attrs))
        output_dtypes.append(declared_dtypes(signature.outputs, attrs))
    return completed


def in_library(function):
    """Defines what `steps.function` describes, once, and refers to it."""

    def body(g, *arguments):
        def operand(x):
            if isinstance(x, list):
                return [*map(operand, x)]
            return outputs[x[0]][x[1]] if isinstance(x, tuple) else g.constant(x, None)

        outputs = [g.node("IdentityN", list(arguments)).outputs]
        for op, inputs, attrs in function["steps"]:
            outputs.append(g.node(op, *operand(inputs), **attrs).outputs)
        return operand(function["results"])

    if (name := f"f{digest_of(function)}") not in tfg.functions_of(LIBRARY):
        define(LIBRARY, name, function["arguments"], body)
    return tfg.FuncAttr.of(name)


def session_for(steps):
    state = SessionState(seed=0)
    state.checkpoint = Path(CHECKPOINT)
    if any(isinstance(value, tfg.FuncAttr) for _, _, attrs in steps for value in attrs.values()):
        Executor(LIBRARY, state, max_steps=20_000, max_depth=10)  # It lets the kernels call functions.
    return state


def interpret(steps, describe, apply):
    """Yields the outputs of each step."""
    results = []
    for op, inputs, attrs in steps:
        values = [results[x[0]][x[1]] if isinstance(x, tuple) else describe(x) for x in flat_inputs(inputs)]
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


def is_drawn_alike(got, expected):
    """The Kolmogorov-Smirnov distance of two samples of 800 is below 0.1, and their spreads agree."""
    ours, theirs = (np.sort(x.astype(float).ravel()) for x in (got, expected))
    points = np.concatenate([ours, theirs])
    distance = np.abs(np.searchsorted(ours, points, "right") - np.searchsorted(theirs, points, "right")).max()
    return distance < 0.1 * ours.size and abs(ours.std() - theirs.std()) < 0.1 * theirs.std()


def present(value):
    return value.variable.value if isinstance(value, Ref) else value


def kernel_faults(steps, answer):
    state, exact = session_for(steps), True
    names = iter(["step", *(f"step_{i}" for i in range(1, len(steps)))])  # As TensorFlow named them.

    def apply(op, values, attrs):
        nonlocal exact
        outputs = evaluate(op, values, attrs, state=state, node_name=next(names))
        dtypes = [DType.from_numpy(x.dtype) for x in map(present, outputs) if isinstance(x, np.ndarray)]
        if exact and not all(is_exact(op, dtype) for dtype in dtypes):
            # What folding takes for exact on these very inputs must be so too.
            is_plain = all(isinstance(x, np.ndarray) for x in values)
            exact = is_plain and may_be_exact(op, dtypes) and evaluate_exactly(op, values, attrs) is not None
        return outputs

    try:
        for i, outputs in enumerate(interpret(steps, read_only, apply)):
            op, inputs, attrs = steps[i]
            pairs = zip(outputs, answer["outputs"][i], strict=True) if "outputs" in answer else ()
            for index, (got, expected) in enumerate(pairs):
                if expected is None or is_scratch(op, attrs, index):
                    continue
                got = dereference(got)
                if index > 0 and op in FREE_OF_SIGN:
                    got, expected = np.abs(got), np.abs(expected)
                if (got.dtype, got.shape) != (expected.dtype, expected.shape):
                    yield f"{op} gives {got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"
                elif tfg.node_class(op).has_trait(traits.Random):
                    if not is_drawn_alike(got, expected):
                        yield f"{op} has another distribution"
                elif np.any(wrong := differences(got, expected, exact)):
                    at = [x[wrong][:6] for x in inputs if getattr(x, "shape", None) == got.shape]
                    yield f"{op} gives {got[wrong][:6]}, not {expected[wrong][:6]}, at {at}"
    except tfg.TfgError as error:
        if "outputs" in answer:
            yield f"TensorFlow has an answer, but: {error}"
    else:
        if "outputs" not in answer:
            yield "only TensorFlow fails"


def describe_case(steps):
    def shown(x):
        return (
            (x.tolist() if x.dtype == np.int32 and x.size < 7 else f"{x.dtype}{x.shape}")
            if isinstance(x, np.ndarray)
            else x
        )

    return "; ".join(f"{op}{[*map(shown, flat_inputs(inputs))]} {attrs or ''}" for op, inputs, attrs in steps)


def inferred(steps, describe):
    def apply(op, values, attrs):
        return infer(op, values, attrs) if has_shape_rule(op) else [TensorInfo()]

    return list(interpret(steps, describe, apply))


def hiding(rng, sizes):
    """Describes an array with parts left out at random. `sizes` learns what each symbol stands for."""

    def symbol(size):
        sizes[(new := Symbol()).unknowns[0]] = size
        return new

    def describe(array):
        whole, choice = TensorInfo.of_constant(array), rng.randrange(8)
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
    describe = hiding(Random(seed), sizes) if seed else TensorInfo.of_constant
    for (op, _, _), infos, reals in zip(steps, inferred(steps, describe), answer["outputs"], strict=True):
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

    for (op, _, attrs), infos, shapes in zip(steps, inferred(steps, describe), answer["shapes"], strict=True):
        for index, (info, theirs) in enumerate(zip(infos, shapes, strict=True)) if has_shape_rule(op) else ():
            if op in FREE_OF_SIGN and is_scratch(op, attrs, index):
                continue  # TensorFlow infers an empty vector, and gives a scalar.
            ours = info.static_shape
            if theirs is not None and (
                ours is None or any(a is None and b is not None for a, b in zip(ours, theirs, strict=False))
            ):
                yield f"{op} infers {ours} where TensorFlow infers {theirs}"


def shape_faults(steps, answer):
    """A rule must be sound however little it is told, and tell at least as much as TensorFlow's."""
    try:
        if "outputs" in answer:
            first = zlib.crc32(describe_case(steps).encode())
            for seed in 0, *range(first, first + 8):
                yield from unsound_claims(steps, answer, seed)
        elif answer["is_built"]:
            # On inputs that the op rejects, a rule may decline, but it must not crash.
            inferred(steps, TensorInfo.of_constant)
        # TensorFlow overlooks that a comparison without the shape error may give a scalar.
        if answer["shapes"] and steps[0][2].get("incompatible_shape_error", True):
            yield from imprecise_claims(steps, answer)
    except tfg.TfgError as error:
        if "outputs" in answer:
            yield f"TensorFlow runs it, but: {error}"


def gradient_faults(steps, answer):
    """The gradient of the n-th element of each result is cos(n), so that elements cannot be mixed up."""
    steps, variables = variables_as_arguments(steps)
    held = {*map(id, variables)}
    arrays = [x for _, inputs, _ in steps for x in flat_inputs(inputs) if isinstance(x, np.ndarray)]
    floats = {id(x): x for x in arrays if x.dtype.kind == "f"}

    def forward(g, *arguments):
        given = dict(zip(floats, arguments, strict=True))
        *_, outputs = interpret(
            steps,
            lambda x: given[id(x)] if id(x) in given else g.constant(x, None),
            lambda op, values, attrs: g.node(op, *values, **attrs).outputs,
        )
        return [y for y in outputs if tfg.dtype_of(y).is_floating]

    module, dtypes = tfg.new_module(), [DType.from_numpy(x.dtype) for x in floats.values()]
    define(
        module,
        "f",
        [DType.RESOURCE if key in held else dtype for key, dtype in zip(floats, dtypes, strict=True)],
        forward,
    )
    body, g = graph_builder(module)
    ys = [y for y in answer["outputs"][-1] if y.dtype.kind == "f"]
    dys = [np.cos(np.arange(y.size, dtype=y.dtype)).reshape(y.shape) for y in ys]

    def in_variable(x):
        handle = g.VarHandleOp(dtype=DType.from_numpy(x.dtype), shape=x.shape, shared_name=f"v{id(x)}")
        return body.add(
            "Identity", [handle], controls=[g.node("AssignVariableOp", handle, g.constant(x, None)).control]
        ).outputs[0]

    inputs = [in_variable(x) if id(x) in held else g.constant(x, None) for x in (*floats.values(), *dys)]
    body.add("SymbolicGradient", [inputs], {"f": "f", "Tout": dtypes}, name="gradient")
    tfg.choose_interface(module, fetches=(fetches := [f"gradient:{i}" for i in range(len(dtypes))]))
    try:
        tfg.run_passes(module, "tfg-inline-symbolic-gradient")
        gradients = tfg.Interpreter(module).run({}, fetches).values()
    except tfg.TfgError as error:
        yield f"TensorFlow has a gradient, but: {error}"
        return
    for index, (got, expected) in enumerate(zip(gradients, answer["gradients"], strict=True)):
        is_alike = (got.dtype, got.shape) == (expected.dtype, expected.shape)
        if not is_alike or not np.allclose(got, expected, rtol=1e-4, atol=1e-5, equal_nan=True):
            yield f"the gradient of input {index} is {got}, not {expected}"
