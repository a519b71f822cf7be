"""Branches, loops and tensor lists in ONNX Runtime."""

import numpy as np
import pytest
from support.exports import Onnx
from support.op_cases.graphs import graph_of_case
from support.op_cases.judging import describe_case, differences
from support.op_cases.recording import TOPICS, answer_from, cases_of, recorded
from support.programs import F32, ControlFlowProgram
from support.random_programs import random_program

import tfg_dialect as tfg
from tfg_dialect.api.onnx_export import onnx_export
from tfg_dialect.exporters.onnx.table import all_rules
from tfg_dialect.semantics.running.comparison import difference

ROWS = np.arange(12, dtype=np.float32).reshape(4, 3) / 7


class Program(ControlFlowProgram):
    """It has an input `x` of unknown sizes, and their `count` of rows."""

    def __init__(self):
        super().__init__()
        self.x = self.body.add("Placeholder", (), {"dtype": F32, "shape": (None, None)}, name="x").outputs[0]
        self.count = self.g.GatherV2(self.g.Shape(self.x), self.g.constant(0), self.g.constant(0))

    def reserve(self, length):
        return self.g.TensorListReserve(self.g.constant([-1]), length, element_dtype=F32)

    def stack(self, items):
        return self.g.TensorListStack(items, self.g.constant([-1]), element_dtype=F32)

    def over_rows(self, step, *values, goes_on=lambda g, i, row: g.constant(True, tfg.DType.BOOL)):
        """`step(g, i, row, *values)` gives the next values."""
        carried = [self.g.constant(0), self.count, self.x, *values]

        def test(g, i, count, x, *_):
            more = goes_on(g, i, x)
            return g.LogicalAnd(g.Less(i, count), more)

        def body(g, i, count, x, *rest):
            return [g.AddV2(i, 1), count, x, *step(g, i, g.GatherV2(x, i, g.constant(0)), *rest)]

        functions = {"cond": self.function(carried, test), "body": self.function(carried, body)}
        return self.g.node("While", carried, **functions).outputs[3:]

    def exported(self, result, inputs=(ROWS, ROWS[:1, :2]), **others):
        self.body.add("Identity", [result], name="out")
        tfg.choose_interface(self.module, fetches="out")
        model = Onnx(self.module)
        for x in inputs:
            expected = tfg.Interpreter(self.module).run({"x": x, **others})["out"]
            assert not difference(expected, model.run({"x": x, **others})["out"])
        return model


def write(g, i, row, items):
    return [g.TensorListSetItem(items, i, g.Sin(row))]


def has_sequences(model):
    return any("Sequence" in op for op in model.ops)


def test_a_loop_over_rows_counts_and_stacks_by_itself():
    p = Program()
    model = p.exported(p.stack(*p.over_rows(write, p.reserve(p.count))))
    assert "Loop" in model.ops and not has_sequences(model) and not {"Less", "Pad"} & {*model.ops}
    assert model.ends["out"] == model.ends["x"] == ["x_dim0", "x_dim1"]


def test_the_items_that_a_loop_does_not_reach_are_zeros():
    p = Program()

    def goes_on(g, i, x):
        return g.Less(g.Cast(i, DstT=F32), g.Mean(x, g.constant([0, 1])))

    (items,) = p.over_rows(write, p.reserve(p.g.AddV2(p.count, 2)), goes_on=goes_on)
    assert not has_sequences(p.exported(p.stack(items), [ROWS, ROWS * 3, ROWS * 100]))


def test_a_list_of_one_item_is_carried_as_that_item():
    p = Program()
    (items,) = p.over_rows(
        lambda g, i, row, items: write(g, g.constant(0), row, items), p.reserve(p.g.constant(1))
    )
    assert not has_sequences(p.exported(p.stack(items)))


def test_a_loop_that_writes_backwards_has_a_sequence():
    p = Program()

    def step(g, i, row, items, count):
        return [*write(g, g.Sub(count, i), row, items), count]

    items, _ = p.over_rows(step, p.reserve(p.g.AddV2(p.count, 1)), p.count)
    assert has_sequences(p.exported(p.stack(items)))


def test_items_may_differ_in_shape():
    p = Program()

    def step(g, i, row, items):
        return write(g, i, g.Tile(row, g.Pack([i])), items)

    (items,) = p.over_rows(step, p.reserve(p.count))
    unset_sizes = p.g.constant([], tfg.DType.INT64)
    p.exported(p.g.TensorListConcatV2(items, p.g.constant([-1]), unset_sizes, element_dtype=F32))


def test_a_stack_is_filled_by_one_loop_and_emptied_by_another():
    p = Program()
    empty = p.g.EmptyTensorList(p.g.constant([-1]), p.g.constant(-1), element_dtype=F32)
    (items,) = p.over_rows(lambda g, i, row, items: [g.TensorListPushBack(items, row)], empty)

    def step(g, i, row, items, total):
        items, last = g.node("TensorListPopBack", items, g.constant([-1]), element_dtype=F32).outputs
        return [items, g.AddV2(g.Mul(total, 0.5), g.Mul(last, row))]

    p.exported(p.over_rows(step, items, p.g.Sum(p.x, p.g.constant(0)))[1])


