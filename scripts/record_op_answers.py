"""Records TensorFlow's answers to the cases in tests/support/op_cases/topics/.

Run it with this project's Python. TensorFlow runs in another one, which --python names.
"""

import argparse
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.op_cases.recording import TOPICS, ask_tensorflow, cases_of, recorded, write


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, help="a Python that has TensorFlow and ml_dtypes")
    parser.add_argument("--all", action="store_true", help="ask again for the cases that have an answer")
    args = parser.parse_args()
    if (python := shutil.which(args.python)) is None:
        parser.error(f"cannot run {args.python}")
    known = {} if args.all else {digest: text for topic in TOPICS for digest, text in recorded(topic).items()}
    new = {
        digest: steps for topic in TOPICS for digest, steps in cases_of(topic).items() if digest not in known
    }
    texts = known | (ask_tensorflow(Path(python).absolute(), new) if new else {})
    for topic in TOPICS:
        write(topic, texts)
    print(f"recorded {len(new)} answers")


if __name__ == "__main__":
    main()
