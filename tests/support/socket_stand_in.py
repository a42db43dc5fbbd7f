"""A script that takes the place of `codex app-server proxy` under Wine, which has no Unix sockets.

There, an app server listens on loopback, and a plain file at the socket's path holds its port.
"""

import contextlib
import os
import socket
import sys
import threading

REFUSED = 1


def send_input(connection):
    with contextlib.suppress(OSError):
        while data := os.read(0, 2**16):
            connection.sendall(data)
    os._exit(0)


if __name__ == "__main__":
    try:
        with open(sys.argv[sys.argv.index("--sock") + 1]) as file:
            connection = socket.create_connection(("127.0.0.1", int(file.read())))
    except OSError, ValueError:
        sys.exit(REFUSED)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=send_input, args=(connection,), daemon=True).start()
    with contextlib.suppress(OSError):
        while data := connection.recv(2**16):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    os._exit(0)
