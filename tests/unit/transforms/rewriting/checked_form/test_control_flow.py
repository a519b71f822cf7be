"""What branches and loops carry in the checked form. The check compares each result with the interpreter's."""

import pytest
from support.exports import Export, assert_checked_form, names_of
from support.programs import ControlFlowProgram, define

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.ir.regions import nested_nodes

F32, I32, BOOL, LIST, HANDLE = DType.FLOAT32, DType.INT32, DType.BOOL, DType.VARIANT, DType.RESOURCE
CONVERT = "tfg-to-checked-form{optimize=false}"


class Program(ControlFlowProgram):
    def converted(self, result, passes=CONVERT):
        self.body.add("Identity", [result], name="out")
        tfg.choose_interface(self.module, fetches="out")
        assert "out:0" in tfg.check_passes(self.module, passes).checked
        assert_checked_form(self.module)
        return nested_nodes(self.module)


def loops(nodes):
    return [node for node in nodes if isinstance(node, tfg.WhileRegionOp)]


def test_a_loop_carries_only_what_changes_and_is_needed():
    p = Program()
    x, shape = p.input(shape=(2, 3)), p.g.constant([3, 2])
    results = p.repeat(p.g, 3, lambda g, i, x, s, idle: [g.Neg(x), g.Identity(s), g.Exp(idle)], x, shape, x)
    nodes = p.converted(p.g.Reshape(*results[:2]))
    assert [len(loop.outputs) for loop in loops(nodes)] == [2]
    assert tfg.shape_of(nodes[-1].outputs[0]) == (3, 2)


def test_a_constant_that_changes_only_in_a_later_iteration_is_carried():
    p = Program()
    zeros = [p.g.constant(0.0, F32) for _ in range(3)]
    results = p.repeat(p.g, 3, lambda g, i, a, b, c: [b, c, g.AddV2(c, 1)], *zeros)
    assert len(loops(p.converted(p.g.AddV2(p.input(), results[0])))[0].outputs) == 4


def test_a_value_that_grows_gets_an_unknown_size():
    p = Program()
    (grown,) = p.repeat(p.g, 2, lambda g, i, x: [g.ConcatV2([x, x], g.constant(0))], p.input())
    assert tfg.shape_of(loops(p.converted(grown))[0].outputs[1]) == (None,)
    with pytest.raises(tfg.TfgError, match="a value has different shapes in its branches or iterations"):
        tfg.run_passes(p.module, "tfg-lower-to-stablehlo")


def test_a_shape_comes_back_out_of_a_stack_as_a_constant():
    p = Program()
    x, stack = (
        p.input(shape=(2, 3)),
        p.g.EmptyTensorList(p.g.constant(-1), p.g.constant(4), element_dtype=I32),
    )
    x, stack = p.repeat(p.g, 4, lambda g, i, x, s: [g.Sin(x), g.TensorListPushBack(s, g.Shape(x))], x, stack)

    def back(g, i, x, stack):
        stack, shape = g.node("TensorListPopBack", stack, g.constant(-1), element_dtype=I32).outputs
        return [g.Reshape(g.Cos(x), shape), stack]

    nodes = p.converted(p.repeat(p.g, 4, back, x, stack)[0])
    assert [[*map(tfg.shape_of, loop.outputs)] for loop in loops(nodes)] == [[(), (2, 3)]] * 2


def test_different_constants_in_a_stack_are_kept_apart():
    p = Program()
    stack = p.g.EmptyTensorList(p.g.constant(-1), p.g.constant(4), element_dtype=F32)
    stack = p.g.TensorListPushBack(stack, p.g.constant(5.0, F32))
    (stack,) = p.repeat(p.g, 1, lambda g, i, s: [g.TensorListPushBack(s, g.constant(7.0, F32))], stack)
    stack, last = p.g.node("TensorListPopBack", stack, p.g.constant(-1), element_dtype=F32).outputs
    first = p.g.node("TensorListPopBack", stack, p.g.constant(-1), element_dtype=F32).outputs[1]
    nodes = p.converted(p.g.Mul(p.input(), p.g.Sub(first, last)))
    assert LIST not in [tfg.dtype_of(value) for node in nodes for value in node.outputs]


def test_a_list_whose_items_differ_in_shape_stays_a_list():
    p = Program()
    items = p.g.TensorListReserve(p.g.constant([-1]), p.g.constant(2), element_dtype=F32)
    for index, size in enumerate([2, 3]):
        items = p.g.TensorListSetItem(items, p.g.constant(index), p.input(shape=(size,)))
    nodes = p.converted(p.g.TensorListGetItem(items, p.g.constant(0), p.g.constant([-1]), element_dtype=F32))
    assert "TensorListReserve" in [node.op_type for node in nodes]
    with pytest.raises(tfg.TfgError, match="its items differ in shape"):
        tfg.run_passes(p.module, "tfg-lower-to-stablehlo")


