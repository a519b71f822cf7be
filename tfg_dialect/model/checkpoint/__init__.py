"""Reads TensorFlow's checkpoints, of the formats V1 and V2. Start with `Checkpoint`."""

from tfg_dialect.model.checkpoint.reader import OBJECT_GRAPH_KEY, Checkpoint, TensorInfo

__all__ = ["OBJECT_GRAPH_KEY", "Checkpoint", "TensorInfo"]
