"""The signatures of the few ops that are this project's own. They serve back ends, and no GraphDef may hold them."""

from __future__ import annotations

from functools import cache

from google.protobuf import text_format

from tfg_dialect.proto.schemas import OpDef, Proto

__all__ = ["OWN_OPS", "own_op_def"]


def _on_floats(*inputs: str, attrs: str = "") -> str:
    arguments = "".join(f'input_arg {{ name: "{name}" type_attr: "T" }}' for name in inputs)
    floats = "list { type: [DT_HALF, DT_BFLOAT16, DT_FLOAT, DT_DOUBLE] }"
    return f"""
        {arguments} output_arg {{ name: "y" type_attr: "T" }}
        attr {{ name: "T" type: "type" allowed_values {{ {floats} }} }} {attrs}
    """


_OF_NORMS = 'attr { name: "epsilon" type: "float" } attr { name: "axis" type: "int" }'

OWN_OPS = {
    "_Gelu": _on_floats("x", attrs='attr { name: "approximate" type: "bool" default_value { b: false } }'),
    "_HardSigmoid": _on_floats(
        "x",
        attrs="""
            attr { name: "alpha" type: "float" default_value { f: 0.2 } }
            attr { name: "beta" type: "float" default_value { f: 0.5 } }
        """,
    ),
    "_HardSwish": _on_floats("x"),
    "_LayerNorm": _on_floats("x", "scale", "offset", attrs=_OF_NORMS),
    "_Lookup": """
        input_arg { name: "keys" type_attr: "Tin" }
        input_arg { name: "table_keys" type_attr: "Tin" }
        input_arg { name: "table_values" type_attr: "Tout" }
        input_arg { name: "default_value" type_attr: "Tout" }
        output_arg { name: "values" type_attr: "Tout" }
        attr { name: "Tin" type: "type" }
        attr { name: "Tout" type: "type" }
    """,
    "_Mish": _on_floats("x"),
    "_PRelu": _on_floats("x", "slope"),
    "_RmsNorm": _on_floats("x", "scale", attrs=_OF_NORMS),
}
"""The text of each OpDef, without its name."""


@cache
def own_op_def(op_name: str) -> Proto:
    return text_format.Parse(OWN_OPS[op_name], OpDef(name=op_name))
