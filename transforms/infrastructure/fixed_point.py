"""Repeats steps until none changes the module."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import cycle, islice

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import LOG
from tfg_dialect.forms.plain_form import Form, forms_of
from tfg_dialect.ir.ops import BodyOp
from tfg_dialect.transforms.infrastructure.passes import TfgPass, run_step
from tfg_dialect.transforms.infrastructure.revisiting import Visit, visiting

__all__ = ["FixedPoint"]

_MAX_ROUNDS = 100


class FixedPoint:
    """A step comes back to a body only if that body has changed.

    An edit of one body may allow one in another, by telling more of a shape or an effect. So once all is
    quiet, each step also sees the bodies that it has not seen since the last edit anywhere.

    Args:
        steps: The passes of one round.
        is_local: Whether a step makes all its edits through `edit_each_body`.
        is_needless: Whether a step is sure to find nothing in the module as it is now.
    """

    def __init__(
        self,
        steps: Sequence[TfgPass],
        is_local: Callable[[TfgPass], bool],
        is_needless: Callable[[TfgPass, ModuleOp], bool],
    ) -> None:
        self._steps, self._is_local, self._is_needless = steps, is_local, is_needless
        self._edits = 0
        self._settled_at: list[dict[BodyOp, int]] = [{} for _ in steps]
        """For each step, the bodies in which it found nothing, with the number of edits before that."""

    def reach(self, module: ModuleOp) -> bool:
        """Returns whether anything changed."""
        has_regions, idle, count = Form.REGIONS in forms_of(module), 0, len(self._steps)
        for index in islice(cycle(range(count)), _MAX_ROUNDS * count):
            step, settled = self._steps[index], self._settled_at[index]
            if idle >= count:
                if all(edits == self._edits for known in self._settled_at for edits in known.values()):
                    return self._edits > 0
                settled = {body: edits for body, edits in settled.items() if edits == self._edits}
                self._settled_at[index] = settled
                if not self._is_local(step):
                    continue
            is_needless = has_regions and self._is_needless(step, module)
            idle = 0 if not is_needless and self._run(step, settled, module, has_regions) else idle + 1
        LOG.info("stopped after %d rounds; another run may shrink the graph further", _MAX_ROUNDS)
        return self._edits > 0

    def _run(self, step: TfgPass, settled: dict[BodyOp, int], module: ModuleOp, convert: bool) -> bool:
        visit = Visit(settled) if self._is_local(step) else None
        with visiting(visit):
            changed = run_step(step, module, convert=convert)
        if visit is not None:
            settled |= dict.fromkeys(visit.seen, self._edits)
        if changed:
            self._edits += 1
            for known in self._settled_at:
                for body in [*known] if visit is None else visit.changed:
                    known.pop(body, None)
        return changed
