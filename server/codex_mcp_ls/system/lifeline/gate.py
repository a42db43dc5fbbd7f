"""A script that waits to be told a command, and then becomes that command.

anyio runs no code between fork and exec, so a server could start a daemon before the watchdog has
marked it. Started through this gate, it runs only once it is marked. The argument is the number of
a socket, which brings the command and takes back the reason if it cannot be run.
"""

import marshal
import os
import signal
import sys

assert sys.platform != "win32"

if __name__ == "__main__":
    channel = int(sys.argv[1])
    os.set_inheritable(channel, False)
    with open(channel, "rb", closefd=False) as orders:
        program, arguments, environment = marshal.load(orders)
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(program, arguments, environment)
    except OSError as error:
        os.write(channel, marshal.dumps((error.errno, error.strerror)))
    except ValueError as error:
        os.write(channel, marshal.dumps((0, str(error))))
