"""Runs tf2onnx once for each list of arguments in a JSON file: tf-python onnx_peer.py FILE"""

import json
import os
import signal
import sys
from pathlib import Path

from tf2onnx import convert

SECONDS_PER_MODEL = 300

for arguments in json.loads(Path(sys.argv[1]).read_text()):
    # A fork spares importing TensorFlow again, and keeps a crash or a hang from the other models.
    if not os.fork():
        signal.alarm(SECONDS_PER_MODEL)
        sys.argv[1:] = arguments
        try:
            convert.main()
        finally:
            os._exit(0)
    os.wait()
