"""The rule that `fusion` makes of a decomposition: what it recovers, and where it declines."""

import numpy as np
import pytest
from support.sketch import apply

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.errors import OpBug
from tfg_dialect.rules import fusion
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations
from tfg_dialect.semantics.ops.kernel_support.type_sets import type_set

EPSILON = 'attr { name: "epsilon" type: "float" default_value { f: 0.5 } }'


@pytest.fixture(autouse=True)
def registrations():
    with temporary_registrations():
        yield


def declare(formula, inputs=1, outputs=1, more=""):
    arguments = [f'input_arg {{ name: "x{i}" type_attr: "T" }}' for i in range(inputs)]
    arguments += [f'output_arg {{ name: "y{i}" type_attr: "T" }}' for i in range(outputs)]
    tfg.register_op(f'name: "Composite" {" ".join(arguments)} attr {{ name: "T" type: "type" }} {more}')
    tfg.decomposition("Composite")(formula)


def fuse(g, op_type="Composite", fetches=("out",), **options):
    """The fused nodes. Any rewrite is also run before and after."""
    apply(g, fusion(op_type, **options), fetches=fetches)
    return [node for node in g.body.nodes if node.op_type == op_type]


def round_trip(g, attrs, /, **options):
    g.Composite(g.input("a"), name="out", **attrs)
    tfg.choose_interface(g.module, fetches=["out"])
    tfg.run_passes(g.module, "tfg-decompose")
    assert "Composite" not in [node.op_type for node in g.body.nodes]
    (fused,) = fuse(g, **options)
    assert g.lines() == {"a": "Placeholder", "out": "Composite a"}
    return {name: fused.attr(name) for name in attrs}


@pytest.mark.parametrize(("relu", "mode", "order"), [(False, "max", 1), (True, "sum", 2)])
def test_attributes_come_from_constants_steps_and_the_form(g, relu, mode, order):
    def formula(g, x, *, epsilon, axis, keep, relu, mode, order):
        if order not in (1, 2):
            raise tfg.Unsupported("the order must be 1 or 2")
        x = g.Square(x) if order == 2 else g.Abs(x)
        y = (g.Sum if mode == "sum" else g.Max)(g.AddV2(x, epsilon), g.constant([axis]), keep_dims=keep)
        return g.Relu(y) if relu else y

    kinds = {"axis": "int", "order": "int", "keep": "bool", "relu": "bool"}
    more = "".join(f'attr {{ name: "{name}" type: "{kind}" }}' for name, kind in kinds.items())
    more += 'attr { name: "mode" type: "string" allowed_values { list { s: "sum" s: "max" } } }'
    declare(formula, more=more + EPSILON)
    attrs = {"epsilon": 7.25, "axis": -2, "keep": not relu, "relu": relu, "mode": mode, "order": order}
    assert round_trip(g, attrs, attrs={"T": [DType.FLOAT32]}) == attrs


def test_an_attribute_that_the_steps_do_not_hold_needs_its_values_listed(g):
    declare(lambda g, x, *, epsilon: g.Mul(x, 1 / epsilon), more=EPSILON)
    with pytest.raises(tfg.TfgError, match="depends on attribute 'epsilon' but does not contain its value"):
        fusion("Composite")
    assert round_trip(g, {"epsilon": 8.0}, attrs={"epsilon": [4, 8]}) == {"epsilon": 8.0}


def test_steps_may_have_been_decomposed_in_turn(g):
    declare(lambda g, x: g.Neg(g.Softsign(x)))
    round_trip(g, {})


@pytest.mark.parametrize(
    ("constant", "expected"),
    [
        (np.float64(0.25), [0.25]),
        (np.float64(0.1), []),  # No attribute of 32 bits gives it.
        (np.float32(0.1), [float(np.float32(0.1))]),
        (np.float32([0.25, 0.25, 0.25]), []),
        (np.float32([]).reshape(0, 1, 1), []),
    ],
)
def test_the_attribute_must_give_the_very_constant_back(g, constant, expected):
    declare(lambda g, x, *, epsilon: g.Tanh(g.AddV2(x, epsilon)), more=EPSILON)
    a = g.input("a", dtype=DType.from_numpy(constant.dtype))
    g.Tanh(g.Add(g.body.constant(constant), a), name="out")
    assert [node.attr("epsilon") for node in fuse(g)] == expected


@pytest.mark.parametrize(("second", "count"), [(4, 1), (3, 0)])
def test_constants_that_follow_from_an_attribute_must_agree_with_it(g, second, count):
    declare(lambda g, x, *, epsilon: g.Mul(g.Sub(x, epsilon), 2 * epsilon), more=EPSILON)
    two, other = (g.body.constant(np.float32(number)) for number in (2, second))
    g.Mul(g.Sub(g.input("a"), two), other, name="out")
    assert len(fuse(g)) == count


