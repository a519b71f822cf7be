"""tfg-optimize and other pipelines keep what the traps compute."""


def test_traps(reference, traps):
    reference.assert_traps_pass(traps, "tfg-optimize")


def test_traps_with_each_simplification_before_any_cleanup(reference, traps):
    passes = "remove-unused-parameters,simplify-arithmetic,simplify-chains,remove-identities,simplify-control-edges"
    reference.assert_traps_pass(traps, f"tfg-{passes},fold-weights,clear-devices".replace(",", ",tfg-"))
