"""The index of the commands. Each one is `run` in the file of its name, which is imported only when
the command is named."""

import importlib
import keyword

from codex_mcp_ls.cli.command import Command

# The main help is this table, so that it needs no command's code.
SECTIONS = {
    "Look": {
        "status": "List the servers",
        "check": "Find mistakes in the config",
        "doctor": "Find out why a server or its tools are missing",
        "logs": "Show what Codex has logged for a server",
        "usage": "Rank the servers and tools by their calls",
    },
    "Switch": {
        "menu": "Open a live checkbox list; also with no command",
        "enable": "Turn servers on",
        "disable": "Turn servers off",
        "tool": "Turn tools on or off, or set their approval mode",
        "sets": "List, save and remove named sets of servers",
        "use": "Turn a set's servers on, and the rest off",
        "launch": "Run Codex with a set, and change no file",
    },
    "Change": {
        "search": "Find servers in the MCP Registry",
        "add": "Add a server",
        "import": "Add servers from a README's text or another client",
        "edit": "Change a server's settings",
        "rename": "Rename a server in every file",
        "remove": "Remove a server",
        "trust": "Trust this project, after seeing what it would run",
        "secrets": "Move secrets out of the config",
        "history": "List the changes that can be undone",
        "undo": "Take back a change",
    },
    "Run": {
        "probe": "Start servers as Codex would, and say what happens",
        "call": "Run one tool",
        "refresh": "Have the running Codex take what is saved, now",
        "restart": "Have the running Codex restart one server",
        "login": "Have Codex log in to a server",
        "logout": "Have Codex forget a login",
    },
    "Other": {
        "demo": "Try it all on a throw-away config",
        "completion": "Print a shell's completion script",
        "serve": "Run the language server",
        "help": "Show the help of a command",
    },
}
SUMMARIES = {name: text for section in SECTIONS.values() for name, text in section.items()}
ALIASES = {"list": "status"}


def load(name: str) -> Command | None:
    """None if there is no such command. The file of `import` is `import_.py`."""
    name = ALIASES.get(name, name)
    if name not in SUMMARIES:
        return None
    module = importlib.import_module(f"{__name__}.{name}{'_' * keyword.iskeyword(name)}")
    found: Command = module.run
    return found
