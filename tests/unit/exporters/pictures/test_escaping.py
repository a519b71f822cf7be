"""No node name breaks out of a picture's syntax."""

import json
import re

from support.sketch import AWKWARD_NAMES, awkward_graph

import tfg_dialect as tfg


def test_names_stay_text():
    module = awkward_graph().module
    dot, page = (tfg.to_bytes(module, format).decode() for format in ("dot", "html"))
    labels = re.findall(r'^  n\w+ \[label="((?:[^"\\]|\\.)*)\\nNeg"\];$', dot, re.MULTILINE)
    assert [re.sub(r"\\(.)", r"\1", label).replace("&amp;", "&") for label in labels] == AWKWARD_NAMES
    assert dot.count("dashed") == 1 and dot.count('label="3x3"') == 6
    (graph,) = json.loads(re.search('application/json">([^<]*)</script>', page)[1])["bodies"]
    assert [node["name"] for node in graph["nodes"]][1:-1] == AWKWARD_NAMES
