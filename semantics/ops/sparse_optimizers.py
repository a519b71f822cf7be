"""Optimizer updates of selected rows of a variable. A row whose index occurs twice is updated twice."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops import optimizers
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, require_same_shape
from tfg_dialect.semantics.ops.kernel_support.repeats import in_rounds
from tfg_dialect.semantics.ops.kernel_support.values import Ref, Variable
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input, no_outputs
from tfg_dialect.semantics.ops.variables import store, tensor_in

__all__: list[str] = []


def _on_rows(
    dense_step: Callable[..., Any], inputs: Sequence[Any], *, variables: int, gradient_at: int, **attrs: Any
) -> Ref | None:
    """The inputs are those of the dense step, with the indices after the gradient."""
    handles, before = inputs[:variables], inputs[variables:gradient_at]
    gradient, indices, *after = inputs[gradient_at:]
    values = [tensor_in(handle).copy() for handle in handles]
    require_same_shape(*values)
    require(
        indices.ndim == 1 and values[0].ndim and gradient.shape == (*indices.shape, *values[0].shape[1:]),
        f"the gradient {gradient.shape} does not have one row for each index",
    )
    require_in_range(indices, len(values[0]))
    # Without any index, a step on no rows still checks the settings.
    for taken in in_rounds(indices) if indices.size else [np.arange(0)]:
        rows = [Variable("rows", value[indices[taken]]) for value in values]
        dense_step(*rows, *before, gradient[taken], *after, **attrs)
        for value, changed in zip(values, rows, strict=True):
            value[indices[taken]] = changed.value
    stored = [store(handle, value) for handle, value in zip(handles, values, strict=True)]
    return stored[0]


def with_momentum(*inputs: Any, use_nesterov: bool = False) -> Ref | None:
    return _on_rows(optimizers.with_momentum, inputs, variables=2, gradient_at=3, use_nesterov=use_nesterov)


def with_keras_momentum(*inputs: Any, use_nesterov: bool = False) -> Ref | None:
    return _on_rows(
        optimizers.with_keras_momentum, inputs, variables=2, gradient_at=3, use_nesterov=use_nesterov
    )


def adagrad(*inputs: Any, update_slots: bool = True) -> Ref | None:
    return _on_rows(optimizers.adagrad, inputs, variables=2, gradient_at=3, update_slots=update_slots)


def adagrad_with_epsilon(*inputs: Any, update_slots: bool = True) -> Ref | None:
    return _on_rows(
        optimizers.adagrad_with_epsilon, inputs, variables=2, gradient_at=4, update_slots=update_slots
    )


def adadelta(*inputs: Any) -> Ref | None:
    return _on_rows(optimizers.adadelta, inputs, variables=3, gradient_at=6)


def rms_prop(*inputs: Any) -> Ref | None:
    return _on_rows(optimizers.rms_prop, inputs, variables=3, gradient_at=7)


def centered_rms_prop(*inputs: Any) -> Ref | None:
    return _on_rows(optimizers.centered_rms_prop, inputs, variables=4, gradient_at=8)


def proximal_descent(*inputs: Any) -> Ref | None:
    return _on_rows(optimizers.proximal_descent, inputs, variables=1, gradient_at=4)


def proximal_adagrad(*inputs: Any) -> Ref | None:
    return _on_rows(optimizers.proximal_adagrad, inputs, variables=2, gradient_at=5)


def ftrl(*inputs: Any, multiply_linear_by_lr: bool = False) -> Ref | None:
    return _on_rows(
        optimizers.ftrl, inputs, variables=3, gradient_at=3, multiply_linear_by_lr=multiply_linear_by_lr
    )


define("SparseApplyMomentum", kernel=with_momentum, takes_handles=True, takes_ref=2, shape=like_first_input)
define("ResourceSparseApplyMomentum", kernel=with_momentum, takes_handles=True, shape=no_outputs)
define("ResourceSparseApplyKerasMomentum", kernel=with_keras_momentum, takes_handles=True, shape=no_outputs)
define("SparseApplyAdagrad", kernel=adagrad, takes_handles=True, takes_ref=2, shape=like_first_input)
define("ResourceSparseApplyAdagrad", kernel=adagrad, takes_handles=True, shape=no_outputs)
define(
    "SparseApplyAdagradV2",
    kernel=adagrad_with_epsilon,
    takes_handles=True,
    takes_ref=2,
    shape=like_first_input,
)
define("ResourceSparseApplyAdagradV2", kernel=adagrad_with_epsilon, takes_handles=True, shape=no_outputs)
define("SparseApplyAdadelta", kernel=adadelta, takes_handles=True, takes_ref=3, shape=like_first_input)
define("ResourceSparseApplyAdadelta", kernel=adadelta, takes_handles=True, shape=no_outputs)
define("SparseApplyRMSProp", kernel=rms_prop, takes_handles=True, takes_ref=3, shape=like_first_input)
define("ResourceSparseApplyRMSProp", kernel=rms_prop, takes_handles=True, shape=no_outputs)
define(
    "SparseApplyCenteredRMSProp",
    kernel=centered_rms_prop,
    takes_handles=True,
    takes_ref=4,
    shape=like_first_input,
)
define("ResourceSparseApplyCenteredRMSProp", kernel=centered_rms_prop, takes_handles=True, shape=no_outputs)
define(
    "SparseApplyProximalGradientDescent",
    kernel=proximal_descent,
    takes_handles=True,
    takes_ref=1,
    shape=like_first_input,
)
define(
    "ResourceSparseApplyProximalGradientDescent",
    kernel=proximal_descent,
    takes_handles=True,
    shape=no_outputs,
)
define(
    "SparseApplyProximalAdagrad",
    kernel=proximal_adagrad,
    takes_handles=True,
    takes_ref=2,
    shape=like_first_input,
)
define("ResourceSparseApplyProximalAdagrad", kernel=proximal_adagrad, takes_handles=True, shape=no_outputs)
define(
    "SparseApplyFtrl",
    "SparseApplyFtrlV2",
    kernel=ftrl,
    takes_handles=True,
    takes_ref=3,
    shape=like_first_input,
)
define(
    "ResourceSparseApplyFtrl", "ResourceSparseApplyFtrlV2", kernel=ftrl, takes_handles=True, shape=no_outputs
)
