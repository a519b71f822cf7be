"""Stands in for a Python process that `fork_server.py` runs: `fork_client.py SOCKET ARGUMENT...`."""

import marshal
import os
import resource
import socket
import sys

with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(sys.argv[1])
    socket.send_fds(connection, [b"\0"], [0, 1, 2])
    folder = os.getcwd()  # noqa: PTH109 (importing pathlib would take as long as all the rest)
    request = sys.argv[2:], folder, dict(os.environ), resource.getrlimit(resource.RLIMIT_AS)
    connection.sendall(marshal.dumps(request))
    status = connection.recv(1)
if not status:
    os.abort()  # The command crashed, which must not look like an orderly error.
sys.exit(status[0])
