"""A link that delays what passes in each direction, as SSH to a far host does.

As a program, `slow_link.py SECONDS COMMAND...` puts such a link before a command's stdio.
"""

import contextlib
import os
import queue
import socket
import socketserver
import subprocess
import sys
import threading
import time


def relay(read, write, delay):
    """Pass chunks on in order, each `delay()` seconds after it came, until the input ends."""
    chunks = queue.Queue()

    def receive():
        with contextlib.suppress(OSError):
            while chunk := read():
                chunks.put((time.monotonic() + delay(), chunk))
        chunks.put(None)

    threading.Thread(target=receive, daemon=True).start()
    with contextlib.suppress(OSError):
        for due, chunk in iter(chunks.get, None):
            time.sleep(max(due - time.monotonic(), 0))
            write(chunk)


class SlowLink(socketserver.ThreadingTCPServer):
    """A proxy on loopback for another port there. `seconds` may change while it runs."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.seconds, self._port = 0, port
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, near, _):
        with socket.create_connection(("127.0.0.1", self._port)) as far:
            threading.Thread(target=self._pass_on, args=(near, far), daemon=True).start()
            self._pass_on(far, near)

    def _pass_on(self, source, sink):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            relay(lambda: source.recv(2**20), sink.sendall, lambda: self.seconds)
            sink.shutdown(socket.SHUT_WR)


def main(seconds, *command):
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def pass_on(source, sink):
        def write(chunk):
            sink.write(chunk)
            sink.flush()

        relay(lambda: os.read(source.fileno(), 2**16), write, lambda: float(seconds))
        sink.close()

    threading.Thread(target=pass_on, args=(sys.stdin, child.stdin), daemon=True).start()
    pass_on(child.stdout, sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
