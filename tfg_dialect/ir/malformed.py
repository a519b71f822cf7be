"""Nodes that contradict their signatures in the file that they came from.

TensorFlow would refuse to run them, but a viewer or a cut should still work. The module lists them
by name; the verifier then skips their signatures, and passes treat them like unknown ops.
"""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import ArrayAttr, ModuleOp

from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.python_values import to_attribute

__all__ = ["malformed_names", "set_malformed_names"]

_MALFORMED = "tfg.malformed"


def malformed_names(module: ModuleOp | None) -> frozenset[str]:
    listed = None if module is None else module.attributes.get(_MALFORMED)
    return frozenset(map(text_of, listed)) if isinstance(listed, ArrayAttr) else frozenset()


def set_malformed_names(module: ModuleOp, names: Iterable[str]) -> None:
    module.attributes.pop(_MALFORMED, None)
    if listed := sorted(set(names)):
        module.attributes[_MALFORMED] = to_attribute(listed)
