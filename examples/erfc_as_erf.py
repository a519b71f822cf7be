"""Rewrites Erfc with Erf, which ONNX has: tfg-opt model.pb --load erfc_as_erf.py -p erfc-as-erf

Results below 1e-7 lose all their precision, which is why tfg-optimize does not make this rewrite.
"""

from tfg_dialect.rules import Erf, Erfc, RulePass, Sub, Term, Value, rule, x


@rule(Erfc(x), exact=False)
def complement(x: Value) -> Term:
    return Sub(1, Erf(x))


class ErfcAsErf(RulePass):
    """Replaces erfc(x) by 1 - erf(x)."""

    name = "erfc-as-erf"
    rules = (complement,)
