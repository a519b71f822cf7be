"""A Python that has done its imports already, and scripts that run in it."""

import atexit
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

SERVER, CLIENT = (Path(__file__).with_name(f"fork_{side}.py") for side in ("server", "client"))


class WarmPython:
    """Starts `python` with `modules` imported. It lives as long as this process."""

    def __init__(self, python, modules, environment):
        self.folder = Path(tempfile.mkdtemp(prefix="tfg-"))
        self._address = self.folder / "socket"
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self._address))
            listener.listen()
            self._server = subprocess.Popen(
                [python, SERVER, *modules], stdin=listener, stdout=subprocess.PIPE, env=environment
            )
        atexit.register(self._stop)

    def add_command(self, name, *arguments):
        """Writes a command into `folder` that does what `python ARGUMENT...` does."""
        words = [sys.executable, "-IS", CLIENT, self._address, *arguments]
        command = self.folder / name
        command.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
        command.chmod(0o755)
        return command

    def _stop(self):
        self._server.kill()
        self._server.wait()
        shutil.rmtree(self.folder)
