"""Runs in the Python that has tfg-opt, of any release: `optimizer.py DESCRIPTOR`. It serves a `Worker`."""

import logging
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from xdsl.universe import Universe

import tfg_dialect as tfg


def pass_names():
    return set(Universe.get_multiverse().all_passes)


def optimize(graph, interface, passes):
    """The optimized graph's bytes, or the text of the error."""
    (file := Path("graph.pb")).write_bytes(graph)
    try:
        module = tfg.load(file, **interface)
        tfg.run_passes(module, passes)
        return tfg.to_bytes(module)
    except tfg.TfgError as error:
        return str(error)
    except Exception:
        return traceback.format_exc(limit=-3)


if __name__ == "__main__":
    logging.disable()
    with Connection(int(sys.argv[1])) as connection:
        try:
            while True:
                name, *arguments = connection.recv()
                connection.send({"optimize": optimize, "pass_names": pass_names}[name](*arguments))
        except EOFError:
            pass
