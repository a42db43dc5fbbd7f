"""What `status` says at a terminal beyond the rows that editors show too."""

from argparse import Namespace
from collections.abc import Collection, Iterator

from codex_mcp_ls.cli.advice import command_line, operands
from codex_mcp_ls.cli.output import paint
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.protocol.status import Row
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.board import Heading
from codex_mcp_ls.workspace.workspace import Workspace


def untrusted_servers(workspace: Workspace) -> Iterator[str]:
    """The entries that Codex ignores until the project is trusted."""
    saved = workspace.saved
    for layer in saved.projects:
        entries = layer.values.get(SERVERS)
        if not layer.active and isinstance(entries, dict) and entries:
            yield paint(f"Not trusted, so not loaded, in {saved.short(layer.path)}:", "warning")
            yield from (f"{paint('[-]', 'faint')} {plain(name)}" for name in sorted(entries))


def hints(heading: Heading, rows: Collection[Row], arguments: Namespace) -> Iterator[str]:
    """The commands that what is shown calls for."""

    def run(*words: str) -> str:
        return command_line(arguments, *words)

    steps = {step.id for step in heading.next_steps}
    if not heading.loads:
        yield f"{run('check')} shows what is wrong, and --fix mends what it can."
    if "add" in steps:
        add, bring = run("add", "NAME", "--", "COMMAND"), run("import")
        yield f"Run {add}, or {bring} to find another client's servers."
    if "trust" in steps:
        yield f"To trust the project, run {run('trust')}."
    if any(row.needs_apply for row in rows):
        yield f"To have the running Codex take what is saved, run {run('refresh')}."
    for row in rows:
        if row.state == "needsLogin":
            yield f"To log in to {row.title}, run {run('login', *operands([row.name]))}."
    if any(row.state == "failed" for row in rows):
        yield f"To find out why a server failed, run {run('doctor')}."
