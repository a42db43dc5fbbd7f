"""What `add` and `import` share: options, and questions before saving."""

import sys
from argparse import Namespace

from msgspec.structs import replace

from codex_mcp_ls.cli.changes import change_in, with_common_options
from codex_mcp_ls.cli.command import Option
from codex_mcp_ls.cli.output import fail, note, paint
from codex_mcp_ls.cli.parsing import UsageError
from codex_mcp_ls.cli.prompts import ask, can_ask, choose, confirm
from codex_mcp_ls.cli.session import in_application
from codex_mcp_ls.features.import_servers import import_servers
from codex_mcp_ls.features.intake import ImportParams
from codex_mcp_ls.features.preview import PreviewEntry, preview
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.workspace.services import Services

MAX_SHOWN = 20

SET = Option(
    "--set",
    action="append",
    default=[],
    metavar="KEY=VALUE",
    help="Give the entry a setting, as `edit` does",
)
INPUT = Option(
    "--input",
    action="append",
    default=[],
    metavar="ID=VALUE",
    help="A value that the source asks for",
)
VARIANT = Option("--variant", default="", help="Which of a server's packages or addresses to use")


def pairs_of(arguments: Namespace, option: Option) -> dict[str, str]:
    """The values of an option that takes KEY=VALUE, and may be repeated."""
    name = option.names[0]
    texts: list[str] = getattr(arguments, name.removeprefix("--"))
    if not all(text.partition("=")[0] and "=" in text for text in texts):
        raise UsageError(f"{name} takes {option.settings['metavar']}.", arguments.command_path)
    return dict(text.split("=", 1) for text in texts)


def import_with_review(arguments: Namespace, params: ImportParams) -> int:
    """Shows the entries for which something was guessed, and at a terminal asks before saving."""
    asked = with_common_options(params, arguments)

    async def work(services: Services) -> int:
        params, is_asking = asked, can_ask() and not asked.confirmed
        if is_asking:
            params = await with_answers(services, params)
        # A script that imports a large file should not pay for a review that nobody reads.
        is_shown = not params.dry_run and (params.text is not None or sys.stderr.isatty())
        entries = await _open_entries(services, params) if is_shown else []
        for entry in entries[:MAX_SHOWN]:
            note(paint(f"# {entry.file}", "faint", sys.stderr), entry.toml)
            note(*(f"# {each.text}" for each in entry.notes if is_asking), "")
        if len(entries) > MAX_SHOWN:
            note(f"… and {len(entries) - MAX_SHOWN} more; --dry-run shows all.")
        if entries and is_asking and not await confirm("Save"):
            return fail("Nothing was done.")
        return await change_in(services, arguments, import_servers, params)

    return in_application(arguments, work)


async def _open_entries(services: Services, params: ImportParams) -> list[PreviewEntry]:
    entries = (await preview(services, params)).data
    # A single server whose name is taken may still be replaced, after a question.
    stays_out = len(entries) > 1 and not params.overwrite
    return [entry for entry in entries if entry.has_choice and not (entry.is_taken and stays_out)]


async def with_answers(services: Services, params: ImportParams) -> ImportParams:
    """Asks for the variant and for the values that the source leaves open."""
    entries = await _open_entries(services, params)
    if len(entries) == 1 and len(variants := entries[0].variants) > 1 and not params.variant:
        index = await choose("Which one", list(map(plain, variants)))
        params = replace(params, variant=variants[index or 0])
        entries = await _open_entries(services, params)
    answers = dict(params.answers)
    for entry in entries:
        for wanted in entry.inputs:
            if wanted.id not in answers:
                hints = wanted.choices or [wanted.default or "required" * wanted.required or "skip"]
                question = plain(f"{entry.name}: {wanted.label} [{'/'.join(hints)}]")
                answers[wanted.id] = await ask(question, wanted.secret)
    return replace(params, answers={key: value for key, value in answers.items() if value})
