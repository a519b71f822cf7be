"""Processes that live for many requests, and are replaced if one crashes or hangs."""

import multiprocessing
import os
import subprocess
import traceback
from pathlib import Path

SECONDS = 60
REQUESTS = 1500  # TensorFlow never frees some of what it makes for a graph.


class Lost(Exception):
    """The process crashed or hung."""


class _Worker:
    def __init__(self, folder):
        self.folder, self._process = folder, None

    def ask(self, *request):
        if self._process is None:
            self._connection, theirs = multiprocessing.Pipe()
            with theirs:
                self._process, self._requests = self._start(theirs), 0
        self._requests += 1
        try:
            self._connection.send(request)
            if not self._connection.poll(SECONDS):
                raise TimeoutError
            answer = self._connection.recv()
        except (EOFError, OSError) as error:
            self.stop()
            raise Lost("it hung" if isinstance(error, TimeoutError) else "it crashed") from None
        if self._requests == REQUESTS:
            self.stop()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self):
        if self._process is not None:
            self._process.kill()
            self._wait()
            self._connection.close()
            self._process = None


class TensorFlowWorker(_Worker):
    """`ask(function, *arguments)` calls the function in a fork. This process must never run an op itself."""

    def _start(self, connection):
        process = multiprocessing.get_context("fork").Process(
            target=self._serve, args=[connection], daemon=True
        )
        process.start()
        return process

    def _serve(self, connection):
        self._connection.close()
        os.chdir(self.folder)
        os.dup2(os.open("tensorflow.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        while True:
            function, *arguments = connection.recv()
            try:
                connection.send(function(*arguments))
            except Exception:  # A mistake in the generator, which must not pass for a crash of TensorFlow.
                connection.send(RuntimeError(traceback.format_exc()))

    def _wait(self):
        self._process.join()


class OptimizerWorker(_Worker):
    """`ask(name, *arguments)` has another Python call a function of `optimizer.py`."""

    def __init__(self, folder, python):
        super().__init__(folder)
        self.python = python

    def _start(self, connection):
        command = [self.python, "-I", Path(__file__).with_name("optimizer.py"), str(connection.fileno())]
        return subprocess.Popen(command, pass_fds=[connection.fileno()], cwd=self.folder)

    def _wait(self):
        self._process.wait()
