"""Rewrites that optimizers have got wrong, as a file for tfg-prove. The last three were bugs in Grappler."""

from tfg_dialect import DType
from tfg_dialect.rules import like, op, rule, x, y


@rule(x - x)
def difference_is_zero(x):
    return op.ZerosLike(x)


@rule(x + 1 > x)
def successor_is_greater(x):
    return op.OnesLike(op.Cast(x, DstT=DType.BOOL))


@rule(x >= y)
def there_are_no_ties(x, y):
    return x > y


@rule(x // y)
def floor_is_truncation(x, y):
    return op.TruncateDiv(x, y)


@rule(x + op.ZerosLike(y))
def zeros_do_not_broadcast(x):
    return x


@rule(op.Softmax(x))
def softmax_does_not_overflow(x):
    powers = op.Exp(x)
    return powers / op.Sum(powers, -1, keep_dims=True)


@rule(x * 0)
def product_with_zero_is_zero(x):
    return op.ZerosLike(x)


@rule(op.Reciprocal(op.Reciprocal(x)), 1 / (1 / x))
def reciprocals_cancel(x):
    return x


@rule(op.ArgMin(op.Relu(x), y).named("node"))
def relu_keeps_the_smallest(x, y, node):
    return like(node)(x, y)
