"""The menu in a private tmux, under a shell that notes how it ended and left the terminal."""

import contextlib
import re
import shlex
import tomllib

from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.rows.actions import menu_actions
from codex_mcp_ls.rows.labels import LABELS
from codex_mcp_ls.workspace.workspace import Workspace
from tests.editors.terminal import Terminal
from tests.support.sandbox import COMMAND

ON, OFF, CONNECTED = (LABELS[state] for state in ("enabled", "disabled", "connected"))


class MenuTerminal(Terminal):
    def __init__(self, box, *words, columns=100, lines=24):
        menu = shlex.join([*COMMAND, *words])
        script = (
            f'before=$(stty -g); trap : INT; sh -c \'echo $$ > "$0"; exec "$@"\' {box.root}/pid '
            f'{menu}; echo "ended with $?"; [ "$before" = "$(stty -g)" ] && echo restored; read x'
        )
        super().__init__(box, ["sh", "-c", script], columns, lines)

    def see_end(self, code):
        self.see(f"ended with {code}", "restored")
        assert self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}").split() == ["0", "1"]

    def colours(self):
        codes = re.findall(r"\x1b\[([\d;]*)m", self.tmux("capture-pane", "-p", "-e"))
        return {n for code in codes for n in code.split(";") if re.fullmatch(r"[349][0-8]", n)}


def opened(box, *words, **size):
    return contextlib.closing(MenuTerminal(box, *words, **size))


def get_status(box):
    return Workspace(box.context(), Options()).status()


def get_group_title(box, path):
    """Return the title of the group for the config file `path`."""
    return next(group.title for group in get_status(box).groups if group.id == str(path))


def get_action_title(box, name, action_id):
    """Return the menu's title for the action `action_id` of server `name`."""
    workspace = Workspace(box.context(), Options())
    row, server = workspace.board.rows[name], workspace.saved.servers[name]
    return next(a.title for a in menu_actions(row, server, False, None) if a.id == action_id)


def entries(*names, extra=""):
    return "".join(f'[mcp_servers."{name}"]\ncommand = "true"\n{extra}' for name in names)


def saved(box, path=None):
    return tomllib.loads(box.read(path or box.config))["mcp_servers"]


def switched_on(box, path=None):
    return {name for name, entry in saved(box, path).items() if entry.get("enabled", True)}
