"""A script that runs a Windows program with a command line that is passed on untouched.

asyncio and anyio always quote a command's words by the rules of C programs, which are not those of
cmd.exe. The arguments are the program's path and its whole command line.
"""

import signal
import subprocess
import sys

if __name__ == "__main__":
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the program to answer.
    sys.exit(subprocess.call(sys.argv[2], executable=sys.argv[1], stdin=0, stdout=1, stderr=2))
