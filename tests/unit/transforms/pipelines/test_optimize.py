"""tfg-optimize as a whole."""

import tfg_dialect as tfg


def test_all_rounds_of_optimizing_share_the_limit_on_growth():
    module = tfg.new_module()
    body = tfg.Body(tfg.graph_of(module))
    for start in range(40):
        body.add("Range", [body.constant(n) for n in (start, start + 16_000, 1)], name=f"r{start}")
    tfg.run_passes(module, "tfg-optimize")
    assert 7 * 64_000 < len(tfg.to_bytes(module)) < 9 * 65_536
