"""Merges attention's three products into one: tfg-opt frozen.pb --load merge_qkv.py -p tfg-apply-rules"""

from numpy import concatenate, ndarray

from tfg_dialect.rules import Op, Split, Term, Value, const, op, rule, x

product = (op.MatMul | op.BatchMatMulV2).named("product")


@rule((product(x, const("q")), product(x, const("k")), product(x, const("v"))), exact=False)
def merge_qkv(product: Op, x: Value, q: ndarray, k: ndarray, v: ndarray) -> Term | None:
    if product.attrs or not q.shape == k.shape == v.shape:  # Any attribute might transpose an operand.
        return None
    return Split(-1, product(x, concatenate([q, k, v], axis=-1)), num_split=3)