@pytest.mark.parametrize(("dtype", "count"), [(DType.FLOAT32, 1), (DType.COMPLEX64, 0)])
def test_a_form_is_fused_only_for_the_types_that_have_it(g, dtype, count):
    g.Square(g.Sub(g.input("a", dtype=dtype), g.input("b", dtype=dtype)), name="out")
    assert len(fuse(g, "SquaredDifference")) == count


def test_an_inner_node_that_is_needed_elsewhere_prevents_it(g):
    g.Square(g.Sub(g.input("a"), g.input("b"), name="inner"), name="out")
    assert not fuse(g, "SquaredDifference", ["out", "inner"])


@pytest.mark.parametrize(("fetches", "count"), [(["out:0", "out:1"], 1), (["out:0", "out:2"], 0)])
def test_so_does_an_output_that_the_op_lacks(g, fetches, count):
    g.UniqueWithCountsV2(g.input("a", (4,)), g.body.constant([0], DType.INT32), name="out")
    assert len(fuse(g, "UniqueV2", fetches)) == count


def test_several_outputs_keep_their_order(g):
    declare(lambda g, x: [sine := g.Sin(x), g.Exp(sine), g.Cos(x)], outputs=3)
    a = g.input("a")
    cosine, sine = g.Cos(a), g.Sin(a)
    g.Pack([cosine, g.Exp(sine), sine], name="out")
    name = fuse(g)[0].node_name
    assert g.lines() == {"a": "Placeholder", name: "Composite a", "out": f"Pack {name}:2 {name}:1 {name}"}


@pytest.mark.parametrize("part", [tfg.kernel, tfg.shape_rule])
@pytest.mark.parametrize(
    ("shape", "any_shape", "count"),
    [((3, 3), False, 1), ((3,), False, 0), ((None, 3), False, 0), (None, False, 0), ((None, 3), True, 1)],
)
def test_a_part_of_its_own_must_be_known_to_take_the_shapes(g, part, shape, any_shape, count):
    declare(lambda g, x, y: g.Neg(g.Mul(x, y)), inputs=2)

    @part("Composite")
    def without_broadcasting(x, y):
        if x.shape is not None and y.shape is not None and len(x.shape) != len(y.shape):
            raise ValueError("the ranks differ")
        return -(x * y) if part is tfg.kernel else x.shape

    g.Neg(g.Mul(g.input("a"), g.input("b", shape)), name="out")
    assert len(fuse(g, any_shape=any_shape)) == count


@pytest.mark.parametrize(("dtype", "count"), [(DType.FLOAT32, 1), (DType.FLOAT64, 0)])
def test_a_kernel_of_its_own_must_take_the_type(g, dtype, count):
    declare(lambda g, x: g.Neg(g.Abs(x)))
    tfg.kernel("Composite", types=type_set("float32"))(lambda x: -abs(x))
    g.Neg(g.Abs(g.input("a", dtype=dtype)), name="out")
    assert len(fuse(g)) == count


def declines(g, x):
    raise tfg.Unsupported("not today")


@pytest.mark.parametrize(
    ("formula", "counts", "message"),
    [
        (lambda g, x: x, (1, 1), "each output of its decomposition must be computed by an op"),
        (lambda g, x, y: g.Neg(x), (2, 1), "its decomposition does not use input 1"),
        (lambda g, x: [g.Neg(x)] * 2, (1, 2), "two of its outputs are the same value"),
        (lambda g, x, y: [g.Neg(x), g.Neg(y)], (2, 2), "not computed from a common value"),
        (lambda g, x: g.RandomShuffle(x), (1, 1), "its RandomShuffle has side effects"),
        (declines, (1, 1), "decomposed and run: not today"),
    ],
)
def test_a_decomposition_that_gives_no_pattern_is_an_error(formula, counts, message):
    declare(formula, *counts)
    with pytest.raises(tfg.TfgError, match=f"cannot make a rule that fuses 'Composite': .*{message}"):
        fusion("Composite")


def test_other_mistakes_are_named():
    with pytest.raises(tfg.TfgError, match="no decomposition; did you mean 'Softsign'"):
        fusion("Softsing")
    with pytest.raises(tfg.TfgError, match="no attribute 'kk'"):
        fusion("InTopK", attrs={"kk": [1]})
    with pytest.raises(tfg.TfgError, match="needs a list of values for 'k'"):
        fusion("InTopK", attrs={"k": 1})
    declare(lambda g, x: g.Neg(x, alpha=1))
    with pytest.raises(OpBug, match="Neg has no attribute 'alpha'"):
        fusion("Composite")
