"""The options that several commands share. One that a single command takes is in its file."""

from codex_mcp_ls.cli import completers
from codex_mcp_ls.cli.command import Option, flag
from codex_mcp_ls.system.folders import typed_path

GLOBAL = (
    Option(
        "-C",
        "--cd",
        default=".",
        type=typed_path,
        metavar="DIR",
        help="The folder in which Codex would run",
        complete=completers.folders,
    ),
    Option(
        "-p",
        "--profile",
        metavar="PROFILE",
        help="Also read PROFILE.config.toml, as Codex does",
        complete=completers.profiles,
    ),
    Option(
        "-c",
        "--config",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="Override a setting, as Codex does",
    ),
    Option(
        "--codex",
        default="",
        type=typed_path,
        metavar="PATH",
        help="The Codex to use instead of the one on PATH",
        complete=completers.files,
    ),
    Option(
        "--remote", default="", metavar="URL", help="A Codex app server: unix://, ws:// or wss://"
    ),
    Option(
        "--remote-auth-token-env",
        default="",
        metavar="VAR",
        help="The variable that holds its token",
        complete=completers.variables,
    ),
    flag("-h", "--help", help="Show the help"),
)
VERSION = flag("-V", "--version", help="Show the version")

NAME = Option("name", metavar="NAME", help="The server", complete=completers.servers)
OPTIONAL_NAME = Option(
    "name", metavar="NAME", nargs="?", help="Only this server", complete=completers.servers
)
NAMES = Option("names", metavar="NAME", nargs="+", help="The servers", complete=completers.servers)
TOOL = Option("tool", metavar="TOOL", help="One of its tools", complete=completers.tools)
SET = Option("set", metavar="NAME", help="The set", complete=completers.sets)

JSON = flag("--json", help="Print JSON")
REGISTRY = Option(
    "--registry", default="", metavar="URL", help="Another registry than the MCP Registry"
)
OVERWRITE = flag("--overwrite", help="Replace a server of the same name")

# `changes.change` puts these four into the params by itself.
YES = flag("-y", "--yes", help="Answer yes to a confirmation")
FORCE = flag("--force", help="Act even while Codex is in a turn")
SCOPE = Option(
    "--scope",
    metavar="SCOPE",
    choices=("auto", "user", "profile", "project"),
    help="The file to edit",
)
DRY_RUN = flag("--dry-run", help="Print the change as a diff, and write nothing")
# All four, for a change that the running Codex takes at once.
SWITCH_OPTIONS = SCOPE, YES, FORCE, DRY_RUN
