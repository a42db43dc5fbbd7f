"""What differs between Linux, macOS and Windows, so that the other packages need not ask.

Each module covers one subject for all three. Only locks, the places where Codex is installed and
the rules about a config from another system have branches of their own elsewhere.
"""

import sys

WINDOWS = sys.platform == "win32"