def test_a_value_grows_in_a_loop_that_may_never_run():
    p = Program()
    (grown,) = p.over_rows(
        lambda g, i, row, x: [g.ConcatV2([x, row], g.constant(0))], p.g.constant([1.0], F32)
    )
    p.exported(grown, [ROWS, ROWS[:0]])


@pytest.mark.parametrize("index", [-1, 0, 1, 3, 4, 9])
def test_a_case_takes_its_last_branch_for_an_index_out_of_range(index):
    p = Program()
    branches = [p.function([p.x], lambda g, x, n=n: g.AddV2(x, n)) for n in range(5)]
    selector = p.body.add("Placeholder", (), {"dtype": tfg.DType.INT32, "shape": ()}, name="which").outputs[0]
    p.exported(p.g.Case(selector, [p.x], Tout=[F32], branches=branches), which=np.int32(index))


@pytest.mark.parametrize("op", ["Div", "FloorDiv", "FloorMod", "TruncateMod"])
def test_a_branch_that_is_not_taken_may_divide_by_zero(op):
    p = Program()
    branches = [p.function([p.count], lambda g, n, by=by: getattr(g, op)(n, by)) for by in (0, 3)]
    p.exported(p.g.Case(p.count, [p.count], Tout=[tfg.DType.INT32], branches=branches))


def test_random_programs_pass_the_check():
    for seed in range(200, 212):
        module, feeds, fetches = random_program(seed)
        tfg.choose_interface(module, feeds=[f"{name}=?x3" for name in feeds], fetches=fetches)
        report = tfg.check_passes(module, [onnx_export()], feeds)
        assert (report.runtime, {*report.checked}) == ("ONNX Runtime", {*fetches, "variable v"}), seed


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_the_recorded_cases_on_lists_give_tensorflows_answers(is_dynamic):
    faults, converted, refusals = [], set(), []
    for topic in TOPICS:
        for digest, steps in cases_of(topic).items():
            ops, text = {op for op, _, _ in steps}, recorded(topic)[digest]
            if not any(op.startswith(("TensorList", "TensorArray")) for op in ops) or '"outputs"' not in text:
                continue
            module, feeds, expected = graph_of_case(steps, answer_from(text), is_dynamic=is_dynamic)
            try:
                model = Onnx(module)
            except tfg.TfgError as error:
                assert "no ONNX form" in str(error), describe_case(steps)
                refusals.append(str(error))
                continue
            converted |= ops
            try:
                found = model.run(feeds)
            except tfg.TfgError as error:
                faults.append(f"{describe_case(steps)}: {error}")
                continue
            for name, got in found.items():
                if got.shape != expected[name].shape or np.any(differences(got, expected[name], exact=False)):
                    faults.append(f"{describe_case(steps)}: {name} is {got}, not {expected[name]}")
    print(*refusals, sep="\n")
    assert not faults, "\n".join(faults)
    assert {op for op in all_rules() if "TensorList" in op} <= converted


def test_lists_are_added_up_once_their_sizes_are_known():
    p = Program()
    items = p.g.TensorListFromTensor(p.x, p.g.constant([-1]), element_dtype=F32)
    p.body.add("Identity", [p.stack(p.g.AddN([items, p.g.ZerosLike(items), items]))], name="out")
    tfg.choose_interface(p.module, fetches="out")
    with pytest.raises(tfg.TfgError, match="a list of unknown size; state the inputs' sizes"):
        Onnx(p.module)
    tfg.choose_interface(p.module, feeds="x=4x3", fetches="out")
    assert (Onnx(p.module).run({"x": ROWS})["out"] == 2 * ROWS).all()


def test_a_size_that_a_branch_has_used_is_still_usable_after_it():
    p = Program()
    size = p.g.Square(p.count)

    def length(g, n):
        return g.TensorListLength(g.TensorListReserve(g.constant([2]), n, element_dtype=F32))

    branches = [p.function([size], build) for build in (lambda g, n: g.Square(n), length)]
    other = p.g.Case(p.count, [size], Tout=[tfg.DType.INT32], branches=branches)
    p.exported(p.g.Fill(p.g.Pack([size, other]), p.g.constant(1.0, F32)))


def test_a_loop_that_never_runs_stacks_items_of_the_declared_shape():
    p = Program()
    width = p.g.GatherV2(p.g.Shape(p.x), p.g.constant([1]), p.g.constant(0))
    (items,) = p.over_rows(write, p.g.TensorListReserve(width, p.count, element_dtype=F32))
    assert not has_sequences(p.exported(p.stack(items), [ROWS, ROWS[:0]]))


def test_a_backward_slice_that_stops_beyond_the_end_is_empty():
    p = Program()
    p.exported(p.g.StridedSlice(p.x, *(p.g.constant([bound]) for bound in (2, 2**31 - 1, -1))))
