"""The table of rules, once every file that adds to it is loaded."""

from tfg_dialect.transforms.rewriting.checked_form import (  # noqa: F401
    control_flow,
    known_results,
    lists,
    optimizers,
    optionals,
    tables,
    tensor_arrays,
    variables,
)
from tfg_dialect.transforms.rewriting.checked_form.rules import RULES

__all__ = ["RULES"]
