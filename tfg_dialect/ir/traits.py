"""The kinds of fact that can be known of an op. `op_facts.py` says which op has which.

A trait implies those that it derives from, so `node.has_trait(SharesBuffer)` holds for an Identity.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.traits import Commutative, OpTrait

__all__ = [
    "AddsBias",
    "AppliesWeights",
    "AssignsVariable",
    "BatchesCalls",
    "BoundToName",
    "Branching",
    "Case",
    "Check",
    "ClusterMetadata",
    "Commutative",
    "CommutativeOnNumbers",
    "Constant",
    "Copy",
    "CreatesList",
    "Debugging",
    "DoesNothing",
    "DrawsUniformly",
    "Elementwise",
    "Enter",
    "Exit",
    "Feedable",
    "FillsLike",
    "FillsTable",
    "FlopsPerElement",
    "For",
    "Forwards",
    "FrameEdge",
    "Freezable",
    "FunctionBoundary",
    "HadNoScalarShape",
    "HandlesItems",
    "HasDataFormat",
    "HasEffects",
    "Idempotent",
    "Identity",
    "IdentityN",
    "If",
    "ImmutableTable",
    "Involution",
    "Irreplaceable",
    "Jumps",
    "KeepsPositions",
    "LoopCondition",
    "MayGiveReference",
    "MeasuresShape",
    "Merge",
    "MovesData",
    "NamedTable",
    "NeedsCompilation",
    "NeverRunsFunctions",
    "NextIteration",
    "NotCompilable",
    "OptionalInput",
    "PartitionedCall",
    "Placeholder",
    "Random",
    "ReadsInputPipeline",
    "ReadsState",
    "ReadsVariable",
    "Reduces",
    "ReferenceTwin",
    "ReferenceVariable",
    "Reinterprets",
    "RemembersFunction",
    "ResourceVariable",
    "Restores",
    "RunsFunctions",
    "SeesDeadInputs",
    "SharesBuffer",
    "SimulatesQuantization",
    "StatesQuantization",
    "Switch",
    "SwitchN",
    "SymbolicGradient",
    "TakesEntryPerAxis",
    "TakesWeights",
    "TrainingMarker",
    "Trigger",
    "UsesNodeName",
    "V1ControlFlow",
    "Variable",
    "While",
    "WorksAlongAxes",
    "WritesInPlace",
    "WritesVariable",
]


# What an op computes


class Elementwise(OpTrait):
    """Each element of the result depends only on the same element of the inputs, once they are broadcast."""


class CommutativeOnNumbers(OpTrait):
    """Its two inputs may be swapped unless they are strings. xDSL's `Commutative` holds for all types."""


class Idempotent(OpTrait):
    """`f(f(x))` is `f(x)`."""


class Involution(OpTrait):
    """`f(f(x))` is `x`."""


class Jumps(OpTrait):
    """The last bit of an input can move its float result by a whole step, as it can that of Floor."""


class DrawsUniformly(OpTrait):
    """It gives floats from 0 up to, but without, 1, in the shape of its first input. 1 plus any of them is exact."""


@dataclass(frozen=True)
class AppliesWeights(OpTrait):
    """It is linear in its second input, which usually holds weights.

    Each output channel of a convolution takes its own slice of them along `channel_axes`, which are
    counted from the end. A product of matrices has none: `transposed_by` names the attribute that swaps the axes
    of its weights, and without that it has an equation.
    """

    channel_axes: tuple[int, ...] = ()
    transposed_by: str = ""


@dataclass(frozen=True)
class TakesWeights(OpTrait):
    """It is a whole layer, whose `inputs` hold weights. `channel_axes` are as for `AppliesWeights`."""

    inputs: tuple[int, ...]
    channel_axes: tuple[int, ...] = (-1,)


@dataclass(frozen=True)
class HandlesItems(OpTrait):
    """It makes a tensor list, puts items in or takes them out, and does not look at their shape otherwise.

    The fields are the positions of its inputs: one new `item`, a tensor whose `rows` are new items, and the
    `element_shape` that the items must fit.
    """

    item: int | None = None
    rows: int | None = None
    element_shape: int | None = None


