"""Finds each variable's value in a model's checkpoint.

The first of these that knows the variable decides:

1. the model's saver;
2. its object graph, since Keras 3 writes a saver that restores only copies of the variables;
3. any other restore op in the graph, as a bare GraphDef has;
4. the variable's name.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import cached_property

from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG, TfgError, did_you_mean
from tfg_dialect.ir.attribute_kinds import attr_of_kind, declared_shape
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Variable
from tfg_dialect.ir.types import fits
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.model.checkpoint import Checkpoint
from tfg_dialect.model.checkpoint.averages import AVERAGE_NAME, averaged_keys
from tfg_dialect.model.files import checkpoint_files
from tfg_dialect.model.object_graph import checkpoint_objects, resource_name, resource_objects
from tfg_dialect.model.parts import Model
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.semantics.analysis.handle_flows import variable_identity
from tfg_dialect.semantics.analysis.restoring import Saved, assignments, restore_ops

__all__ = ["SavedValues"]


class SavedValues:
    """It reads the graph when it is made, so the graph may be edited afterwards.

    `averages` asks for moving averages, or for the plain values. By default it is as the restore ops say.
    """

    def __init__(
        self, model: Model | None, graph: Body, averages: bool | None = None, average_name: str = AVERAGE_NAME
    ) -> None:
        self._model, self._wants_averages, self._average_name = model, averages, average_name
        restore_name = model.meta_graph.saver_def.restore_op_name if model else ""
        restore = graph.find(TensorId.parse(restore_name).node) if restore_name else None
        self.has_lost_saver = bool(restore_name) and restore is None
        self.restoring = reachable(list[Operation]([restore] if restore else []), predecessors)
        """The nodes of the graph that the saver runs."""
        self._by_saver = dict(assignments([restore] if restore else []))
        self._variables = [node for node in graph.nodes if node.has_trait(Variable)]
        self._numbers = {**resource_objects(model.meta_graph, graph.nodes), **model.objects} if model else {}
        self._by_other_ops: dict[Hashable, dict[Saved | None, None]] = {}
        others = [node for node in restore_ops(graph) if node not in self.restoring]
        for identity, saved in assignments(others):
            self._by_other_ops.setdefault(identity, {})[saved] = None
        self._located: dict[Hashable, Saved | None] = {}
        self._has_warned = False

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        if self._model is None or self._model.checkpoint is None:
            raise TfgError("the graph has variables, but no checkpoint; give one with --checkpoint PREFIX")
        checkpoint_files(self._model)  # Refuses links that lead outside the folder.
        return Checkpoint(self._model.checkpoint)

    @cached_property
    def _objects(self) -> dict[int, Proto]:
        """The checkpoint's object for each of the model's."""
        objects = self._model.meta_graph.object_graph_def if self._model else None
        saved = self._checkpoint.object_graph() if objects and objects.nodes else None
        return checkpoint_objects(objects, saved) if saved else {}

    @cached_property
    def _plain_keys(self) -> dict[str, str]:
        return averaged_keys(self._checkpoint.keys(), self._average_name)

    @cached_property
    def _average_keys(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for average, plain in self._plain_keys.items():
            found.setdefault(plain, []).append(average)
        return found

    def is_restored(self, variable: NodeOp) -> bool:
        """Whether the model's saver restores it."""
        return variable_identity(variable) in self._by_saver

    def is_object(self, resource: NodeOp) -> bool:
        """Whether `tf.saved_model.load` makes this variable or table once, and keeps it."""
        return resource_name(resource) in self._numbers

    def has_saved_state(self, resource: NodeOp) -> bool:
        """Whether the object graph gives a variable or a table its content."""
        number = self._numbers.get(resource_name(resource))
        if number is None or self._model is None or self._model.checkpoint is None:
            return False
        return number in self._objects and bool(self._objects[number].attributes)

    def restored_objects(self) -> dict[int, NodeOp]:
        """For each object that the saver restores, its variable in the graph."""
        by_key = {self._by_saver.get(variable_identity(node)): node for node in self._variables}
        places = {number: self._place_of_object(number) for number in self._objects}
        return {number: by_key[place] for number, place in places.items() if place and place in by_key}

    def is_averaged(self, variable: NodeOp) -> bool:
        """Whether it gets the average of its values. A variable that is an average itself does not count."""
        return self._locate(variable).key in self._plain_keys and not self._is_average(variable)

    def _is_average(self, variable: NodeOp) -> bool:
        return self._average_name in variable.node_name.split("/")

    def has_unused_average(self, variable: NodeOp) -> bool:
        return self._locate(variable).key in self._average_keys

    def differs_from_saver(self, variable: NodeOp) -> bool:
        """Whether the choice of averages gives it another value than the saver would."""
        saved = self._by_saver.get(variable_identity(variable))
        return saved is not None and self._wants_averages is not None and saved != self._locate(variable)

    def can_read(self, variable: NodeOp) -> bool:
        return self._find(variable) is not None

    def _locate(self, variable: NodeOp) -> Saved:
        if (saved := self._find(variable)) is not None:
            return saved
        if self.is_restored(variable) or None in self._by_other_ops.get(variable_identity(variable), ()):
            raise TfgError(
                f"variable '{variable.node_name}' cannot be frozen: "
                "the saver computes its value, rather than reading it from the checkpoint"
            )
        hint = did_you_mean(variable.node_name, self._checkpoint)
        raise TfgError(
            f"no saver restores variable '{variable.node_name}', and the checkpoint lacks that name{hint}"
        )

    def _find(self, variable: NodeOp) -> Saved | None:
        if (identity := variable_identity(variable)) not in self._located:
            places = dict.fromkeys(self._as_asked(place, variable) for place in self._places(variable))
            if len(places) > 1:
                keys = [place.key for place in places]
                hint = "; choose with tfg-freeze{averages=true} or false" * any(
                    k in self._plain_keys for k in keys
                )
                raise TfgError(
                    f"the graph restores variable '{variable.node_name}' from both '{keys[0]}' and '{keys[1]}'{hint}"
                )
            self._located[identity] = next(iter(places), None)
        return self._located[identity]

    def _places(self, variable: NodeOp) -> list[Saved]:
        """The four cases, in their order."""
        identity = variable_identity(variable)
        if identity in self._by_saver:
            return [saved] if (saved := self._by_saver[identity]) else []
        if (number := self._numbers.get(resource_name(variable))) and (
            saved := self._place_of_object(number)
        ):
            return [saved]
        stated = self._by_other_ops.get(identity, {})
        places = [saved for saved in stated if saved and saved.key in self._checkpoint]
        if places or None in stated:
            return places
        names = (variable.node_name, attr_of_kind(variable, "shared_name", "string"))
        known = (
            n for n in names if n in self._checkpoint or (self._wants_averages and n in self._average_keys)
        )
        if (key := next(known, None)) is None:
            return []
        if (stated or self.has_lost_saver) and not self._has_warned:
            self._has_warned = True
            reason = (
                "the checkpoint lacks the key that the graph restores" if stated else "the saver was pruned"
            )
            LOG.warning(
                "variable '%s' is looked up in the checkpoint by its node name, since %s",
                variable.node_name,
                reason,
            )
        return [Saved(key)]

    def _place_of_object(self, number: int) -> Saved | None:
        attributes = self._objects[number].attributes if number in self._objects else ()
        return next((Saved(a.checkpoint_key) for a in attributes if a.name == "VARIABLE_VALUE"), None)

    def _as_asked(self, saved: Saved, variable: NodeOp) -> Saved:
        if self._wants_averages is None or self._is_average(variable):
            return saved
        if not self._wants_averages:
            return saved._replace(key=self._plain_keys.get(saved.key, saved.key))
        first, *others = self._average_keys.get(saved.key, [saved.key])
        if others:
            raise TfgError(f"the checkpoint has two averages of '{saved.key}': '{first}' and '{others[0]}'")
        return saved._replace(key=first)

    def byte_size(self, variable: NodeOp) -> int:
        """Of a variable or of one of its partitions, without reading it."""
        saved, shape = self._locate(variable), declared_shape(variable)
        info = self._checkpoint.info(saved.key)
        if saved.shape_and_slice and shape is not None and None not in shape:
            return info.byte_size * math.prod(shape) // max(math.prod(info.shape), 1)
        return info.byte_size

    def read(self, variable: NodeOp) -> TensorAttr:
        saved, dtype, shape = (
            self._locate(variable),
            attr_of_kind(variable, "dtype", "type"),
            declared_shape(variable),
        )
        stored_type = self._checkpoint.info(saved.key).dtype
        values = self._checkpoint.read(saved.key, saved.shape_and_slice)
        if saved.reshaped is not None:
            try:
                values = values.reshape(saved.reshaped)
            except (ValueError, TypeError):
                raise TfgError(
                    f"variable '{variable.node_name}': the saver cannot reshape the checkpoint's "
                    f"'{saved.key}' from {list(values.shape)} to {list(saved.reshaped)}"
                ) from None
        # Old graphs write an unknown shape as that of a scalar.
        if stored_type != dtype or not fits(values.shape, shape or None):
            raise TfgError(
                f"variable '{variable.node_name}' is {dtype} of shape {list(shape or ())}, "
                f"but the checkpoint's '{saved.key}' is {stored_type} of shape {list(values.shape)}"
            )
        return TensorAttr.of(values, dtype)
