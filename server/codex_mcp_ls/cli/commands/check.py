"""The `check` command."""

import os
from argparse import Namespace

from codex_mcp_ls.cli import completers
from codex_mcp_ls.cli.advice import command_line
from codex_mcp_ls.cli.check_files import Located, findings_for_teammates, findings_here, targets
from codex_mcp_ls.cli.check_formats import annotations, text_lines
from codex_mcp_ls.cli.command import Option, command, flag
from codex_mcp_ls.cli.context import context_of
from codex_mcp_ls.cli.options import DRY_RUN, JSON
from codex_mcp_ls.cli.output import fail, paint, print_json, say
from codex_mcp_ls.cli.parsing import UsageError, guess
from codex_mcp_ls.cli.progress import progress
from codex_mcp_ls.config.disk import Observations
from codex_mcp_ls.config.trust import checkout_of
from codex_mcp_ls.edits.last_seen import LastSeen
from codex_mcp_ls.edits.state_folder import history_folder
from codex_mcp_ls.edits.survey import MAX_FOLDERS, project_files_below
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.text import count
from codex_mcp_ls.rules.catalog import RULES
from codex_mcp_ls.rules.layering import UNTRUSTED_PROJECT
from codex_mcp_ls.system.folders import typed_path

# A plain check looks this far for packages, only to mention --all.
GLANCE_FOLDERS = 500


@command(
    Option(
        "files",
        metavar="FILE",
        nargs="*",
        type=typed_path,
        help="Only these files",
        complete=completers.files,
    ),
    flag("--all", help="Every project file below this folder, as teammates would load it"),
    flag("--strict", help="Fail on warnings too"),
    Option(
        "--format",
        metavar="FORMAT",
        choices=("text", "json", "github"),
        help="How to print the findings",
    ),
    JSON,
    flag("--fix", help="Apply the fixes that need no choice"),
    DRY_RUN,
    Option(
        "--ignore",
        action="append",
        default=[],
        metavar="CODE",
        help="Silence a rule",
        complete=lambda *_: RULES,
    ),
    examples=["check", "check --fix --dry-run", "check --all --strict --format github"],
)
def run(arguments: Namespace) -> int:
    """Find mistakes in every file that applies here, or in the given ones. No server is started."""
    _check_usage(arguments)
    arguments.json |= arguments.format == "json"
    files, is_whole = (
        _project_files(arguments) if arguments.all else (arguments.files or None, True)
    )
    found: list[Located] = []
    is_fixed = True
    for workspace, paths in targets(arguments, files) if arguments.fix or not arguments.all else ():
        if not arguments.dry_run:
            LastSeen(history_folder(workspace.context)).look(workspace.saved)
        if arguments.fix:
            from codex_mcp_ls.cli.check_fixes import fix_files

            is_fixed &= fix_files(arguments, workspace, paths)
        if not arguments.all:
            with progress("Checking"):
                found += findings_here(workspace, paths)
    if arguments.all:
        with progress("Checking"):
            found = findings_for_teammates(arguments, files or ())
    _print(found, arguments, len(files or ()))

    failing = ("error", "warning") if arguments.strict else ("error",)
    # A hook names its files, and runs in clones that nobody has trusted.
    excused = UNTRUSTED_PROJECT.code if arguments.files else None
    has_failed = any(f.severity in failing and f.code != excused for f in found)
    return int(has_failed or not is_fixed or not is_whole)


def _check_usage(arguments: Namespace) -> None:
    path = arguments.command_path
    if arguments.all and arguments.files:
        raise UsageError("Give either --all or files. To check below another folder, use -C.", path)
    if arguments.json and arguments.format not in (None, "json"):
        raise UsageError("Give either --json or --format.", path)
    for file in arguments.files:
        if not os.path.lexists(file) or os.path.isdir(file):
            raise UsageError(f"There is no file {plain(file)}. To check a folder, use -C.", path)
    for code in set(arguments.ignore) - RULES.keys():
        raise UsageError(f"There is no rule {plain(code)}.{guess(code, RULES)}", path)


def _project_files(arguments: Namespace) -> tuple[list[str], bool]:
    context = context_of(arguments)
    with progress("Looking for project files"):
        files, is_whole = project_files_below(context.cwd, context.home, MAX_FOLDERS)
    if not is_whole:
        fail(f"Only the first {MAX_FOLDERS:,} folders were searched. Check each part with -C DIR.")
    return files, is_whole


def _print(found: list[Located], arguments: Namespace, file_count: int) -> None:
    if arguments.json:
        print_json({"findings": found})
        return
    if arguments.format == "github":
        lines = annotations(found, context_of(arguments).cwd)
    else:
        lines = text_lines(found)
    counts = [
        count(number, severity)
        for severity in ("error", "warning")
        if (number := sum(finding.severity == severity for finding in found))
    ]
    summary = " and ".join(counts) or "No problems found"
    if arguments.all:
        nothing = "There is no .codex/config.toml below this folder"
        summary = f"{summary} in {count(file_count, 'file')}" if file_count else nothing
    summary = paint(f"{summary}.", "heading" if counts else "good")
    fixable = sum(finding.fixable for finding in found)
    if fixable and (arguments.dry_run or not arguments.fix):
        summary += f" Adding --fix mends {fixable}."
    lines.append(summary)
    if not arguments.files and any(f.code == UNTRUSTED_PROJECT.code for f in found):
        trust = command_line(arguments, "trust")
        lines.append(f"The project was checked as if it were trusted. To trust it, run {trust}.")
    if not arguments.files and not arguments.all and _has_packages(arguments):
        everything = command_line(arguments, "check", "--all")
        lines.append(f"Folders below this one have files of their own. {everything} checks them.")
    say(*lines)


def _has_packages(arguments: Namespace) -> bool:
    context = context_of(arguments)
    if not checkout_of(context.cwd, Observations()):
        return False
    files, _ = project_files_below(context.cwd, context.home, GLANCE_FOLDERS)
    return any(os.path.dirname(os.path.dirname(file)) != context.cwd for file in files)
