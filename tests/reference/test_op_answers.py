"""The recorded answers are still TensorFlow's."""

from pathlib import Path

import numpy as np
from support import cache
from support.cache import ANSWERS, folder_digest, value_made_once
from support.commands import EXAMPLES
from support.op_cases.judging import describe_case, differences, faults
from support.op_cases.recording import FOLDER, TOPICS, answer_from, ask_tensorflow, cases_of, recorded


def agree(old, new):
    """Floats may differ by rounding, which depends on the processor."""
    if type(old) is not type(new):
        return False
    if isinstance(old, dict):
        return old.keys() == new.keys() and all(agree(old[key], new[key]) for key in old)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(agree, old, new))
    if isinstance(old, np.ndarray):
        return (old.dtype, old.shape) == (new.dtype, new.shape) and not np.any(differences(old, new, False))
    return old == new


def processor():
    """Its model and features, which choose TensorFlow's kernels."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return str(sorted({line for line in lines if line.startswith(("model name", "flags", "Features"))}))


def test_the_recorded_answers_are_current(reference, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    cases = {digest: steps for topic in TOPICS for digest, steps in cases_of(topic).items()}
    texts = {digest: text for topic in TOPICS for digest, text in recorded(topic).items()}
    found = []

    def ask():
        return ask_tensorflow(reference.folder / "tf-python", cases)

    sources = [*sorted(FOLDER.glob("*.py")), folder_digest(EXAMPLES / "model"), processor()]
    answers = value_made_once(ANSWERS / cache.digest(reference.version, *sources, *cases), ask)
    for digest, text in answers.items():
        if text != texts.get(digest):
            steps, answer = cases[digest], answer_from(text)
            if digest not in texts or not agree(answer_from(texts[digest]), answer):
                found.append(f"{describe_case(steps)}: the recorded answer is not TensorFlow's")
            # A kernel that claims TensorFlow's very bits must have those of this processor too.
            found += faults(steps, answer)
    assert not found, "\n".join(found)
