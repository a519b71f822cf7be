"""Reads TensorFlow's V2 checkpoints, also called tensor bundles. Start with `Checkpoint`."""

from tfg_dialect.model.checkpoint.bundle import OBJECT_GRAPH_KEY, Checkpoint, TensorInfo

__all__ = ["OBJECT_GRAPH_KEY", "Checkpoint", "TensorInfo"]
