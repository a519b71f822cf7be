"""Lookup tables that change, that come from files, or that have TensorFlow 1's handles."""

import itertools

from support.op_cases.steps import FLOAT, I64, LONG, STRING, longs, random, step

TABLE = (0, 0)
TYPES = {"key_dtype": STRING, "value_dtype": LONG}


def cases():
    yield from from_files()
    yield from mutable()
    yield from dense()
    keys, values = [b"a", b"b"], longs([1, 2])
    for op, fill, version in (
        ("HashTable", "InitializeTable", ""),
        ("AnonymousHashTable", "InitializeTableV2", "V2"),
    ):
        start = [step(op, **TYPES), step(fill, TABLE, keys, values)]
        yield [*start, step(f"LookupTableFind{version}", TABLE, [b"b", b"z"], I64(-1))]
        yield [*start, step(f"LookupTableFind{version}", TABLE, [b"y", b"z"], values)]
        yield [*start, step(f"LookupTableInsert{version}", TABLE, keys, values)]


def from_files():
    def filled(text, version="V2", types=TYPES, **attrs):
        return [
            step(f"HashTable{version}", **types),
            step("WriteFile", b"vocabulary", text),
            step(f"InitializeTableFromTextFile{version}", TABLE, b"vocabulary", **attrs),
            step(f"LookupTableSize{version}", TABLE),
        ]

    find = step("LookupTableFindV2", TABLE, [b"a", b"b c", b"d", b"z"], I64(-1))
    for text, size in itertools.product((b"a\nb c\r\nd", b"a\nd\n", b"a\n\nd\n", b"a\na\n", b""), (-1, 1, 3)):
        yield [*filled(text, key_index=-2, value_index=-1, vocab_size=size, offset=2), find]
    for column in 1, 2:
        yield [*filled(b"a,5\nd, 7,x\n", key_index=0, value_index=column, delimiter=","), find]
    inverse = filled(b"a\nb\n", "", {"key_dtype": LONG, "value_dtype": STRING}, key_index=-1, value_index=-2)
    yield [*inverse, step("LookupTableFind", TABLE, longs([1, 2]), b"?")]


def mutable():
    keys = [b"a", b"b", b"a"]
    for kind, shape in ("MutableHashTable", ()), ("MutableHashTableOfTensors", (2,)):
        values, attrs = random(3, *shape, dtype=I64), TYPES | ({"value_shape": shape} if shape else {})
        for op, version in (kind, ""), (f"{kind}V2", "V2"), (f"Anonymous{kind}", "V2"):
            start = [step(op, **attrs), step(f"LookupTableInsert{version}", TABLE, keys, values)]
            find = step(f"LookupTableFind{version}", TABLE, [[b"a"], [b"z"]], values[0])
            yield [*start, find, step(f"LookupTableSize{version}", TABLE)]
            # One entry, since the order of several is not defined.
            yield [
                *start,
                step(f"LookupTableImport{version}", TABLE, [b"z"], values[1:2]),
                find,
                step(f"LookupTableExport{version}", TABLE, Tkeys=STRING, Tvalues=LONG),
            ]
        yield [
            *start,
            step("LookupTableRemoveV2", TABLE, [b"a", b"q"]),
            step("LookupTableFindV2", TABLE, keys, values),
        ]
        yield [*start, step("LookupTableInsertV2", TABLE, keys, values[:2])]


def dense():
    for op in "MutableDenseHashTableV2", "AnonymousMutableDenseHashTable":
        table = step(op, I64(-1), I64(-2), value_dtype=FLOAT, initial_num_buckets=4)
        insert = step("LookupTableInsertV2", TABLE, longs([5, 2]), [0.5, 1.5])
        for keys in [2, 3], [-1], [[2, 3]], 5:
            yield [table, insert, step("LookupTableFindV2", TABLE, longs(keys), 9.0)]
        buckets = step("LookupTableImportV2", TABLE, longs([[-1], [1], [-2], [3]]), random(4, 1))
        yield [
            table,
            insert,
            buckets,
            step("LookupTableFindV2", TABLE, longs([1, 3, 5]), 9.0),
            step("LookupTableSizeV2", TABLE),
        ]
    yield [
        step("MutableDenseHashTableV2", longs([0, 0]), longs([0, 1]), value_dtype=FLOAT, value_shape=(3,)),
        step("LookupTableInsertV2", TABLE, longs([[1, 2], [0, 2]]), random(2, 3)),
        step("LookupTableFindV2", TABLE, longs([[0, 2], [2, 1]]), random(3)),
    ]
