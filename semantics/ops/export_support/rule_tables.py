"""Loading, checking and calling the functions in an export's table of rules."""

from __future__ import annotations

import importlib
import pkgutil
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any

from tfg_dialect.errors import OpBug, TfgError, describe_exception
from tfg_dialect.ir.plugin_ops import PLUGIN_OPS
from tfg_dialect.ir.signatures import tensorflow_op_def
from tfg_dialect.semantics.errors import KernelError
from tfg_dialect.semantics.ops.core.op_parts import Arguments, Part

__all__ = ["call_rule", "import_families", "require_fit"]


def import_families(package: str) -> None:
    """Imports each module of the `package`, which registers its rules."""
    for family in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{family.name}")


def require_fit(rule: Part, op_name: str) -> None:
    """Raises a `TfgError` if the op has a signature, and the rule's parameters do not fit it."""
    if (op_def := tensorflow_op_def(op_name) or PLUGIN_OPS.get(op_name, [None])[0]) is not None:
        for misfit in rule.misfits(Arguments.of(op_def)):
            raise TfgError(misfit)


def call_rule(
    rule: Part, op_name: str, inputs: Sequence[Any], attrs: Mapping[str, Any], results: Sequence[Any]
) -> list[Any]:
    """What the rule returns, as a list. `results` has the types that the node's outputs must have."""
    offered: Any = ChainMap({"results": results, "result": results[0] if results else None}, attrs)  # pyright: ignore
    try:
        returned = rule.function(*inputs, **rule.pick(offered))
    except (TfgError, OpBug, MemoryError):
        raise
    except ValueError as error:
        raise KernelError(str(error)) from error
    except Exception as error:
        raise OpBug(f"a bug in the {rule} of {op_name}: {describe_exception(error)}") from error
    return [*returned] if isinstance(returned, list | tuple) else [] if returned is None else [returned]
