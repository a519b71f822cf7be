"""Which values a loop leaves unchanged."""

import tfg_dialect as tfg


def test_invariance_through_deeply_nested_loops():
    def loop(depth):
        inner = f"#tf_type.func<@f{depth + 1}, {{}}>"
        return f"""tfg.func @f{depth}(%a: !t, %b: !t) -> (!t, !t) {{
          %w:3 = While(%a, %b) {{T = [f32, f32], body = {inner}}} : (!t, !t) -> (!t, !t)
          return(%w#0, %w#1) : !t, !t }}"""

    innermost = "tfg.func @f1200(%a: !t, %b: !t) -> (!t, !t) { return(%b, %b) : !t, !t }"
    module = tfg.parse("\n".join(["!t = tensor<*xf32>", *map(loop, range(1200)), innermost]))
    assert tfg.LoopInvariance(module).invariants(tfg.functions_of(module)["f0"]) == {1}