@pytest.mark.parametrize("op", ["If", "XlaIf"])
def test_what_only_one_branch_computes_gets_a_stand_in(op):
    p = Program()
    x = p.input()
    optional, _ = p.branch(
        lambda g, x: [g.OptionalFromValue([g.Exp(x)]), x],
        lambda g, x: [g.OptionalNone(), g.FakeParam(dtype=F32, shape=())],
        [LIST, F32],
        x,
        op=op,
    )
    nodes = p.converted(p.g.OptionalHasValue(optional))
    assert [[*map(tfg.dtype_of, node.outputs)] for node in nodes if node.regions] == [[BOOL]]


def test_a_variable_that_a_branch_chooses_is_refused():
    p = Program()
    v, w = (p.g.VarHandleOp(dtype=F32, shape=(2,), shared_name=name) for name in "vw")
    (chosen,) = p.branch(lambda g, v, w: v, lambda g, v, w: w, [HANDLE], v, w)
    with pytest.raises(tfg.TfgError, match="it chooses between variables at run time"):
        p.converted(p.g.ReadVariableOp(chosen, dtype=F32))


def test_a_read_of_a_tf1_variable_shows_the_write_that_comes_before_its_user():
    p = Program()
    variable = p.g.VariableV2(dtype=F32, shape=(2,))
    read, added = p.g.Identity(variable, T=F32), p.g.node("AssignAdd", variable, p.input(), T=F32)
    nodes = p.converted(p.body.add("Neg", [read], controls=[added.control]).outputs[0])
    assert [node.op_type for node in nodes] == ["AddV2", "Neg"] and nodes[1].inputs == nodes[0].outputs


def test_a_view_of_a_tf1_variable_that_is_written_meanwhile_is_refused():
    p = Program()
    variable = p.g.VariableV2(dtype=F32, shape=(2,))
    view, added = (
        p.g.Reshape(variable, p.g.constant([1, 2]), T=F32),
        p.g.node("AssignAdd", variable, p.input(), T=F32),
    )
    with pytest.raises(tfg.TfgError, match="may share the buffer of a TF1 variable"):
        p.converted(p.body.add("Neg", [view], controls=[added.control]).outputs[0])


def test_nested_loops_are_not_traced_an_exponential_number_of_times():
    p = Program()

    def nest(depth):
        return lambda g, i, x: p.repeat(g, 1, nest(depth - 1), x) if depth else [g.Neg(x)]

    assert len(loops(p.converted(p.repeat(p.g, 1, nest(24), p.input())[0]))) == 25


def test_a_long_chain_of_calls_needs_no_recursion():
    p = Program()
    x = p.input()
    callee = p.function([x], lambda g, x: g.Neg(x))
    for _ in range(1200):
        callee = p.function([x], lambda g, x, inner=callee: g.PartitionedCall([x], f=inner, Tout=[F32]))
    define(
        p.module,
        "main",
        [F32],
        lambda g, x: g.PartitionedCall([g.EnsureShape(x, shape=(2,))], f=callee, Tout=[F32]),
    )
    tfg.graph_of(p.module).detach()
    tfg.run_passes(p.module, CONVERT)
    assert [node.op_type for node in nested_nodes(p.module)] == ["EnsureShape", "Neg"]


def test_a_batched_function_is_a_plain_call():
    p = Program()
    x = p.input()
    settings = {"num_batch_threads": 1, "max_batch_size": 4, "batch_timeout_micros": 0, "Tout": [F32]}
    batched = p.g.BatchFunction([x], [], f=p.function([x], lambda g, x: g.Neg(x)), **settings)
    assert [node.op_type for node in p.converted(batched)] == ["Neg"]


@pytest.mark.parametrize(("least", "ops"), [(4, ["Fill"]), (3, ["Maximum", "Minimum", "Pack", "Fill"])])
def test_a_size_that_is_clipped_to_one_number_is_known(least, ops):
    p = Program()
    size = p.g.Minimum(p.g.constant(4), p.g.Maximum(p.g.constant(least), p.input(I32, ())))
    nodes = p.converted(p.g.Fill(p.g.Pack([size]), p.input(shape=())))
    assert [node.op_type for node in nodes if node.op_type != "Const"] == ops


def test_the_scratch_output_of_a_batch_norm_is_no_obstacle():
    p = Program()
    x, scale = p.input(shape=(2, 1, 1, 2)), p.input()
    y, *_, mean, variance, scratch = p.g.node("FusedBatchNormV3", x, *[scale] * 4).outputs
    p.converted(p.g.FusedBatchNormGradV3(y, x, scale, mean, variance, scratch))
    assert tfg.check_passes(p.module, "tfg-lower-to-stablehlo").runtime == "XLA"


