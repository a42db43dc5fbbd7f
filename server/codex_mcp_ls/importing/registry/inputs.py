"""Settles the arguments, variables and headers of an entry from its values and the user's."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from codex_mcp_ls.importing.candidates import NeededValue, Remark, RemarkKind
from codex_mcp_ls.importing.registry.listings import as_text, field, keyword_at, prose, text_at
from codex_mcp_ls.redact.credentials import surely_names_a_secret
from codex_mcp_ls.redact.policy import literal_secrets
from codex_mcp_ls.toml.document import Table

MAX_INPUTS = 500
MAX_VALUE = 10_000
MAX_VARIABLES = 50

_VARIABLE = r"\{([\w.-]{1,100})\}"


class NoFormError(ValueError):
    """Codex cannot run a server in this way. The message is a `Candidate.flaw`."""


class Filled(NamedTuple):
    """An input's value. The `text` of a secret is None if the user's environment is to give it."""

    text: str | None
    is_secret: bool = False


class InputForm:
    """Gathers what to ask, say and store while one way of running a server is put together."""

    def __init__(self, answers: Mapping[str, str]) -> None:
        self.answers = answers
        self.needs: dict[str, NeededValue] = {}
        self.remarks: list[Remark] = []
        self.stores: dict[str, str] = {}

    def note(self, kind: RemarkKind, text: str) -> None:
        self.remarks.append(Remark(kind, text))

    def fill(self, spec: Table, key: str, variable: str = "") -> Filled | None:
        """None if the input is optional and has no value. `key` is the id to ask for it by,
        unless it has several variables, which go by their own names.

        A secret can reach the server only in a `variable`, so without one it is never asked for.
        """
        template = _printable(text_at(spec, "value"))
        if "{" in template and not spec.get("variables") and surely_names_a_secret(key):
            spec = spec | {"isSecret": True}
        parts = _variables(spec, template)
        if not parts and template and not is_set(spec, "isSecret"):
            return Filled(template)
        if not parts:
            template, parts = "{value}", {"value": spec}
        ids = {name: key if len(parts) == 1 and key else name for name in parts}
        is_required = any(is_set(each, "isRequired") for each in (spec, *parts.values()))
        secrets = {name for name, part in parts.items() if _is_secret(part, key, name)}
        if is_set(spec, "isSecret") and not secrets:
            secrets = set(parts)
        if secrets and not variable:
            if is_required or any(self.answers.get(ids[name]) for name in secrets):
                raise _exposed(key or "its address")
            return None
        values = {}
        for name, part in parts.items():
            label = text_at(part, "description") or text_at(spec, "description")
            is_secret = name in secrets
            need = _need(part, ids[name], label, is_required, variable if is_secret else "")
            values[name] = self._answer(need)
        if secrets and f"${variable}" in values.values():
            return Filled(None, is_secret=True)
        if not all(values.values()) and (secrets or not is_required):
            return Filled(None, is_secret=True) if is_required else None
        text = re.sub(_VARIABLE, lambda found: values.get(found[1]) or found[0], template)
        if template == "{value}" and not values["value"]:
            text = f"{{{key}}}"
        # Publishers forget to mark a secret, such as the password in a database's address.
        typed = [self.answers.get(each, "") for each in ids.values()]
        is_secret = bool(secrets or literal_secrets({"args": typed}))
        if is_secret and not variable:
            raise _exposed(key or "its address")
        return Filled(text if is_secret else _printable(text), is_secret)

    def keep_secret(self, variable: str, filled: Filled) -> None:
        if filled.text is not None:
            self.stores[variable] = filled.text

    def _answer(self, need: NeededValue) -> str:
        self.needs.setdefault(need.id, need)
        answer = self.answers.get(need.id, "")
        if answer and need.choices and answer not in need.choices:
            raise NoFormError(f"{need.id} must be one of {prose(', '.join(need.choices))}")
        return answer or need.default or ""


def tables_at(table: Any, key: str) -> list[Table]:
    """A list that cannot be read is refused, since the server would run without a part of it."""
    found = field(table, key) or []
    if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
        raise NoFormError(f"its `{key}` is not a list of objects")
    if len(found) > MAX_INPUTS:
        raise NoFormError(f"its `{key}` is longer than the limit of {MAX_INPUTS}")
    return found


def is_set(spec: Any, key: str) -> bool:
    return keyword_at(spec, key) == "true"


def _variables(spec: Table, template: str) -> dict[str, Any]:
    """Braces stay unless `variables` explains them. In a secret they can only be a blank."""
    declared = spec.get("variables")
    declared = declared if isinstance(declared, dict) else {}
    names = re.findall(_VARIABLE, template)
    if len(names) > MAX_VARIABLES:
        raise NoFormError(f"a value has more variables than the limit of {MAX_VARIABLES}")
    if is_set(spec, "isSecret") and not declared:
        # Other clients' `${NAME}` stands for the whole secret.
        return {} if "${" in template else {name: {} for name in names}
    return {name: declared[name] for name in names if name in declared}


def _is_secret(spec: Any, key: str, name: str) -> bool:
    if is_set(spec, "isSecret"):
        return True
    is_text = text_at(spec, "format") in ("", "string") and not field(spec, "choices")
    is_open = is_text and not text_at(spec, "default")
    return is_open and (surely_names_a_secret(key) or surely_names_a_secret(name))


def _need(spec: Any, key: str, description: str, is_required: bool, variable: str) -> NeededValue:
    label = f"{key} ({prose(description).rstrip('.')})" if description else key
    if variable:
        # No answer is needed, as the variable can be set where Codex runs.
        fallback = f". Required: left empty, it is read from ${variable}" * is_required
        return NeededValue(key, label + fallback, secret=True)
    listed = field(spec, "choices")
    choices = [_printable(as_text(c)) for c in listed] if isinstance(listed, list) else []
    if not choices and text_at(spec, "format") == "boolean":
        choices = ["true", "false"]
    default = _printable(text_at(spec, "default") or text_at(spec, "value")) or None
    return NeededValue(key, label, False, is_required, default, tuple(choices))


def _printable(text: str) -> str:
    """The command that the user agrees to must be all that there is."""
    if len(text) > MAX_VALUE:
        raise NoFormError(f"a value is longer than the limit of {MAX_VALUE:,} characters")
    if not text.isprintable():
        raise NoFormError("a value holds a control or invisible character")
    return text


def _exposed(key: str) -> NoFormError:
    return NoFormError(
        f"the secret for {key} would be in an argument or URL, and so in the config, since Codex "
        "expands no variable there"
    )
