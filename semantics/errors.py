"""How kernels and shape rules fail."""

from __future__ import annotations

from tfg_dialect.errors import TfgError

__all__ = [
    "InvalidNode",
    "KernelError",
    "LimitExceeded",
    "MissingAsset",
    "ShapeError",
    "Unsupported",
    "require",
]


class KernelError(TfgError):
    """TensorFlow's kernel fails on these inputs too."""


class InvalidNode(KernelError):
    """The attributes or the inputs of a node break its signature."""


class Unsupported(TfgError):
    """TensorFlow may have an answer, but no kernel here computes it."""


class LimitExceeded(Unsupported):
    """A run takes more steps, nested calls or memory than it may."""


class MissingAsset(Unsupported):
    """A graph reads a file that it was not given. The remedy follows the last semicolon of the message."""


class ShapeError(TfgError):
    """What is known of some shapes cannot all be true."""


def require(condition: object, complaint: str) -> None:
    """Rejects an op's arguments as NumPy does, with a `ValueError`.

    `evaluate` reports that as a `KernelError` and `infer` as a `ShapeError`, so that both share their checks.
    """
    if not condition:
        raise ValueError(complaint)
