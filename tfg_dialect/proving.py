"""Proves or refutes rules without a model; see docs/proving.md."""

from tfg_dialect.api.proving import lit_test, rules_of
from tfg_dialect.transforms.proving.prover import prove
from tfg_dialect.transforms.proving.verdicts import Counterexample, Status, Verdict

__all__ = ["Counterexample", "Status", "Verdict", "lit_test", "prove", "rules_of"]
