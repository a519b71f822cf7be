"""Parsing Examples and SequenceExamples."""

from support.op_cases.steps import FLOAT, I64, INT, LONG, STRING, Many, case, longs, strings

from tfg_dialect.proto.schemas import encode, message_class

LISTS = {float: "float_list", int: "int64_list", bytes: "bytes_list"}


def fill(feature, values):
    if values:
        getattr(feature, LISTS[type(values[0])]).value.extend(values)
    else:
        feature.SetInParent()


def example(lists=None, **features):
    """Without lists, a SequenceExample has the encoding of an Example."""
    message = message_class("tensorflow.SequenceExample")()
    for key, values in features.items():
        fill(message.context.feature[key], values)
    for key, steps in (lists or {}).items():
        for values in steps:
            fill(message.feature_lists.feature_list[key].feature.add(), values)
    return encode(message)


def cases():
    yield from examples()
    yield from sequences()


def examples():
    full = example(tags=[b"a", b"\xff"], point=[0.1, 2.0], ids=[1, -2, 3, 4], age=[7], extra=[1])
    short = example(tags=[], ids=[5, 6], age=[8], other=[b"x"])
    wrong = (
        example(age=[1.5]),
        example(age=[1, 2]),
        example(age=[1], ids=[1]),
        example(age=[1], tags=[1]),
        b"",
        b"\xff",
    )
    dense, defaults = [b"point", b"ids", b"age"], Many([[0.5, 1.5], I64(-1), longs([])])
    attrs = {"sparse_types": [STRING], "dense_shapes": [(2,), (None, 2), ()]}
    ragged = {"ragged_value_types": [LONG], "ragged_split_types": [INT]}
    for batch in [full, short], full, short, strings(), *([full, other] for other in wrong):
        yield case(
            "ParseExampleV2",
            batch,
            strings(),
            [b"tags"],
            dense,
            [b"extra"],
            defaults,
            num_sparse=1,
            **attrs,
            **ragged,
        )
    yield case(
        "ParseExampleV2",
        [full],
        strings(),
        [b"tags"],
        dense,
        [b"ids"],
        defaults,
        num_sparse=1,
        **attrs,
        **ragged,
    )
    yield case("ParseExample", [short, full], [b"x", b"y"], Many([b"tags"]), Many(dense), defaults, **attrs)
    keys = {"sparse_keys": ["tags"], "dense_keys": [key.decode() for key in dense]}
    yield from (
        case("ParseSingleExample", x, defaults, num_sparse=1, **keys, **attrs) for x in (full, short, b"")
    )


def sequences():
    full = example(
        {"words": [[b"a"], [], [b"b", b"c"]], "xy": [[1.0, 2.0], [3.0, 4.0]], "ids": [[1], [2, 3]]},
        tags=[1, 2],
        age=[7],
        extra=[0.5],
    )
    short, wrong = example({"words": [[b"d"]]}), example({"xy": [[1.0]]})
    defaults = Many([I64(3)])
    attrs = {
        "context_sparse_types": [LONG],
        "context_dense_shapes": [()],
        "feature_list_sparse_types": [STRING],
        "feature_list_dense_types": [FLOAT],
        "feature_list_dense_shapes": [(2,)],
    }
    counts = {"Ncontext_sparse": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 1}
    ragged = {
        "context_ragged_value_types": [FLOAT],
        "context_ragged_split_types": [LONG],
        "feature_list_ragged_value_types": [LONG],
        "feature_list_ragged_split_types": [INT],
    }
    keys = [b"tags"], [b"age"], [b"extra"], [b"words"], [b"xy"], [b"ids"]
    for batch, is_optional in (
        ([full, short], True),
        ([full, short], False),
        ([wrong], True),
    ):
        yield case(
            "ParseSequenceExampleV2",
            batch,
            strings(),
            *keys,
            [is_optional],
            defaults,
            **attrs,
            **counts,
            **ragged,
        )
    # Of one example, the outer splits of a ragged feature are not defined.
    plain = [*keys[:2], strings(), *keys[3:5], strings()]
    yield from (
        case("ParseSequenceExampleV2", x, strings(), *plain, [True], defaults, **attrs, **counts)
        for x in (full, short)
    )
    named = {
        "context_sparse_keys": ["tags"],
        "context_dense_keys": ["age"],
        "feature_list_sparse_keys": ["words"],
        "feature_list_dense_keys": ["xy"],
        "feature_list_dense_missing_assumed_empty": ["xy"],
    }
    yield case(
        "ParseSequenceExample",
        [short, full],
        strings(),
        defaults,
        Ncontext_dense=1,
        **named,
        **attrs,
        **counts,
    )
    for x in full, short:
        operands = (Many([key]) for key in (b"tags", b"age", b"words", b"xy"))
        yield case("ParseSingleSequenceExample", x, [b"xy"], *operands, defaults, b"name", **attrs)
