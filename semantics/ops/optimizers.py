"""Optimizer updates, such as Adam's. Each computes the next values of its variables from the current ones."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape
from tfg_dialect.semantics.ops.kernel_support.type_sets import INEXACT, require_type
from tfg_dialect.semantics.ops.kernel_support.values import Ref
from tfg_dialect.semantics.ops.shape_support.common_rules import no_outputs
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.variables import store, tensor_in

__all__ = [
    "adadelta",
    "adagrad",
    "adagrad_with_epsilon",
    "centered_rms_prop",
    "ftrl",
    "proximal_adagrad",
    "proximal_descent",
    "rms_prop",
    "with_keras_momentum",
    "with_momentum",
]

_Formula: TypeAlias = Callable[..., tuple[Array, ...]]


def _step(variables: int, gradient_at: int = -1) -> Callable[[_Formula], Callable[..., Ref | None]]:
    """Makes a kernel of a formula. After the variables come the gradient and the settings, which are scalars."""

    def decorate(formula: _Formula) -> Callable[..., Ref | None]:
        @wraps(formula)
        def kernel(*inputs: Any, **attrs: Any) -> Ref | None:
            handles, rest = inputs[:variables], inputs[variables:]
            require(
                rest and all(isinstance(x, np.ndarray) for x in rest),
                "a hyperparameter or the gradient is not a tensor",
            )
            settings = list(rest)
            gradient = settings.pop(gradient_at)
            require_type(gradient.dtype, INEXACT)
            require(all(x.ndim == 0 for x in settings), "the hyperparameters must be scalars")
            values = [tensor_in(handle, gradient.dtype) for handle in handles]
            require_same_shape(gradient, *values)
            results = arithmetic(formula)(*values, *rest, **attrs)
            stored = [store(handle, value) for handle, value in zip(handles, results, strict=True)]
            return stored[0]

        return kernel

    return decorate


def _step_shape(gradient_at: int = -1) -> Callable[..., SymbolicShape]:
    def rule(*inputs: TensorInfo) -> SymbolicShape:
        return merge_shapes(inputs[0].shape, inputs[gradient_at].shape)

    return rule


@_step(variables=1)
def descend(x: Array, rate: Array, dx: Array) -> tuple[Array, ...]:
    return (x - dx * rate,)


define("ApplyGradientDescent", kernel=descend, takes_handles=True, takes_ref=True, shape=_step_shape())
define("ResourceApplyGradientDescent", kernel=descend, takes_handles=True, shape=no_outputs)


@_step(variables=2, gradient_at=-2)
def with_momentum(
    x: Array, velocity: Array, rate: Array, dx: Array, momentum: Array, *, use_nesterov: bool = False
) -> tuple[Array, ...]:
    velocity = velocity * momentum + dx
    return x - (dx + velocity * momentum if use_nesterov else velocity) * rate, velocity


define(
    "ApplyMomentum", kernel=with_momentum, takes_handles=True, takes_ref=2, shape=_step_shape(gradient_at=-2)
)
define("ResourceApplyMomentum", kernel=with_momentum, takes_handles=True, shape=no_outputs)


@_step(variables=2, gradient_at=-2)
def with_keras_momentum(
    x: Array, velocity: Array, rate: Array, dx: Array, momentum: Array, *, use_nesterov: bool = False
) -> tuple[Array, ...]:
    velocity = velocity * momentum - dx * rate
    return x + (velocity * momentum - dx * rate if use_nesterov else velocity), velocity


define("ResourceApplyKerasMomentum", kernel=with_keras_momentum, takes_handles=True, shape=no_outputs)


@_step(variables=2)
def adagrad(
    x: Array, squares: Array, rate: Array, dx: Array, *, update_slots: bool = True
) -> tuple[Array, ...]:
    squares = squares + dx * dx if update_slots else squares
    return x - dx * rate / np.sqrt(squares), squares


define("ApplyAdagrad", kernel=adagrad, takes_handles=True, takes_ref=2, shape=_step_shape())
define("ResourceApplyAdagrad", kernel=adagrad, takes_handles=True, shape=no_outputs)


@_step(variables=2)
def adagrad_with_epsilon(
    x: Array, squares: Array, rate: Array, epsilon: Array, dx: Array, *, update_slots: bool = True
) -> tuple[Array, ...]:
    squares = squares + dx * dx if update_slots else squares
    return x - dx * rate / (np.sqrt(squares) + epsilon), squares


define("ApplyAdagradV2", kernel=adagrad_with_epsilon, takes_handles=True, takes_ref=2, shape=_step_shape())
define("ResourceApplyAdagradV2", kernel=adagrad_with_epsilon, takes_handles=True, shape=no_outputs)


def _average(old: Array, new: Array, decay: Array) -> Array:
    return old + (new - old) * (1 - decay)


@_step(variables=3)
def adadelta(
    x: Array, squares: Array, changes: Array, rate: Array, decay: Array, epsilon: Array, dx: Array
) -> tuple[Array, ...]:
    squares = _average(squares, dx * dx, decay)
    change = np.sqrt(changes + epsilon) / np.sqrt(squares + epsilon) * dx
    return x - change * rate, squares, _average(changes, change * change, decay)


define("ApplyAdadelta", kernel=adadelta, takes_handles=True, takes_ref=3, shape=_step_shape())
define("ResourceApplyAdadelta", kernel=adadelta, takes_handles=True, shape=no_outputs)


@_step(variables=3)
def rms_prop(
    x: Array,
    squares: Array,
    velocity: Array,
    rate: Array,
    decay: Array,
    momentum: Array,
    epsilon: Array,
    dx: Array,
) -> tuple[Array, ...]:
    squares = _average(squares, dx * dx, decay)
    velocity = velocity * momentum + dx * rate / np.sqrt(squares + epsilon)
    return x - velocity, squares, velocity


define("ApplyRMSProp", kernel=rms_prop, takes_handles=True, takes_ref=3, shape=_step_shape())
define("ResourceApplyRMSProp", kernel=rms_prop, takes_handles=True, shape=no_outputs)


@_step(variables=4)
def centered_rms_prop(
    x: Array,
    mean: Array,
    squares: Array,
    velocity: Array,
    rate: Array,
    decay: Array,
    momentum: Array,
    epsilon: Array,
    dx: Array,
) -> tuple[Array, ...]:
    mean, squares = _average(mean, dx, decay), _average(squares, dx * dx, decay)
    velocity = velocity * momentum + dx * rate / np.sqrt(squares - mean * mean + epsilon)
    return x - velocity, mean, squares, velocity


define("ApplyCenteredRMSProp", kernel=centered_rms_prop, takes_handles=True, takes_ref=4, shape=_step_shape())
define("ResourceApplyCenteredRMSProp", kernel=centered_rms_prop, takes_handles=True, shape=no_outputs)


@_step(variables=3)
def adam(
    x: Array,
    mean: Array,
    squares: Array,
    power1: Array,
    power2: Array,
    rate: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    dx: Array,
    *,
    use_nesterov: bool = False,
) -> tuple[Array, ...]:
    mean, squares = _average(mean, dx, beta1), _average(squares, dx * dx, beta2)
    direction = _average(mean, dx, beta1) if use_nesterov else mean
    return (
        x - direction * (rate * np.sqrt(1 - power2) / (1 - power1)) / (np.sqrt(squares) + epsilon),
        mean,
        squares,
    )


define("ApplyAdam", kernel=adam, takes_handles=True, takes_ref=3, shape=_step_shape())
define("ResourceApplyAdam", kernel=adam, takes_handles=True, shape=no_outputs)


@_step(variables=4)
def amsgrad(
    x: Array,
    mean: Array,
    squares: Array,
    peak: Array,
    power1: Array,
    power2: Array,
    rate: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    dx: Array,
) -> tuple[Array, ...]:
    mean, squares = _average(mean, dx, beta1), _average(squares, dx * dx, beta2)
    peak = np.maximum(peak, squares)
    return (
        x - mean * (rate * np.sqrt(1 - power2) / (1 - power1)) / (np.sqrt(peak) + epsilon),
        mean,
        squares,
        peak,
    )


define("ResourceApplyAdamWithAmsgrad", kernel=amsgrad, takes_handles=True, shape=no_outputs)


@_step(variables=3)
def adamax(
    x: Array,
    mean: Array,
    peak: Array,
    power1: Array,
    rate: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    dx: Array,
) -> tuple[Array, ...]:
    mean, peak = _average(mean, dx, beta1), np.maximum(peak * beta2, np.abs(dx))
    return x - rate / (1 - power1) * mean / (peak + epsilon), mean, peak


define("ApplyAdaMax", kernel=adamax, takes_handles=True, takes_ref=3, shape=_step_shape())
define("ResourceApplyAdaMax", kernel=adamax, takes_handles=True, shape=no_outputs)


def _require_rate_and_penalties(rate: Array, *penalties: Array) -> None:
    require(
        rate > 0 and all(x >= 0 for x in penalties),
        "the learning rate must be positive, and no regularization strength may be negative",
    )


def _shrink(x: Array, threshold: Array) -> Array:
    return np.sign(x) * np.maximum(np.abs(x) - threshold, 0)


@_step(variables=1)
def proximal_descent(x: Array, rate: Array, l1: Array, l2: Array, dx: Array) -> tuple[Array, ...]:
    return (_shrink(x - dx * rate, rate * np.maximum(l1, 0)) / (1 + l2 * rate),)


define(
    "ApplyProximalGradientDescent",
    kernel=proximal_descent,
    takes_handles=True,
    takes_ref=1,
    shape=_step_shape(),
)
define("ResourceApplyProximalGradientDescent", kernel=proximal_descent, takes_handles=True, shape=no_outputs)


@_step(variables=2)
def proximal_adagrad(
    x: Array, squares: Array, rate: Array, l1: Array, l2: Array, dx: Array
) -> tuple[Array, ...]:
    _require_rate_and_penalties(rate, l1, l2)
    squares = squares + dx * dx
    rates = rate / np.sqrt(squares)
    return _shrink(x - dx * rates, rates * l1) / (1 + l2 * rates), squares


define("ApplyProximalAdagrad", kernel=proximal_adagrad, takes_handles=True, takes_ref=2, shape=_step_shape())
define("ResourceApplyProximalAdagrad", kernel=proximal_adagrad, takes_handles=True, shape=no_outputs)


@_step(variables=3, gradient_at=0)
def ftrl(
    x: Array,
    squares: Array,
    linear: Array,
    dx: Array,
    rate: Array,
    l1: Array,
    l2: Array,
    *rest: Array,
    multiply_linear_by_lr: bool = False,
) -> tuple[Array, ...]:
    """`rest` is the power of the rate, after the L2 shrinkage if the op has one."""
    *shrinkage, power = rest
    # With `multiply_linear_by_lr`, every term is multiplied by the rate, which may then be zero.
    scale, divisor = (rate, np.ones_like(rate)) if multiply_linear_by_lr else (np.ones_like(rate), rate)
    _require_rate_and_penalties(divisor, scale, l1, l2, *shrinkage)
    require(power <= 0, "lr_power must not be positive")
    grown = squares + dx * dx
    pull = dx + 2 * shrinkage[0] * x if shrinkage else dx
    linear = linear + pull * scale - (grown**-power - squares**-power) / divisor * x
    curvature = grown**-power / divisor + 2 * l2 * scale
    is_active = np.abs(linear) > l1 * scale
    return np.where(is_active, -_shrink(linear, l1 * scale) / curvature, 0), grown, linear


define(
    "ApplyFtrl", "ApplyFtrlV2", kernel=ftrl, takes_handles=True, takes_ref=3, shape=_step_shape(gradient_at=3)
)
define("ResourceApplyFtrl", "ResourceApplyFtrlV2", kernel=ftrl, takes_handles=True, shape=no_outputs)
