from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form, tag_calls
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["LiftLegacyCall"]


@dataclass(frozen=True)
class LiftLegacyCall(TfgPass):
    """Marks each call by name with the attribute `tfg.legacy_call = @function`.

    A call by name is a node whose op is a function of the library. The attribute makes the call visible to
    tools that follow symbol references. It is never exported.
    """

    name = "tfg-lift-legacy-call"
    forms = ~Form.PLAIN

    def run(self, module: ModuleOp) -> bool:
        return tag_calls(module)