class Constant(OpTrait):
    """It gives the tensor in its attribute `value`."""


class MeasuresShape(OpTrait):
    """Its result depends on the sizes of its input, and not on the elements."""


@dataclass(frozen=True)
class FillsLike(OpTrait):
    """It gives a tensor of its input's shape with `value` in every element."""

    value: int


class MovesData(OpTrait):
    """It does no arithmetic on its elements: each that it gives is a copy of one that it takes, or a constant."""


@dataclass(frozen=True)
class FlopsPerElement(OpTrait):
    """It takes `count` floating-point operations for each element of its first output."""

    count: int


class DoesNothing(OpTrait):
    """It has no inputs, outputs or effects, and exists for its control edges."""


# How an op refers to the axes of its inputs


@dataclass(frozen=True)
class HasDataFormat(OpTrait):
    """Its attribute `data_format` names the axes of the input `image` and of its first output.

    The inputs `per_axis` have an entry for each axis. Those from `extras` on are vectors or further images.
    """

    image: int = 0
    per_axis: tuple[int, ...] = ()
    extras: int | None = None


class AddsBias(OpTrait):
    """It adds a vector along the second or the last axis of its first input, as `data_format` says."""


class KeepsPositions(OpTrait):
    """It is elementwise but does not broadcast: each input is a single number or has the shape of the result."""


class StatesQuantization(OpTrait):
    """Its floats lie on evenly spaced levels. Folding it would hide that from a runtime that computes with integers."""


class SimulatesQuantization(StatesQuantization):
    """It rounds the floats of its first input to those levels. Its other inputs only describe the levels."""


@dataclass(frozen=True)
class TakesEntryPerAxis(OpTrait):
    """It treats all axes of its first input alike, and its `inputs` have an entry or a row for each."""

    inputs: tuple[int, ...]


@dataclass(frozen=True)
class WorksAlongAxes(OpTrait):
    """It keeps the rank of its input `data` (None: all others), and works along the axes in its input `axes`."""

    axes: int
    data: int | None = None


class Reduces(OpTrait):
    """It reduces its first input over the axes in its second, and drops them unless `keep_dims` is set."""


# Whether an op passes its input on


class SharesBuffer(OpTrait):
    """An output may use the memory of an input of its type, so that a write into one shows in the other."""


class Reinterprets(SharesBuffer):
    """Its output may use the memory of an input of another type."""


class Forwards(SharesBuffer):
    """Each output is the input at the same position. The op does not look at it, so it may be a handle."""


class TrainingMarker(Forwards):
    """It matters only to a graph that has variables or is differentiated."""


class Copy(Forwards):
    """It has no other meaning, so its users may take its inputs instead."""


class Identity(Copy):
    """A copy of one value."""


class IdentityN(Copy):
    """A copy of several values. Each output waits for all inputs."""


# Effects and state


class HasEffects(OpTrait):
    """It reads or changes something besides its inputs and outputs, even if its signature is stateless."""


class WritesInPlace(HasEffects):
    """It writes into the buffer of its first input."""


class Random(HasEffects):
    """It draws random numbers, and has no other effect."""


class ReadsState(HasEffects):
    """It reads something that can change, such as a file, and has no other effect."""


class ReadsVariable(ReadsState):
    """It reads the variables that it is given, and has no other effect."""


class WritesVariable(HasEffects):
    """It changes a variable that it is given."""


class AssignsVariable(WritesVariable):
    """It sets the variable of its first input to the value of its second."""


class Freezable(OpTrait):
    """Freezing knows an op that does with a variable's value what this one does with its handle."""


class Restores(HasEffects):
    """It reads tensors from a checkpoint. Its inputs are the file, their keys and perhaps their slices."""


class Check(OpTrait):
    """It exists to fail on some inputs, so it must run even if nothing needs its result."""


class Debugging(OpTrait):
    """It only prints or asserts. Its outputs, if it has any, are its first inputs."""


class UsesNodeName(OpTrait):
    """Without a `shared_name`, it finds its resource by the name of its node."""


class BoundToName(OpTrait):
    """What it does depends on the name of its node, which therefore must not change."""


