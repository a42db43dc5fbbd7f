"""Finds the `codex` that the IDE extension or the desktop app brings, which is on no PATH."""

import glob
import os
import platform
import sys

from codex_mcp_ls.config.context import Context

_EDITOR_FOLDERS = """.vscode .vscode-insiders .vscode-oss .vscode-server .vscode-server-insiders
.cursor .cursor-server .windsurf .windsurf-server .antigravity .local/share/code-server""".split()
# An editor that is started from the Dock may not have these on its PATH.
HOMEBREW_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin")


def bundled_codex(context: Context) -> str | None:
    """The one that was installed last: an editor keeps old versions of an extension for a while."""
    found = [
        os.path.join(folder, file)
        for folder, pattern in _places(context)
        if os.path.isabs(folder)
        for file in glob.glob(pattern, root_dir=folder)
    ]
    programs = [file for file in found if os.path.isfile(file) and os.access(file, os.X_OK)]
    return max(programs, key=os.path.getctime, default=None)


def processor() -> str:
    """This machine's, as Codex's builds name it."""
    return "aarch64" if platform.machine().lower() in ("arm64", "aarch64") else "x86_64"


def _places(context: Context) -> list[tuple[str, str]]:
    """Folders, each with a pattern for the program in it."""
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    build = f"{system}-{processor()}"
    name = "codex.exe" if system == "windows" else "codex"
    in_extension = os.path.join("extensions", "openai.chatgpt-*", "bin", build, name)
    places = [(os.path.join(context.user_dir, editor), in_extension) for editor in _EDITOR_FOLDERS]
    if system == "macos":
        places += ((folder, name) for folder in HOMEBREW_FOLDERS)
        places += (
            (folder, f"{app}.app/Contents/Resources/{program}")
            for folder in ("/Applications", os.path.join(context.user_dir, "Applications"))
            for app in ("Codex", "ChatGPT")
            for program in ("codex", "codex-cli/bin/codex")
        )
    elif system == "windows":
        # The program in the Store's own folder may not be run, so the app copies it here.
        copies = os.path.join(context.environ.get("LOCALAPPDATA", ""), "OpenAI", "Codex", "bin")
        places += [(copies, name), (copies, os.path.join("*", name))]
    return places
