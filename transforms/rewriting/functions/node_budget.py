"""How the function passes give up: on one call, or on a program that grows too large."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import field

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["MAX_NODES", "NodeBudget", "SizeLimitError", "max_nodes_option", "skipping"]

MAX_NODES = 1_000_000


class SizeLimitError(TfgError):
    """A pass would add more nodes than it may."""


def max_nodes_option() -> int:
    return field(default=MAX_NODES, metadata={"help": "Fail instead of copying more than this many nodes."})


class NodeBudget:
    """Counts the nodes that a pass copies."""

    def __init__(self, limit: int = MAX_NODES) -> None:
        self.limit, self._spent = limit, 0

    def require(self, count: int) -> None:
        if self._spent + count > self.limit:
            raise SizeLimitError(
                f"expanding the calls would add more than {self.limit} nodes; the option max-nodes raises the limit"
            )

    def spend(self, count: int) -> None:
        self.require(count)
        self._spent += count


@contextmanager
def skipping(node: NodeOp) -> Generator[None]:
    """Turns an error into a remark on `node`, unless it is the size limit. Raise before editing."""
    try:
        yield
    except SizeLimitError:
        raise
    except TfgError as error:
        remark(node, str(error))