def test_a_call_that_passes_another_type_is_refused():
    p = Program()
    callee = p.function([p.input()], lambda g, x: g.Mul(x, 2))
    with pytest.raises(tfg.TfgError, match="it is given int32 for an input of float32"):
        p.converted(p.g.PartitionedCall([p.input(I32)], f=callee, Tout=[F32]))


def test_a_tf1_branch_that_assigns_or_may_fail_runs_only_if_it_is_taken():
    p = Program()
    variable, divisor = p.g.VariableV2(dtype=I32, shape=()), p.input(I32, ())
    is_zero = p.g.Equal(divisor, 0)
    other, zero = p.g.node("Switch", divisor, is_zero).outputs
    reference = p.g.node("RefSwitch", variable, is_zero, T=I32).outputs[0]
    added = p.g.Identity(p.g.AssignAdd(reference, p.g.FloorDiv(12, other), T=I32), T=I32)
    merged, index = p.g.node("Merge", [added, zero]).outputs
    p.body.add("Identity", [p.g.AddV2(merged, index)], name="out")
    tfg.choose_interface(p.module, fetches="out")
    tfg.run_passes(p.module, CONVERT)
    assert_checked_form(p.module)
    export, name = Export(p.module), names_of(p.module)[0][0]
    assert [export.run({name: n})["out"] for n in (4, 0, 6)] == [3, 1, 5]


def test_a_value_may_leave_a_tf1_branch_for_another_of_the_same_predicate():
    """The gradient of a conditional is wired like this."""
    p = Program()
    x, outer, inner = p.input(), p.input(BOOL, ()), p.input(BOOL, ())
    unused, taken = p.g.node("Switch", x, outer).outputs
    low, high = p.g.node("Switch", forward := p.g.Exp(taken), inner).outputs
    y = p.g.Merge([p.g.Neg(unused), p.g.Merge([p.g.Sin(low), p.g.Cos(high)])])
    other, again = p.g.node("Switch", y, outer).outputs
    nodes = p.converted(p.g.Merge([p.g.Mul(again, forward), p.g.Abs(other)]))
    assert [node.op_type for node in nodes].count("SelectV2") == 2


def test_a_snapshot_of_a_tf1_variable_does_not_show_a_later_write():
    p = Program()
    variable = p.g.VariableV2(dtype=F32, shape=(2,))
    snapshot = p.g.node("Snapshot", variable, T=F32)
    added = p.body.add("AssignAdd", [variable, p.input()], {"T": F32}, controls=[snapshot.control])
    nodes = p.converted(p.body.add("Neg", [snapshot], controls=[added.control]).outputs[0])
    assert tfg.producer(nodes[-1].inputs[0]) is None


def test_an_optional_is_read_from_the_branch_that_made_it():
    p = Program()
    x, flag = p.input(), p.input(BOOL, ())

    def either(then, otherwise, dtype, value):
        functions = {"then_branch": p.function([value], then), "else_branch": p.function([value], otherwise)}
        return p.g.If(flag, [value], Tout=[dtype], **functions)

    def total(g, optional):
        return g.Sum(g.OptionalGetValue(optional, output_types=[F32], output_shapes=[(None,)]), g.constant(0))

    kept = either(
        lambda g, x: g.OptionalFromValue([g.Exp(x)]),
        lambda g, x: g.OptionalFromValue([g.Tile(x, g.constant([2]))]),
        LIST,
        x,
    )
    nodes = p.converted(either(total, total, F32, kept))
    assert [tfg.shape_of(node.inputs[0]) for node in nodes if node.op_type == "Sum"] == [(2,), (4,)]


def test_a_stack_may_hold_stacks():
    p = Program()

    def empty(g, dtype):
        return g.EmptyTensorList(g.constant(-1), g.constant(3), element_dtype=dtype)

    def pop(g, stack, dtype):
        return g.node("TensorListPopBack", stack, g.constant(-1), element_dtype=dtype).outputs

    def forward(g, _, x, outer):
        x, inner = p.repeat(g, 2, lambda g, _, x, s: [g.Sin(x), g.TensorListPushBack(s, x)], x, empty(g, F32))
        return [x, g.TensorListPushBack(outer, inner)]

    def backward(g, _, x, outer):
        outer, inner = pop(g, outer, LIST)
        return [g.AddV2(g.Mul(x, 3), pop(g, inner, F32)[1]), outer]

    filled = p.repeat(p.g, 3, forward, p.input(), empty(p.g, LIST))
    nodes = p.converted(p.repeat(p.g, 3, backward, *filled)[0])
    assert LIST not in [tfg.dtype_of(value) for node in nodes for value in node.outputs]
