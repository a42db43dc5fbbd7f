"""Making text from a config or a server safe to show. A mask says what it stands for."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, Self

from codex_mcp_ls.redact.credentials import NAMING_KEYS, VALUE_TABLES, is_variable_name
from codex_mcp_ls.redact.policy import (
    Certainty,
    Secret,
    secrets_at,
    secrets_in_table,
    secrets_in_text,
    secrets_in_url,
    secrets_in_word,
)
from codex_mcp_ls.redact.shapes import looks_like_token
from codex_mcp_ls.redact.text import plain, without_controls, without_escapes
from codex_mcp_ls.toml.locator import KeyPath

MASK = "<secret>"
# Shorter values turn up by chance. A short password is masked only where it is a whole word.
MIN_LENGTH = 8
MIN_PASSWORD_LENGTH = 4

_PUBLIC_KEYS = ("tools", "enabled_tools", "disabled_tools", "cwd", "scopes")


class LabelledValue(str):
    """A value that must not be shown, which remembers what its mask should say."""

    label: str

    def __new__(cls, value: str, label: str = "secret") -> Self:
        labelled = super().__new__(cls, value)
        labelled.label = label
        return labelled


def scrub(text: str, secrets: Iterable[str]) -> str:
    """Free text, such as stderr, without escapes or these secrets. Line breaks stay."""
    text = without_escapes(text)
    return without_controls(with_masks(text, _occurrences(text, secrets)))


def secret_values(settings: Mapping[str, Any], environment: Mapping[str, str]) -> set[str]:
    """What to `scrub` from a server's output: each private value that it gets, in every form."""
    given = {key: value for key, value in settings.items() if key not in _PUBLIC_KEYS}
    names = _strings([settings.get(key) for key in NAMING_KEYS])
    forwarded = {name: environment[name] for name in names if name in environment}
    # Every value in a query is private, whatever its name.
    query = dict(re.findall(r"[?&]([^=&?]*+)=([^&#]++)", "".join(_strings(settings.get("url")))))
    found = secrets_in_table([given, {"env": forwarded, "query_params": query}])
    return {form for _, text, secret in found for form in _forms(text, secret)}


def collect_private_strings(value: object, label: str) -> set[str]:
    """Return each string nested in `value`, in every form, to be masked as `label`."""
    return {
        form
        for text in _strings(value)
        for form in _forms(text, Secret(0, len(text), label, Certainty.PRIVATE))
    }


def url_secrets(url: str) -> set[str]:
    """The secrets of a URL, in every form."""
    return {form for secret in secrets_in_url(url) for form in _forms(url, secret, shortest=1)}


def text_secrets(text: str) -> set[str]:
    """The secrets that a text gives away by their labels or looks, in every form."""
    return {form for secret in secrets_in_text(text) for form in _forms(text, secret)}


def masked_target(settings: Mapping[str, Any], least: Certainty = Certainty.PRIVATE) -> str:
    """The command line or URL of an entry, for display. What is less sure than `least` is shown."""
    private = [
        LabelledValue(value, name)
        for key in VALUE_TABLES
        if isinstance(table := settings.get(key), dict)
        for name, value in table.items()
        if isinstance(value, str) and len(value) >= MIN_LENGTH
        if not least or any(s.certainty >= least for s in secrets_at((key, name), value))
    ]

    def hiding(text: str, secrets: Iterable[Secret]) -> str:
        sure_enough = (secret for secret in secrets if secret.certainty >= least)
        return with_masks(text, [*sure_enough, *_occurrences(text, private)])

    if "command" not in settings:
        url = without_escapes("".join(_strings(settings.get("url"))))
        return plain(hiding(url, secrets_in_url(url)))
    # The command is read as a script, since people put a whole line there.
    words = ["-c", *map(plain, _strings([settings["command"], settings.get("args")]))]
    masked = (hiding(word, secrets_in_word(word, before)) for before, word in pairwise(words))
    return " ".join(f"'{word}'" if " " in word or not word else word for word in masked)


def masked_value(path: KeyPath, value: Any, before: str = "") -> Any:
    """Any value of a config, in its own shape, with masks in its strings."""
    if isinstance(value, dict):
        return {key_label(key): masked_value((*path, key), item) for key, item in value.items()}
    if isinstance(value, list):
        pairs = enumerate(pairwise(["", *value]))
        return [masked_value((*path, i), item, str(previous)) for i, (previous, item) in pairs]
    return with_masks(value, secrets_at(path, value, before)) if isinstance(value, str) else value


def variable_label(name: str) -> str:
    """A variable's name for display. People type the token itself where its name belongs."""
    return name if is_variable_name(name) else MASK


def key_label(name: object) -> str:
    """A key for display. People type `TOKEN=x` or a whole header where its name belongs."""
    text = str(name)
    return MASK if looks_like_token(text) else plain(re.sub(r"(?s)(=|: ).+", rf"\1{MASK}", text))


def mask_of(value: str) -> str:
    """What is shown in place of one of the `secret_values`."""
    return _mask(value.label) if isinstance(value, LabelledValue) else MASK


def with_masks(
    text: str, secrets: Iterable[Secret], mask: Callable[[str], str] | None = None
) -> str:
    """The text with a mask for each secret. Every line stays, with its line end."""
    parts, position = [], 0
    for start, end, label, _ in sorted(secrets, key=lambda secret: (secret.start, -secret.end)):
        if end > position:
            hidden = text[max(start, position) : end]
            if start < position:
                hidden = re.sub(r"^[^\r\n]+", "", hidden)
            parts += [text[position:start], re.sub(r"[^\r\n]+", (mask or _mask)(label), hidden)]
            position = end
    return "".join(parts) + text[position:]


def _mask(label: str) -> str:
    is_fit = re.fullmatch(r"[\w. -]{1,64}", label) and not looks_like_token(label)
    return f"<{label}>" if is_fit else MASK


def _occurrences(text: str, values: Iterable[str]) -> Iterator[Secret]:
    for value in values:
        if len(value) < MIN_PASSWORD_LENGTH or value not in text:
            continue
        pattern, mask = re.escape(value), mask_of(value)
        for found in re.finditer(
            pattern if len(value) >= MIN_LENGTH else rf"(?<![^\W_]){pattern}(?![^\W_])", text
        ):
            # Text may be scrubbed twice, and a password may be the word in its own mask.
            if not text.startswith(mask, max(found.start() - 1, 0)):
                yield Secret(*found.span(), mask[1:-1], Certainty.PRIVATE)


def _forms(text: str, secret: Secret, shortest: int = MIN_LENGTH) -> Iterator[LabelledValue]:
    from codex_mcp_ls.redact.encodings import base64_forms, decoded_forms, escaped_forms

    value = text[secret.start : secret.end]
    if secret.certainty > Certainty.PRIVATE:
        shortest = min(shortest, MIN_PASSWORD_LENGTH)
    for decoded in decoded_forms(value):
        if len(decoded) >= (shortest if decoded == value or secret.certainty else MIN_LENGTH):
            forms = escaped_forms(decoded)
            forms |= {form for form in base64_forms(decoded) if len(form) >= MIN_LENGTH}
            yield from (LabelledValue(form, secret.label) for form in forms)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
