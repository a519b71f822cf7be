"""Pairs a checkpoint's tensors with the moving averages that `tf.train.ExponentialMovingAverage` kept of them."""

from __future__ import annotations

from collections.abc import Collection

__all__ = ["AVERAGE_NAME", "averaged_keys"]

AVERAGE_NAME = "ExponentialMovingAverage"


def averaged_keys(keys: Collection[str], average_name: str = AVERAGE_NAME) -> dict[str, str]:
    """For the key of each average, the key of the variable that it averages.

    An average is called `SCOPE/VARIABLE/NAME`, where the scope is the one in which it was made, if any.
    """
    found: dict[str, str] = {}
    for key in keys:
        if key.endswith(f"/{average_name}"):
            parts = key.removesuffix(f"/{average_name}").split("/")
            endings = ["/".join(parts[start:]) for start in range(len(parts))]
            found[key] = next((ending for ending in endings if ending in keys), endings[0])
    return found
