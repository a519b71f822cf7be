"""The constants of the scaled exponential linear unit."""

__all__ = ["SELU_ALPHA", "SELU_SCALE"]

SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772
