"""However a valid case is damaged, the error blames the node and not the code of its op."""

from contextlib import suppress
from random import Random

import numpy as np
import pytest
from support.commands import EXAMPLES
from support.op_cases.judging import describe_case, interpret, session_for, with_all_attributes
from support.op_cases.recording import TOPICS, cases_of, recorded
from support.op_cases.steps import TYPES, drawn

import tfg_dialect as tfg
from tfg_dialect import DType, TensorInfo
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.semantics.ops.core.computing import cpu_refuses, evaluate, evaluate_exactly
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.core.size_limit import require_room
from tfg_dialect.semantics.ops.kernel_support.values import Ref, TensorList, Variable
from tfg_dialect.semantics.ops.stacks import Stack

TRIES_PER_OP = 40
ODD_ATTRIBUTES = [
    *(0, -1, 1, 5, 0.5, True, "", "NCHW", "...", None),
    *((), (0,), (-1, 2), (0, 0, 0, 0), ("a",), (None,), (DType.INT32,)),
    *(DType.STRING, DType.RESOURCE, DType.VARIANT, DType.INVALID, DType.BOOL, DType.QINT8),
    *(np.zeros(2), tfg.PlaceholderAttr("T"), tfg.FuncAttr.of("f"), (tfg.PlaceholderAttr("T"),)),
]


def odd_value(rng):
    array = drawn(0, rng.choice([(), (0,), (1,), (2,), (2, 2), (0, 2), (1, 1, 1, 1)]), rng.choice(TYPES))
    items = TensorList(DType.FLOAT32, None, (np.zeros(2, np.float32), None))
    held = rng.choice([array, items, None, Stack(1)])
    return rng.choice([array, array, items, Variable("v", held), Ref(Variable("v", held)), Stack(1)])


def damage(rng, op, values, attrs):
    values, attrs, choice = list(values), dict(attrs), rng.randrange(10)
    at = rng.randrange(len(values)) if values else None
    if choice < 3 and attrs:
        name = rng.choice(sorted(attrs))
        # No node can be made that has so many inputs or outputs.
        huge = [] if name in tensorflow_signature(op).layout_attrs else [2**62]
        attrs[name] = rng.choice([*ODD_ATTRIBUTES, *huge])
    elif choice == 3 and attrs:
        del attrs[rng.choice(sorted(attrs))]
    elif choice == 4 or at is None:
        values = rng.choice([values[:-1], [], [*values, odd_value(rng)]])
    elif choice < 7 or not isinstance(values[at], np.ndarray):
        values[at] = odd_value(rng)
    elif choice < 9:
        shape = rng.choice([(), (0,), (1,), (2,), (1, 1), (2, 0), (*values[at].shape, 1), values[at].shape])
        values[at] = drawn(rng.randrange(3), shape, values[at].dtype)
    else:  # Another type throughout, which leaves the node valid if the op allows it.
        old, new = values[at].dtype, rng.choice(TYPES)
        values = [drawn(0, x.shape, new) if getattr(x, "dtype", None) is old else x for x in values]
        attrs = {k: DType.from_numpy(new) if v is DType.from_numpy(old) else v for k, v in attrs.items()}
    return values, attrs


def try_everything(op, values, attrs, state):
    infos = [TensorInfo.of_constant(x) if isinstance(x, np.ndarray) else TensorInfo() for x in values]
    cpu_refuses(op, attrs)
    for inputs in infos, [TensorInfo(info.shape) for info in infos]:
        with suppress(tfg.TfgError, MemoryError):
            infer(op, inputs, attrs)
    with suppress(tfg.TfgError, MemoryError):
        require_room(op, values, attrs)
        evaluate(op, values, attrs, state=state)
        if all(isinstance(x, np.ndarray) for x in values):
            evaluate_exactly(op, values, attrs)


def valid_cases_by_op():
    """For each op, the cases that TensorFlow runs, cut off after its step."""
    found = {}
    for topic in TOPICS:
        for digest, steps in cases_of(topic).items():
            if '"outputs"' in recorded(topic).get(digest, ""):
                for index, (op, _, _) in enumerate(steps):
                    found.setdefault(op, []).append(steps[: index + 1])
    return found


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_no_damage_is_taken_for_a_bug(monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    bugs, tried = {}, 0
    for op, cases in valid_cases_by_op().items():
        rng = Random(op)
        for _ in range(TRIES_PER_OP):
            steps = with_all_attributes(rng.choice(cases))
            state, calls = session_for(steps), []

            def apply(name, values, attrs, calls=calls, steps=steps, state=state):
                calls.append((values, attrs))
                return evaluate(name, values, attrs, state=state) if len(calls) < len(steps) else []

            with suppress(tfg.Unsupported):  # An earlier step has no kernel.
                list(interpret(steps, lambda x: x, apply))
            if len(calls) == len(steps):
                values, attrs = damage(rng, op, *calls[-1])
                tried += 1
                try:
                    try_everything(op, values, attrs, state)
                except Exception as error:
                    bugs.setdefault(f"{op}: {error!r}", describe_case([(op, values, attrs)]))
    assert tried > 250 * TRIES_PER_OP
    assert not bugs, "\n".join(f"{bug}\n    {case}" for bug, case in bugs.items())
