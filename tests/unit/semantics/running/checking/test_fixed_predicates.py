import pytest
from support.programs import F32, define, graph_builder, partitioned_call

import tfg_dialect as tfg
from tfg_dialect.semantics.running.checking.fixed_predicates import FixedPredicates


def is_fixed(choose_operands):
    """Whether a Switch inside a function is, if the function is called once with each of these operands."""
    module = tfg.new_module()
    function = define(module, "f", [F32], lambda g, a: [g.Merge(g.node("Switch", a, g.Less(a, 1)).outputs)])
    body, g = graph_builder(module)
    x = body.add("Placeholder", attrs={"dtype": F32, "shape": ()}).outputs[0]
    for operand in choose_operands(g, x, g.constant(2, F32)):
        partitioned_call(g, function, operand)
    (switch,) = (node for node in function.nodes if node.op_type == "Switch")
    return FixedPredicates(module, tfg.ShapeAnalysis(module)).decide(switch)


@pytest.mark.parametrize(
    ("operands", "expected"),
    [
        (lambda g, x, two: [g.Tanh(two)], True),
        (lambda g, x, two: [two, g.Identity(two)], True),
        (lambda g, x, two: [g.Tanh(x)], False),
        (lambda g, x, two: [two, g.Neg(two)], False),
        (lambda g, x, two: [g.RandomUniform(g.constant([]), dtype=F32)], False),
        (
            lambda g, x, two: [
                g.Merge([g.Neg(side) for side in g.node("Switch", two, g.Less(x, 0)).outputs])
            ],
            False,
        ),
    ],
)
def test_a_predicate_is_fixed_if_no_input_reaches_it(operands, expected):
    assert is_fixed(operands) == expected