class Variable(OpTrait):
    """It stands for a variable."""


class ResourceVariable(Variable):
    """It gives a handle, and has no effect of its own."""


class ReferenceVariable(Variable, UsesNodeName):
    """It gives the buffer of a TensorFlow 1 variable, which is read only when a user runs."""


class NamedTable(OpTrait):
    """It stands for a lookup table that lasts from one run to the next, under its shared name or its own."""


class ImmutableTable(NamedTable):
    """It stands for a lookup table that an initializer fills once, and that no checkpoint holds."""


class FillsTable(OpTrait):
    """It gives a lookup table all its contents at once."""


class CreatesList(OpTrait):
    """It makes a tensor list that has no items yet."""


class MayGiveReference(OpTrait):
    """Its type attribute may be a reference type, which its signature does not show."""


class Irreplaceable(OpTrait):
    """It has no effects, but equal nodes are not the same, and its value must not be computed in advance."""


# Compilation by XLA


class ClusterMetadata(HasEffects):
    """It describes the cluster that it is in, which cannot be compiled without it."""


class NeedsCompilation(OpTrait):
    """XLA has a kernel for it, but TensorFlow has none for a CPU."""


class NotCompilable(OpTrait):
    """TensorFlow has a kernel for it, but XLA has none."""


# Values from outside


class Feedable(Irreplaceable):
    """It stands for a value that a caller supplies."""


class Placeholder(Feedable, MayGiveReference):
    """It fails unless it is fed."""


class HadNoScalarShape(OpTrait):
    """Up to GraphDef version 21, its attribute `shape` was empty for an unknown shape too."""


class OptionalInput(Feedable, SharesBuffer):
    """It passes its input on unless it is fed."""


class ReadsInputPipeline(OpTrait):
    """It takes the next element of an iterator or a queue, which is where training gave a model its input."""


class FunctionBoundary(OpTrait):
    """It stands for an argument or a result of the function that it is in, by index."""


# Ops that run functions


class RunsFunctions(OpTrait):
    """It does nothing but hand its inputs to the functions in its attributes, and give their results."""


class PartitionedCall(RunsFunctions):
    """It calls `f`."""


class Branching(RunsFunctions):
    """Its first input chooses one function, which gets the other inputs."""


class If(Branching):
    """It runs `then_branch` or `else_branch`."""


class Case(Branching):
    """It runs one of `branches`."""


class While(RunsFunctions):
    """It runs `body` as long as `cond` holds."""


class For(OpTrait):
    """It runs `body` for each number of a range."""


class BatchesCalls(OpTrait):
    """It calls `f` on its inputs, which a server may join with those of other requests."""


class SymbolicGradient(OpTrait):
    """It runs the gradient of `f`."""


class NeverRunsFunctions(OpTrait):
    """The functions in its attributes serve only shape inference."""


class RemembersFunction(OpTrait):
    """The runtime may fall back on the function that it named first, which `_orig_f` keeps."""


# Control flow of TensorFlow 1


class SeesDeadInputs(OpTrait):
    """It runs even if an input is dead."""


class V1ControlFlow(Irreplaceable, SharesBuffer):
    """It routes values into and out of branches and loop frames."""


class Switch(V1ControlFlow):
    """It passes its first input to the output that its second chooses. The other outputs are dead."""


class SwitchN(Switch):
    """It chooses by an index, not by a boolean."""


class Merge(V1ControlFlow):
    """It gives the first input that is live, and that input's index."""


class FrameEdge(V1ControlFlow):
    """It passes its input to another frame, or to another iteration."""


class Enter(FrameEdge):
    """It passes its input into the loop frame `frame_name`."""


class Exit(FrameEdge):
    """It passes its input out of a loop frame."""


class NextIteration(FrameEdge):
    """It passes its input to the next iteration of its frame."""


class LoopCondition(V1ControlFlow):
    """It marks the predicate of a loop."""


class Trigger(V1ControlFlow, SeesDeadInputs):
    """Its token is live whatever it waits for."""


@dataclass(frozen=True)
class ReferenceTwin(OpTrait):
    """It does with a reference to a variable what the op `plain` does with a value."""

    plain: str
