"""Keeping a secret in the `.env` that Codex loads at start."""

from collections.abc import Mapping

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.dotenv import assignment, read_dotenv
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.snapshot import short_path
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.system.variables import environment_of


def with_variables(context: Context, text: str, stores: Mapping[str, str]) -> str:
    """The text of `.env` with these variables added.

    Raises a Refusal unless Codex would then have exactly these values, and all others as before.
    """
    file = short_path(context.dotenv_file, context)
    before = read_dotenv(text, context.environ)
    current = environment_of(context.environ, before.variables)
    for name, value in stores.items():
        if current.get(name, value) != value:
            place = file if name in before.variables else "the environment"
            taken = f"{plain(name)} already has another value in {place}."
            raise Refusal("conflict", f"{taken} Remove it there, or use that value.")
        if "\0" in value:
            raise Refusal("invalid", f"The value for {plain(name)} holds a NUL character.")
    added = {name: value for name, value in stores.items() if name not in before.variables}
    if not added:
        return text
    line_end = "\r\n" if "\r\n" in text else "\n"
    new_text = text + line_end if text and not text.endswith("\n") else text
    new_text += "".join(assignment(name, value) + line_end for name, value in added.items())
    if read_dotenv(new_text, context.environ).variables == before.variables | added:
        return new_text
    names = plain(", ".join(added))
    if read_dotenv(new_text[len(text) :], {}).variables != added:
        raise Refusal("invalid", f"Codex does not take {names} from {file}.")
    place = f"{file}:{before.skipped_lines[-1]}" if before.skipped_lines else file
    message = f"Fix {place} first: Codex cannot read that line, so {names} cannot follow it."
    raise Refusal("invalidConfig", message)
