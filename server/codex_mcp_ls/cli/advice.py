"""The command that gets a user past a refusal.

A refusal's own words are for editors too, so they name no command. This goes by its `reason` and
by the command line that met it.
"""

from argparse import Namespace
from collections.abc import Sequence

from codex_mcp_ls.cli.command import PROGRAM
from codex_mcp_ls.rows.commands import GlobalOptions


def with_advice(message: str, reason: object, arguments: Namespace) -> str:
    advice = _advice(reason, arguments)
    return f"{message}\n{advice}" if advice else message


def command_line(arguments: Namespace, *words: str) -> str:
    """A command to paste, in backquotes, that looks at the same config as this one."""
    options = GlobalOptions(
        folder=None if arguments.cd == "." else arguments.cd,
        profile=arguments.profile,
        overrides=arguments.config,
        codex=arguments.codex,
        remote=arguments.remote,
        token_variable=arguments.remote_auth_token_env,
    )
    return options.command_line(*words)


def operands(names: Sequence[str]) -> list[str]:
    """The last words of a command line, after a `--` if one would else be taken for an option."""
    return ["--", *names] if any(name.startswith("-") for name in names) else [*names]


def _advice(reason: object, arguments: Namespace) -> str | None:
    """None where no command helps, as when the message itself says to try again."""
    command, scope = arguments.command_path[0], getattr(arguments, "scope", None)
    takes_scope = hasattr(arguments, "scope")
    names = getattr(arguments, "names", None) or [getattr(arguments, "name", None)]
    # A command is suggested for a server only if it is clear which one.
    name = operands(names) if len(names) == 1 and names[0] else []

    def run(*words: str) -> str:
        return command_line(arguments, *words)

    match reason:
        case "unknownServer" if command == "import":
            return f"{run('import', arguments.file, '--dry-run')} shows all that it has."
        case "needsInput":
            return "Give each with --input ID=VALUE, or run this at a terminal to be asked."
        case "untrusted" if command in ("add", "import"):
            return f"To trust it, run {run('trust')}. To write your own file, use --scope user."
        case "unknownServer":
            return f"{run('status')} lists the servers."
        case "unknownSet":
            return f"{run('sets')} lists the sets."
        case "toolsUnknown":
            return f"{run('probe', *name)} starts it and lists them."
        case "noMatch":
            return f"{run('status', '--tools', *name)} lists its tools."
        case "untrusted" if command != "trust":
            once = " To start its servers just once, add --yes." * (command == "probe")
            return f"To trust it, run {run('trust')}.{once}"
        case "invalidConfig" | "wouldBreak" | "invalid" if command == "check":
            return None
        case "conflict" | "sideEffect" | "wouldBreak" | "readOnly" if command == "undo":
            return f"{run('history')} lists the changes, and {run('undo', 'ID')} takes any one."
        case "sideEffect" if command == "restart":
            return None
        case "conflict" | "writeFailed" if command == "restart":
            return f"If {run('status', *name)} shows it off, run {run('enable', *name)}."
        case "writeFailed" if hasattr(arguments, "dry_run") and not arguments.remote:
            by_hand = "With --dry-run it shows the change, to make by hand."
            return f"Run this again once the file and its folder can be written. {by_hand}"
        case "invalidConfig":
            return f"{run('check')} shows what is wrong, and --fix mends what it can."
        case "wouldBreak":
            return f"{run('check', '--all')} shows what is wrong in this project's files."
        case "invalid" if command == "restart":
            return f"To turn it on, run {run('enable', *name)}."
        case "invalid":
            return f"`{PROGRAM} help {' '.join(arguments.command_path)}` has examples."
        case "exists" if command == "rename" and arguments.new_name not in names:
            removal = run("remove", *operands([arguments.new_name]))
            return f"Choose another name, or first run {removal} in a folder that has it."
        case "plugin" | "readOnly" if command == "remove":
            return f"To turn it off instead, run {run('disable', *name)}."
        case "notDefined" if name:
            return f"To clear the entry away, run {run('remove', *name)}."
        case "overridden" if getattr(arguments, "overwrite", False) and name:
            return f"First run {run('remove', *name)}, which takes it out of every file."
        case "overridden" if scope not in (None, "auto"):
            return "To change the file that decides, leave out --scope."
        case "readOnly" if takes_scope:
            other = "user" if scope == "project" else "project"
            return f"To write another file, use --scope {other}."
        case "secret" if command != "secrets" and takes_scope:
            return "To write your own file instead, use --scope user."
        case "noProfile" if not arguments.profile:
            return "Name one with -p PROFILE."
        case "noProfile":
            return "Leave out -p" + (", or create it with --scope profile." if takes_scope else ".")
        case "noProject":
            return "Name a project's folder with -C DIR."
        case "flags":
            return "Run this without that -c."
        case "remote" | "untrusted":
            return "Run this on that host, without --remote."
        case "nothingToUndo":
            return f"{run('history')} lists the changes."
        case "notRunning" if not arguments.remote:
            return "Start `codex` in this folder. It reads what is saved."
        case "codexError":
            return f"{run('doctor', *name)} looks for the cause."
        case "requirements" | "managed" | "overridden" | "readOnly" | "sideEffect" if name:
            return f"{run('status', *name)} shows where it is defined."
    return None
