"""The rule that puts an op in the place of the steps of its decomposition."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tfg_dialect.errors import TfgError, did_you_mean, within
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.signatures import tensorflow_op_def
from tfg_dialect.ir.traits import HasEffects
from tfg_dialect.semantics.ops.core.faults import known_signature
from tfg_dialect.semantics.ops.core.record_table import decomposable_ops, record_of
from tfg_dialect.transforms.rules.claims import Claim
from tfg_dialect.transforms.rules.fusing.checking import accepts, leaves_nothing_behind, reproduces
from tfg_dialect.transforms.rules.fusing.guessing import Guesser
from tfg_dialect.transforms.rules.fusing.templates import Template
from tfg_dialect.transforms.rules.fusing.traces import Trace, Tracer
from tfg_dialect.transforms.rules.match import Match
from tfg_dialect.transforms.rules.matching import Matcher
from tfg_dialect.transforms.rules.patterns import Pattern
from tfg_dialect.transforms.rules.roots import find_matches
from tfg_dialect.transforms.rules.rule import Rule
from tfg_dialect.transforms.rules.terms import Term
from tfg_dialect.transforms.rules.validation import check_pattern

__all__ = ["fusion"]


def fusion(
    op_type: str,
    *,
    attrs: Mapping[str, Sequence[Any]] | None = None,
    any_shape: bool = False,
    finite: bool = False,
) -> Rule:
    """Makes the rule that fuses the steps of an op's decomposition into that op.

    The rule reads the op's attributes off the matched nodes, and fires only if decomposing the new node
    would give exactly those nodes again, and if nothing else uses the inner ones.

    Args:
        op_type: An op whose signature and decomposition are registered by now.
        attrs: For some attributes, all the values to try. It is needed for one that the steps do not hold
            as it is, such as a `scale` of which they hold the reciprocal, and for a string that chooses
            among forms if the signature does not list its values.
        any_shape: Vouches that the op's own kernel and shape rule take all the shapes that its steps take.
            Otherwise an op that has either is fused only where all sizes are known and it accepts them.
        finite: Claims only that the op's own kernel agrees with its steps where no NaN or infinity comes up.

    Raises:
        TfgError: The op has no decomposition, or one that gives no pattern.
    """
    with within(f"cannot make a rule that fuses '{op_type}'"):
        fuser = _Fuser(_tracer(op_type, attrs or {}), any_shape)

    def fuse(match: Match) -> list[Term] | None:
        return fuser.replacement(match)

    fuse.__name__, fuse.__doc__ = f"fuse_{op_type}", f"Fuses the steps of {op_type}'s decomposition."
    record = fuser.record
    is_exact = record.exact is not False if record.kernel is None else bool(record.exact)
    patterns = [template.roots for template in fuser.guessers]
    return Rule(patterns, fuse, commute=True, claim=Claim(exact=is_exact, finite=finite))


def _tracer(op_type: str, stated: Mapping[str, Sequence[Any]]) -> Tracer:
    record, signature = record_of(op_type), known_signature(op_type)
    if record is None or record.decomposition is None:
        raise TfgError(f"it has no decomposition{did_you_mean(op_type, decomposable_ops())}")
    if signature is None:
        raise TfgError("its signature is not known; call register_op first")
    if signature.is_stateful or signature.has_references or op_has_trait(op_type, HasEffects):
        raise TfgError("it has side effects")
    if (op_def := tensorflow_op_def(op_type)) is not None and op_def.HasField("deprecation"):
        raise TfgError(f"TensorFlow refuses it from GraphDef version {op_def.deprecation.version} on")
    for arg in signature.inputs + signature.outputs:
        if arg.type_list_attr and arg.type_list_attr not in stated:
            raise TfgError(f"'{arg.name}' may mix any types; list those of '{arg.type_list_attr}' in `attrs`")
    for name, values in stated.items():
        if name not in signature.attrs:
            raise TfgError(f"it has no attribute '{name}'{did_you_mean(name, signature.attrs)}")
        if not isinstance(values, list | tuple | range):
            raise TfgError(f"`attrs` needs a list of values for '{name}', not {values!r}")
    return Tracer(record, signature, stated)


class _Fuser:
    def __init__(self, tracer: Tracer, any_shape: bool) -> None:
        self._tracer, self.record, self._any_shape = tracer, tracer.record, any_shape
        templates, obstacles = list[Template](), list[str]()
        for index, traces in enumerate(tracer.traces_by_wiring()):
            try:
                templates.append(self._template(f"form{index}", traces))
            except TfgError as obstacle:
                obstacles.append(str(obstacle))
        if not templates:
            raise TfgError(obstacles[0])
        templates.sort(key=lambda template: -template.size)
        self.guessers = {template: Guesser(tracer, template) for template in templates}

    def _template(self, name: str, traces: Sequence[Trace]) -> Template:
        if any(step.op_type == self.record.name for step in traces[0].expansion.steps):
            raise TfgError("its decomposition uses the op itself")
        template = Template(name, traces)
        try:
            check_pattern(self.record.name, template.roots)
        except TypeError as error:
            raise TfgError("its outputs are not computed from a common value") from error
        return template

    def replacement(self, match: Match) -> list[Term] | None:
        template = next(template for template in self.guessers if template.has_matched(match))
        attrs = self._attributes(template, match)
        if attrs is None or self._is_part_of_larger(template, match):
            return None
        fused = Term((self.record.name,), tuple(template.inputs_in(match)), attrs)
        return [fused.result(position) for position in template.positions]

    def _attributes(self, template: Template, match: Match) -> dict[str, Any] | None:
        if not leaves_nothing_behind(match):
            return None
        for attrs, is_nested in self.guessers[template].guesses(match):
            trace = self._tracer.trace(attrs, is_nested)
            is_right = trace is not None and reproduces(trace, template, match)
            if is_right and accepts(self.record, attrs, template.inputs_in(match), match, self._any_shape):
                return attrs
        return None

    def _is_part_of_larger(self, template: Template, match: Match) -> bool:
        """Where a flag adds a Relu at the end, the steps before the Relu must not be fused without it."""
        for larger in (other for other in self.guessers if other.size > template.size):
            pattern = Pattern(larger.roots)
            for node in _downstream(match.root, larger.size - template.size):
                matcher = Matcher(pattern, Match(node, match.body, match.analyses), True, True)
                for found in find_matches(matcher):
                    if set(match.nodes) <= set(found.nodes) and self._attributes(larger, found) is not None:
                        return True
        return False


def _downstream(start: NodeOp, depth: int) -> Iterator[NodeOp]:
    """The nodes that use `start` through at most `depth` edges."""
    nodes = [start]
    for _ in range(depth):
        users = (use.operation for node in nodes for value in node.outputs for use in value.uses)
        nodes = [user for user in dict.fromkeys(users) if isinstance(user, NodeOp)]
        yield from nodes
