"""Secrets where they do not belong. No fix here loses a secret or runs unasked."""

import contextlib
import os
import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import HELPER_VARIABLES
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.config.trust import checkout_of
from codex_mcp_ls.redact.credentials import (
    NAMING_KEYS,
    is_secret_name,
    is_variable_name,
)
from codex_mcp_ls.redact.policy import Certainty, literal_secrets, secrets_in_text
from codex_mcp_ls.redact.shapes import looks_like_token
from codex_mcp_ls.rules.findings import Finding, Fix, Remedies, Rule
from codex_mcp_ls.rules.references import is_sure_reference, sole_reference
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.rules.unexpanded import UNEXPANDED_VARIABLE
from codex_mcp_ls.toml.changes import Change, Move, Remove, Set
from codex_mcp_ls.toml.locator import KeyPath, Span, comments_in, line_start

LITERAL_SECRET = Rule(
    "literal-secret",
    "error",
    "Everyone who has the project can read a credential in its file, in a comment too. In your own "
    "files it is a warning, given only if they are in a Git work tree.",
    "Moves the value to `.env` in the Codex home, which Codex reads at start, and forwards it.",
)
TOKEN_AS_NAME = Rule(
    "token-as-name",
    "error",
    "These keys take the name of a variable. Given the token itself, Codex looks for a variable "
    "of that name and finds none. The retired `bearer_token` stops Codex altogether.",
    "Moves the token to `.env` in the Codex home and names its variable.",
    '[mcp_servers.tracker]\nurl = "https://mcp.example/mcp"\nbearer_token = "made-up"\n',
)
RULES = (LITERAL_SECRET, TOKEN_AS_NAME)

_IN_A_PROJECT = "This looks like a secret, and everyone who has the project can read it."
_IN_GIT = "This looks like a secret, and the file is in a Git work tree."
_GUESSED = "A value was taken to mean the variable {}; set it where Codex runs."
_JUDGED_AS_NAMES = ("bearer_token", *NAMING_KEYS)


def check_credentials(subject: Subject) -> Iterator[Finding]:
    table = subject.table
    if "bearer_token" in table:
        yield _retired_token(subject)
    for at, value in _name_slots(subject):
        if isinstance(value, str) and value and not is_variable_name(value):
            yield from _not_a_name(subject, at, value)
    real, is_shared = subject.real_file, subject.source.kind == "project"
    if is_shared or (real and checkout_of(os.path.dirname(real), subject.host.disk)):
        for at in literal_secrets({k: v for k, v in table.items() if k not in _JUDGED_AS_NAMES}):
            yield LITERAL_SECRET.at(
                subject.file,
                subject.path(*at),
                _IN_A_PROJECT if is_shared else _IN_GIT,
                severity="error" if is_shared else "warning",
                on_value=True,
                deferred=_moving(subject, at),
            )


def check_stray_secrets(layer: Layer) -> Iterator[Finding]:
    """The secrets in a project file that are outside its servers: in other tables and comments."""
    if layer.kind != "project":
        return
    text, values = layer.document.text, layer.document.values
    for at in literal_secrets({key: value for key, value in values.items() if key != SERVERS}):
        yield LITERAL_SECRET.at(layer.path, at, _IN_A_PROJECT, on_value=True)
    for rest in re.finditer(r"#[^\r\n]{16,}+", text):
        for start, end in _tokens_in_prose(rest[0]):
            line = text[line_start(text, rest.start()) : rest.end()]
            if (comments := comments_in(line)) and len(comments[-1]) >= len(rest[0]) - start:
                span = rest.start() + start, rest.start() + end
                yield LITERAL_SECRET.at(layer.path, (), _IN_A_PROJECT, span=span)


@lru_cache(maxsize=16384)
def _tokens_in_prose(text: str) -> list[Span]:
    """Words follow a label in prose too, so only what looks like a token counts."""
    sure = (secret for secret in secrets_in_text(text) if secret.certainty is Certainty.SURE)
    return sorted({(s.start, s.end) for s in sure if looks_like_token(text[s.start : s.end])})


def _name_slots(subject: Subject) -> Iterator[tuple[KeyPath, object]]:
    table = subject.table
    yield ("bearer_token_env_var",), table.get("bearer_token_env_var")
    if isinstance(headers := table.get("env_http_headers"), dict):
        yield from ((("env_http_headers", header), name) for header, name in headers.items())
    for key in ("env_vars", HELPER_VARIABLES):
        if isinstance(names := table.get(key), list):
            yield from (((key, index), name) for index, name in enumerate(names))


def _retired_token(subject: Subject) -> Finding:
    old, new = subject.path("bearer_token"), subject.path("bearer_token_env_var")
    token, fix, moving = str(subject.table["bearer_token"]).removeprefix("Bearer "), None, None
    if subject.server.transport != "stdio":
        if name := sole_reference(token):
            is_free = "bearer_token_env_var" not in subject.table
            changes: list[Change] = [Move(old, new), Set(new, name)]
            fix = Fix(f"Read the token from {name}", changes, is_free and is_sure_reference(token))
            if is_free and not fix.automatic:
                fix = replace(fix, caveat=_GUESSED.format(name))
        else:
            moving = _moving(subject, ("bearer_token",))
    message = "`bearer_token` is retired; name a variable in `bearer_token_env_var`."
    return TOKEN_AS_NAME.at(subject.file, old, message, fix, refuses=True, deferred=moving)


def _not_a_name(subject: Subject, at: KeyPath, value: str) -> Iterator[Finding]:
    path, is_bearer = subject.path(*at), at[0] == "bearer_token_env_var"
    token = value.removeprefix("Bearer ") if is_bearer else value
    if name := sole_reference(token):
        message = "This takes a variable's bare name; Codex would look for one spelt like this."
        caveat = _GUESSED.format(name) if token.startswith("${input:") else None
        fix: Fix | None = Fix(f"Change to {name}", [Set(path, name)], not caveat, caveat=caveat)
        yield UNEXPANDED_VARIABLE.at(subject.file, path, message, fix, on_value=True)
        return
    if value in subject.host.environment:
        return
    name, equals, literal = value.partition("=")
    if at[0] == "env_vars" and equals and is_variable_name(name) and literal.strip("="):
        fix = Fix("Move it to `env`", [Remove(path), Set(subject.path("env", name), literal)])
    elif (
        at[0] == "env_http_headers"
        and not is_secret_name(str(at[1]))
        and not looks_like_token(value)
    ):
        fix = Fix("Move it to `http_headers`", [Move(path, subject.path("http_headers", at[1]))])
    else:
        fix = None
    message = (
        "This must be the name of a variable, not its value; Codex will find no such variable."
    )
    moving = None if fix else _moving(subject, at)
    yield TOKEN_AS_NAME.at(subject.file, path, message, fix, on_value=True, deferred=moving)


def _moving(subject: Subject, at: KeyPath) -> Remedies | None:
    """A stranger's project must not put anything into the user's `.env`."""

    def remedies(snapshot: Snapshot) -> Iterator[Fix]:
        from codex_mcp_ls.edits.secret_moves import move_secret

        with contextlib.suppress(Refusal):
            move = move_secret(snapshot, subject.server, subject.file, at)
            dotenv = snapshot.short(snapshot.context.dotenv_file)
            title = f"Move the value to {move.variable} in {dotenv}"
            yield Fix(title, move.changes, stores=(move.variable, move.value))

    return remedies if subject.is_trusted else None
