"""What may be written to a project file, which teammates read too.

`check_shared` guards every change to such a file. `shareable` prepares an entry to pass it.
"""

import os
from collections.abc import Iterator

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.launch import forwarded_names
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import HELPER_VARIABLES
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.config.trust import checkout_of
from codex_mcp_ls.redact.credentials import surely_names_a_secret
from codex_mcp_ls.redact.masking import MIN_LENGTH, key_label
from codex_mcp_ls.redact.policy import Certainty, literal_secrets, secrets_in_table
from codex_mcp_ls.redact.shapes import is_switch
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Table, lookup
from codex_mcp_ls.toml.locator import KeyPath

MAX_VALUES_IN_A_QUESTION = 20

_HELPER = "http_headers_helper"
_PAIR_TABLES = ("env", "http_headers")


def check_shared(old: Table, new: Table, file: str, old_text: str = "") -> str | None:
    """Refuses a change that puts a secret into a project file, which `file` names.

    Returns the question to ask first if it puts a doubtful value there. What the file already
    holds does not count, in `old` or, where it does not parse, in `old_text`.
    """
    known = {text[s.start : s.end] for _, text, s in secrets_in_table(_changed(new, old))}
    doubtful: dict[str, KeyPath] = {}
    for path, text, secret in secrets_in_table(_changed(old, new)):
        value = text[secret.start : secret.end]
        if secret.certainty is Certainty.PRIVATE or value in known:
            continue
        if len(value) >= MIN_LENGTH and value in old_text:
            continue
        if secret.certainty is Certainty.SURE:
            raise _refusal(path, file)
        doubtful[value] = path
    if not doubtful:
        return None
    lines = [f"  {plain(value)[:200]}  in {_place(path)}" for value, path in doubtful.items()]
    if (more := len(lines) - MAX_VALUES_IN_A_QUESTION) > 0:
        lines[-more:] = [f"  and {more} more"]
    start = f"This may be secret, and everyone who has {file} could read it:"
    return "\n".join([start, *lines, "Write it there?"])


def shareable(name: str, settings: Table, keeps_settings: bool = False) -> Table:
    """The entry with secret `env` values as names to forward, and without other credentials.

    Plain settings stay only with `keeps_settings`, for an entry that was written for the project.
    A copy of the user's own entry takes none of its values along.
    """
    is_plain = keeps_settings and not literal_secrets({_HELPER: settings.get(_HELPER, "")})
    private = (HELPER_VARIABLES,) if is_plain else (_HELPER, HELPER_VARIABLES)
    entry = {k: v for k, v in settings.items() if k not in private}
    for key in _PAIR_TABLES:
        pairs = settings.get(key, {}).items() if keeps_settings else ()
        entry[key] = {label: value for label, value in pairs if _is_setting(key, label, value)}
        if not entry[key]:
            del entry[key]
    if "oauth" in entry:
        entry["oauth"] = {key: v for key, v in entry["oauth"].items() if key != "client_secret"}
    known = {*forwarded_names(entry), *entry.get("env", ())}
    if added := [variable for variable in settings.get("env", ()) if variable not in known]:
        entry["env_vars"] = [*entry.get("env_vars", ()), *added]
    for path in (*literal_secrets(entry), *_repeated_secrets(settings)):
        raise _refusal((SERVERS, name, *path), "a project file")
    return entry


def left_out_notes(name: str, settings: Table, shared: Table) -> Iterator[str]:
    """What to tell the user about the parts of an entry that `shareable` did not keep."""
    variables, headers = (
        [key_label(label) for label in settings.get(key, ()) if label not in shared.get(key, ())]
        for key in _PAIR_TABLES
    )
    if variables:
        listed = ", ".join(variables)
        yield f"Values are kept out of it: set {listed} where Codex runs, for {plain(name)}."
    private = [f"http_headers ({', '.join(headers)})"] if headers else []
    private += [
        key for key in (_HELPER, HELPER_VARIABLES) if settings.get(key) and key not in shared
    ]
    private += ["client_secret"] if lookup(settings, ("oauth", "client_secret")) else []
    if private:
        yield f"The {' and '.join(private)} of {plain(name)} stayed out of it."


def git_warnings(snapshot: Snapshot, layer: Layer, name: str, entry: Table) -> Iterator[str]:
    """A user's own file may hold secrets, but people keep their Codex home in Git."""
    if literal_secrets(entry) and checkout_of(os.path.dirname(layer.real), snapshot.disk):
        yield (
            f"Warning: {plain(name)} holds a secret, and that file is in a Git work tree. "
            f"`codex-mcp-ls secrets move {plain(name)}` takes it out."
        )


def _changed(old: Table, new: Table) -> Table:
    """The servers and the other top-level values of `new` that `old` does not have as they are."""
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    before, after = old.get(SERVERS), changed.get(SERVERS)
    if isinstance(before, dict) and isinstance(after, dict):
        changed[SERVERS] = {name: v for name, v in after.items() if before.get(name) != v}
    return changed


def _is_setting(table: str, name: str, value: str) -> bool:
    if surely_names_a_secret(name) or name.upper() == "KEY":
        return is_switch(value)
    return not literal_secrets(value, (table, name))


def _repeated_secrets(settings: Table) -> Iterator[KeyPath]:
    """Where the command line or URL repeats, with no label, the secret of a variable or header."""
    found = secrets_in_table({key: settings.get(key) for key in _PAIR_TABLES})
    values = {text[s.start : s.end] for _, text, s in found if s.certainty is Certainty.SURE}
    for key in ("command", "args", "url"):
        words = settings.get(key, ())
        for word in [words] if isinstance(words, str) else words:
            if any(value in word for value in values):
                yield (key,)


def _refusal(path: KeyPath, file: str) -> Refusal:
    message = f"There is a credential in {_place(path)}, which must not go into {file}."
    return Refusal("secret", f"{message} Use your user file, or a variable.")


def _place(path: KeyPath) -> str:
    keys = [key_label(key) for key in path if isinstance(key, str)]
    if keys[0] == SERVERS and len(keys) > 2:
        return f"`{'.'.join(keys[2:])}` of {keys[1]}"
    return f"`{'.'.join(keys)}`"
