"""The parts of a MetaGraph or SavedModel other than its graph, kept as a module attribute."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import Attribute

from tfg_dialect.errors import TfgError, within
from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.embedding import ELIDED, embed, extract
from tfg_dialect.ir.python_values import to_attribute, to_python
from tfg_dialect.model.checkpoint.locating import checkpoint_prefix
from tfg_dialect.proto.schemas import Proto, SavedModel

__all__ = ["MODEL", "OWN_CHECKPOINT", "Model", "attach_checkpoint", "elide_model", "model_of", "set_model"]

MODEL = "tfg.model"
OWN_CHECKPOINT = Path("variables/variables")
"""The prefix of a SavedModel's checkpoint, within its folder."""
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Model:
    saved_model: Proto
    """A SavedModel with every MetaGraph. The one at `index` lacks its graph, which is the module.

    Only the functions that must be written as they were read are left in its library.
    """
    index: int = 0
    folder: Path | None = None
    """The SavedModel's folder, where its assets are."""
    checkpoint: Path | None = None
    """The prefix of the checkpoint's files."""
    objects: Mapping[str, int] = field(default_factory=dict)
    """For a variable's or a table's `resource_name`, its number in the object graph."""

    @property
    def meta_graph(self) -> Proto:
        return self.saved_model.meta_graphs[self.index]


def set_model(module: ModuleOp, model: Model) -> None:
    entries = {"version": _FORMAT_VERSION, "index": model.index}
    paths = {
        key: str(path) for key, path in [("folder", model.folder), ("checkpoint", model.checkpoint)] if path
    }
    attributes = {key: to_attribute(value) for key, value in (entries | paths).items()}
    if model.objects:
        attributes["objects"] = DictionaryAttr({name: to_attribute(n) for name, n in model.objects.items()})
    module.attributes[MODEL] = DictionaryAttr(attributes | {"saved_model": embed(model.saved_model)})


def model_of(module: ModuleOp) -> Model | None:
    """None if the module came from a bare graph."""
    if (attribute := module.attributes.get(MODEL)) is None:
        return None
    with within(MODEL):
        entries = attribute.data if isinstance(attribute, DictionaryAttr) else {}
        version, index = (to_python(entries[key]) if key in entries else None for key in ("version", "index"))
        if version != _FORMAT_VERSION:
            raise TfgError(f"its format version is {version}, but this tfg-opt reads {_FORMAT_VERSION}")
        saved_model = extract(entries.get("saved_model"), SavedModel)
        if index not in range(len(saved_model.meta_graphs)):
            raise TfgError(f"there is no MetaGraph at index {index}")
        folder, checkpoint = (
            Path(text_of(entries[k])) if k in entries else None for k in ("folder", "checkpoint")
        )
        listed = entries.get("objects")
        objects = (
            {k: to_python(a) for k, a in listed.data.items()} if isinstance(listed, DictionaryAttr) else {}
        )
        if not all(type(number) is int for number in objects.values()):
            raise TfgError("its 'objects' must be numbers")
        return Model(saved_model, int(index or 0), folder, checkpoint, objects)


def attach_checkpoint(module: ModuleOp, prefix: Path) -> None:
    """`prefix` may also be one of the checkpoint's files."""
    prefix = checkpoint_prefix(prefix)
    model = model_of(module) or Model(SavedModel(meta_graphs=[{}]))
    set_model(module, replace(model, checkpoint=prefix))


def elide_model(attribute: Attribute) -> Attribute:
    """The attribute without its long embedded message."""
    if not isinstance(attribute, DictionaryAttr):
        return attribute
    return DictionaryAttr({**attribute.data, "saved_model": ELIDED})
