"""The helpers for XLA's clients."""

from support.protos import message

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.proto.schemas import message_class


def test_kernel_constraints():
    kernel = message(
        'constraint { name: "T" } constraint { name: "U" }', message_class("tensorflow.KernelDef")
    )
    for name in ("T", "absent"):
        tfg.add_dtype_to_kernel_constraint(kernel, name, DType.INT32)
    assert [constraint.allowed_values.list.type for constraint in kernel.constraint] == [[DType.INT32], []]


def test_random_seeds_are_odd_and_distinct():
    seeds = {tfg.random_seed() for _ in range(100_000)}
    assert len(seeds) == 100_000
    assert all(seed % 2 and seed < 2**32 for seed in seeds)
