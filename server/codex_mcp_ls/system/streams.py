"""Makes the standard streams behave alike on every system."""

import errno
import sys
from typing import TextIO

from codex_mcp_ls.system import WINDOWS

END_OF_INPUT_KEYS = "Ctrl-Z and Enter" if WINDOWS else "Ctrl-D"


def is_console(stream: TextIO) -> bool:
    """Windows calls every device a terminal, NUL too."""
    if sys.platform == "win32" and stream.isatty():
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)))
    return stream.isatty()


def is_closed_pipe(error: OSError) -> bool:
    """Whether a write failed because the reader has gone, which Windows calls EINVAL."""
    return isinstance(error, BrokenPipeError) or (WINDOWS and error.errno == errno.EINVAL)


def match_unix_streams() -> None:
    """On Windows, use UTF-8 and plain line ends in pipes as Codex does, and colour in a console."""
    if sys.platform == "win32":
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if not is_console(stream):
                stream.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
        if is_console(sys.stdout) or is_console(sys.stderr):
            import colorama

            colorama.just_fix_windows_console()
