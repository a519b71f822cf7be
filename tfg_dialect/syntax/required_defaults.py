"""TensorFlow's own parser refuses a While without `parallel_iterations`, which many files leave to its default.

So the text states it, and the module lists where it was added, for our parser to take it out again.
"""

from __future__ import annotations

from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects.builtin import ArrayAttr, ModuleOp

from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.traits import While

__all__ = ["required_defaults_stated", "unstate_required_defaults"]

_ATTRIBUTE = "parallel_iterations"
_LIST = "tfg.default_parallel_iterations"


def _loops(module: ModuleOp) -> dict[NodeOp, tuple[str, str]]:
    """Each loop, with the names of its function and of itself."""
    return {
        node: (text_of(body.properties.get("sym_name")), node.node_name)
        for body in module.ops
        if isinstance(body, BodyOp)
        for node in body.walk()
        if isinstance(node, NodeOp) and node.has_trait(While)
    }


@contextmanager
def required_defaults_stated(module: ModuleOp) -> Generator[None]:
    lacking = {node: place for node, place in _loops(module).items() if _ATTRIBUTE not in node.attributes}
    for node in lacking:
        node.set_attr(_ATTRIBUTE, node.attribute(_ATTRIBUTE))
    if lacking:
        module.attributes[_LIST] = to_attribute([*lacking.values()])
    try:
        yield
    finally:
        unstate_required_defaults(module)


def unstate_required_defaults(module: ModuleOp) -> None:
    """A value that was edited in the text stays."""
    if isinstance(listed := module.attributes.pop(_LIST, None), ArrayAttr):
        places = set(listed)
        for node, place in _loops(module).items():
            signature = node.signature
            if (
                to_attribute(place) in places
                and signature
                and node.attributes.get(_ATTRIBUTE) == signature.defaults[_ATTRIBUTE]
            ):
                del node.attributes[_ATTRIBUTE]
