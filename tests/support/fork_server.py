"""Imports modules once, then forks for each command: `python fork_server.py MODULE...`.

Importing takes most of a short run, above all TensorFlow's. Standard input is a listening Unix socket, on which
`fork_client.py` sends what a new process would have inherited. The server ends when nobody reads its standard
output any more. It needs only the standard library, since it also runs in TensorFlow's Python.
"""

import gc
import marshal
import os
import resource
import runpy
import select
import signal
import socket
import sys
import threading
import traceback
from importlib import import_module
from pathlib import Path


def serve(listener):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Each child reports its own exit status.
    events = select.poll()
    events.register(listener, select.POLLIN)
    events.register(sys.stdout, select.POLLERR)
    while all(descriptor == listener.fileno() for descriptor, _ in events.poll()):
        connection, _ = listener.accept()
        if os.fork() == 0:
            try:
                listener.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                answer(connection)
            finally:
                os._exit(0)
        connection.close()


def answer(connection):
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # The old objects remember what kind of file they were opened on.
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    arguments, folder, environment, memory_limit = marshal.load(connection.makefile("rb"))
    threading.Thread(target=end_with_client, args=[connection], daemon=True).start()
    os.chdir(folder)
    os.environ.update(environment)
    resource.setrlimit(resource.RLIMIT_AS, memory_limit)
    status = exit_status(arguments)
    sys.stderr.flush()
    connection.sendall(bytes([status % 256]))


def end_with_client(connection):
    """A timeout kills the client, and must stop its command too."""
    connection.recv(1)
    os._exit(1)


def exit_status(arguments):
    try:
        try:
            run_as_python(arguments)
        finally:
            sys.stdout.flush()
    except SystemExit as exit:
        if isinstance(exit.code, int | None):
            return exit.code or 0
        print(exit.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def run_as_python(arguments):
    """Takes `SCRIPT ARGUMENT...` or `-c CODE ARGUMENT...`."""
    search_path = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
    if arguments[0] == "-c":
        sys.argv, sys.path[:1] = ["-c", *arguments[2:]], ["", *search_path]
        exec(arguments[1], {"__name__": "__main__"})
    else:
        sys.argv, sys.path[:1] = arguments, [str(Path(arguments[0]).parent), *search_path]
        runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        import_module(name)
    gc.freeze()  # A collection in a child would copy every page.
    serve(socket.socket(fileno=os.dup(0)))
