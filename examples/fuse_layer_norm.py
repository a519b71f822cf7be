"""Fuses Keras's layer normalization: tfg-opt frozen.pb --load fuse_layer_norm.py -p tfg-apply-rules

One decomposition is enough to run the op, infer its shape, differentiate it, fuse it, and expand it again
with tfg-decompose. Its steps are the ops that Keras 3 emits, as tfg-freeze and tfg-optimize leave them.
"""

import tfg_dialect as tfg
from tfg_dialect.rules import Value, fusion

tfg.register_op("""
    name: "LayerNorm"
    input_arg { name: "x" type_attr: "T" }
    input_arg { name: "scale" type_attr: "T" }
    input_arg { name: "offset" type_attr: "T" }
    output_arg { name: "y" type_attr: "T" }
    attr { name: "T" type: "type" }
    attr { name: "axes" type: "list(int)" }
    attr { name: "epsilon" type: "float" default_value { f: 0.001 } }
""")


@tfg.decomposition("LayerNorm")
def layer_norm(
    g: tfg.Builder, x: Value, scale: Value, offset: Value, *, axes: list[int], epsilon: float
) -> Value:
    def mean(value: Value) -> Value:
        return g.Mean(value, g.constant(axes), keep_dims=True)

    centered = g.Sub(x, mean(x))
    # The second term corrects for the rounding of the mean.
    variance = g.Maximum(g.Sub(mean(g.Square(centered)), g.Square(mean(centered))), 0)
    factor = g.Mul(g.Rsqrt(g.AddV2(variance, epsilon)), scale)
    return g.AddV2(g.Mul(centered, factor), offset)


fuse_layer_norm = fusion("LayerNorm")
