from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form, tag_calls
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["LiftLegacyCall"]


@dataclass(frozen=True)
class LiftLegacyCall(TfgPass):
    """Tags each node whose op is a function of the library with `tfg.legacy_call = @function`.

    Tools that follow symbol references then see the call. The tag is never exported.
    """

    name = "tfg-lift-legacy-call"
    forms = ~Form.PLAIN

    def run(self, module: ModuleOp) -> bool:
        return tag_calls(module)
