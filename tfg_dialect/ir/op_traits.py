"""Looks up the traits of an op by its name, and lets plugins declare more."""

from __future__ import annotations

from functools import cache

from xdsl.ir import OpTraits
from xdsl.traits import Commutative, OpTrait

from tfg_dialect.ir.op_facts import OP_FACTS
from tfg_dialect.ir.signatures import tensorflow_op_def

__all__ = ["NodeTraits", "add_traits", "op_has_trait", "ops_with_trait", "traits_of"]


class NodeTraits(OpTraits):
    """xDSL's set of traits, with an index: passes ask about every node, and xDSL searches each time."""

    def __init__(self, op_type: str) -> None:
        super().__init__(lambda: _stated_traits(op_type))
        self.kinds: set[type] = {kind for trait in self for kind in type(trait).__mro__}
        """The classes of the traits, and those that they derive from."""

    def add_trait(self, trait: OpTrait) -> None:
        super().add_trait(trait)
        self.kinds.update(type(trait).__mro__)


def _stated_traits(op_type: str) -> tuple[OpTrait, ...]:
    traits, op_def = tuple(OP_FACTS.get(op_type, ())), tensorflow_op_def(op_type)
    return (*traits, Commutative()) if op_def is not None and op_def.is_commutative else traits


@cache
def traits_of(op_type: str) -> NodeTraits:
    return NodeTraits(op_type)


def op_has_trait(op_type: str, trait: type[OpTrait]) -> bool:
    """`node.has_trait(trait)`, where there is no node."""
    return trait in traits_of(op_type).kinds


def ops_with_trait(trait: type[OpTrait]) -> list[str]:
    """Among the ops that have a row in the table."""
    return [op_type for op_type, row in OP_FACTS.items() if any(isinstance(fact, trait) for fact in row)]


def add_traits(op_type: str, *traits: OpTrait | type[OpTrait]) -> None:
    """Declares `traits` of `op_type` for the rest of the process. Passes rely on them, so they must be true."""
    facts = [trait() if isinstance(trait, type) else trait for trait in traits]
    for fact in facts:
        if not isinstance(fact, OpTrait):
            raise TypeError(f"op '{op_type}': {fact!r} is not a trait")
    for fact in facts:
        OP_FACTS.setdefault(op_type, []).append(fact)
        traits_of(op_type).add_trait(fact)
