"""The one judgement of what is secret: where a text holds a secret, and how sure that is.

Every use goes by the `Certainty` found here:

| Certainty | Shown  | Written to a project file | Found in a project file |
|-----------|--------|---------------------------|-------------------------|
| PRIVATE   | masked | yes                       | nothing                 |
| DOUBTFUL  | masked | after a question          | nothing                 |
| SURE      | masked | never                     | an error                |

Only the preview of a server that the user is adding shows what is PRIVATE.
"""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from codex_mcp_ls.redact.credentials import (
    NAMING_KEYS,
    VALUE_TABLES,
    has_secret_word,
    is_variable_name,
    names_a_secret,
    surely_names_a_secret,
)
from codex_mcp_ls.redact.shapes import (
    has_token_prefix,
    is_path,
    is_placeholder,
    is_switch,
    is_wordy,
    looks_like_token,
    percent_decoded,
    random_stretches,
)
from codex_mcp_ls.toml.locator import KeyPath

_SCHEME = r"(?:(?i:bearer|basic|token|api-?key|key|bot|digest|ssws|oauth)\\? ++(?=\S))?+"
# These name a variable or run a command beyond doubt. A bare `$NAME` may as well be a password.
_EXPANSION = r"\$\{(?:[A-Z_][A-Z0-9_]*+|(?:env|input):[\w.-]++)\}|\$\([a-z].*|`[a-z].*"
# These say where the secret is kept, in the words of a shell, a script or a secret manager.
_REFERENCE = (
    r"\$\{[\w:.-]++(?:[?$-][^}]*)?\}.*|\$(?:env:\w++|[A-Z]++|[0-9]|[A-Za-z0-9]*+_\w++)"
    r"|env:\w++|(?:file:|@)[~.]*/.*|arn:aws.*|projects/.*/secrets/.*|id=\w++(?:,.*)?"
    r"|(?:os\.(?:environ|getenv)|process\.env)\b.*"
)
_STOCK_WORDS = (
    "a access admin api auth bearer client db default demo dev dummy example fake guest key local "
    "minioadmin mock my mysql name needed neo4j not pass password postgres redis root sample "
    "secret test the token unused user value"
)
_SAMPLE_WORDS = frozenset(("dummy", "example", "insert", "sample"))
_URL = r"""://[^\s"'`]++"""
_LABEL = (
    r"""(?<![\w.{$/-])(?P<name>[\w.-]++)(?:(?P<close>\\*+["'])?(?P<sign> *+=(?!=) *+|: *+)"""
    r"""|(?P<gap>\\*+["'], *+| ++))"""
)
_BARE_VALUE = r"""(?:[^\s"';&,]++|[;&,](?![\s&]|[\w .-]{1,40}[=:]|$))*+"""
# As in Go's and Oracle's DSNs, which have no scheme, and after `curl -u` in a script.
_USER_AND_PASSWORD = (
    r"(?<![^\s=])\w*+:(\S{1,200}?)@(?:tcp\(|unix\(|(?!sha\d)[\w.-]++:\d)"
    r"""|(?<!\S)(?:-u|--user)[ =]["']?[\w.@-]++:(?![\d$]|//)([^\s"']++)"""
)
# MySQL's clients take the password right after `-p`, with no space.
_MYSQL_PASSWORD = (
    r"""\b(?:mysql|mariadb)[^\r\n]{0,300}? -p(?:'([^'\r\n]++)|"([^"\r\n]++)|([^\s"']++))"""
)
_PINNED = (
    r"(?i)(?:[@#]|\b(?:commits?|tree|blob|raw|archive|rev|ref|revision|sha|checkout)[/= ]"
    r"|_(?:commit|sha|rev|ref)=|githubusercontent\.com/[^/]+/[^/]+/)$"
)
_PORTS = r"(?:[\d.]++:)*\d{1,5}(?:/(?:tcp|udp))?"
_DIGEST = r"(?i)(?:sha-?(?:1|256|384|512)|digest|checksum|integrity)[:= ]$"


class Certainty(IntEnum):
    """How sure it is that a value is a secret."""

    PRIVATE = 0
    DOUBTFUL = 1
    SURE = 2


class Secret(NamedTuple):
    """A part of a text that is not shown. The label says what it stands for."""

    start: int
    end: int
    label: str
    certainty: Certainty


def secrets_in_table(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str, Secret]]:
    """The secrets in any part of a config, each with the path and the text of its string."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from secrets_in_table(item, (*path, key))
    elif isinstance(value, list):
        before = ""
        for index, item in enumerate(value):
            if isinstance(item, str):
                at = (*path, index)
                yield from ((at, item, secret) for secret in secrets_at(at, item, before))
            else:
                yield from secrets_in_table(item, (*path, index))
            before = item if isinstance(item, str) else ""
    elif isinstance(value, str):
        yield from ((path, value, secret) for secret in secrets_at(path, value))


def literal_secrets(value: Any, path: KeyPath = ()) -> list[KeyPath]:
    """Where a part of a config holds a sure secret."""
    found = secrets_in_table(value, path)
    return list({at: None for at, _, secret in found if secret.certainty is Certainty.SURE})


def may_hold_secret(value: Any, path: KeyPath = ()) -> bool:
    """Whether a part of a config must not be thrown away, as it may be a secret's only copy."""
    return any(secret.certainty > Certainty.PRIVATE for *_, secret in secrets_in_table(value, path))


def secrets_at(path: KeyPath, text: str, before: str = "") -> tuple[Secret, ...]:
    """The secrets in the string at this path. In a list, `before` is the item before it."""
    # A server's own name says nothing about its values.
    keys = [key for key in path[2 * (path[:1] == ("mcp_servers",)) :] if isinstance(key, str)]
    key, table = ["", "", *keys][:-3:-1]
    if table in VALUE_TABLES:
        return _in_private_value(key, text)
    if key in NAMING_KEYS or table in NAMING_KEYS:
        return () if is_variable_name(text) else _in_place_of_a_name(key, text)
    if key in VALUE_TABLES and (pair := re.match(r"([\w-]+)[=:] *", text)):
        return _shifted(_in_private_value(pair[1], text[pair.end() :]), pair.end())
    if names_a_secret(key):
        return _after_label(key, text, 0, len(text))
    if key == "url":
        return secrets_in_url(text)
    return secrets_in_word(text, "-c" if key in ("command", "http_headers_helper") else before)


@lru_cache(maxsize=4096)
def secrets_in_word(word: str, before: str = "") -> tuple[Secret, ...]:
    """The secrets in one word of a command line, which may be a URL, a script, JSON or a DSN."""
    if before[:1] == "-" and _is_secret_flag(before) and not _is_flag(word):
        return _after_label(before, word, 0, len(word))
    if before in ("-H", "--header") and (header := re.match(r"([\w-]+): *", word)):
        return _shifted(_in_private_value(header[1], word[header.end() :]), header.end())
    # Most programs take a port or a package after `-p`, and some a password.
    if before == "-p" and re.fullmatch(r"[^\s:/@=]{8,}", word) and not is_wordy(word):
        return (_unlabelled(word, 0, len(word)),)
    if word.startswith("-p") and (joined := _joined_password(word, before)):
        return joined
    if len(word) < 16 and "=" not in word and ":" not in word and " " not in word:
        return ()
    if before in ("-u", "--user") and (user := re.match(r"[^:]+:(?![\d$]|//)(?=.)", word)):
        return _after_label("password", word, user.end(), len(word))
    is_script = re.fullmatch(r"-[a-z]*c|/[cC]|-Command", before) is not None
    return secrets_in_text(word, before, is_one_word=not is_script)


def secrets_in_url(url: str) -> tuple[Secret, ...]:
    """The secrets in a text that is meant as one URL, even if it lacks a scheme."""
    start = scheme.end() if (scheme := re.match(r"[\w+.-]*+://", url)) else 0
    return _shifted(_in_url(f"://{url[start:]}"), start - len("://"))


def secrets_in_text(text: str, before: str = "", is_one_word: bool = False) -> tuple[Secret, ...]:
    """The secrets in any text, in order. They may overlap."""
    found: list[Secret] = []
    rest = text
    if "://" in text:
        for url in re.finditer(_URL, text):
            found += _shifted(_in_url(url[0]), url.start())
        rest = re.sub(_URL, lambda url: "://".ljust(len(url[0]), "\0"), text)
    found += _labelled(text, rest, is_one_word)
    if ":" in rest:
        for password in re.finditer(_USER_AND_PASSWORD, rest):
            found += _after_label("password", text, *password.span(password.lastindex or 0))
    if " -p" in rest:
        for password in re.finditer(_MYSQL_PASSWORD, rest):
            start, end = password.span(password.lastindex or 0)
            if not re.fullmatch(_PORTS, text[start:end]):
                found += _after_label("password", text, start, end)
    if key := re.search(r"(?s)PRIVATE KEY-----\s*+(.{40,}?)(?:-----END|\Z)", text):
        found.append(Secret(*key.span(1), "private key", Certainty.SURE))
    for word in re.finditer(r"[\w+/.~-]{16,}+(?:=++(?!\w))?", rest):
        if looks_like_token(word[0]) and not _is_pin(f"{before} ", text, *word.span()):
            found.append(_unlabelled(text, *word.span()))
    return tuple(sorted(found))


def _joined_password(word: str, before: str) -> tuple[Secret, ...]:
    """`-pPASSWORD`, as opposed to an option such as `-port` or `-path=x`, or to `-p8080`."""
    value = word[len("-p") :]
    if not value or re.fullmatch(_PORTS, value) or is_path(value):
        return ()
    is_option = re.fullmatch(r"(?s)[a-z]++(?:-[a-z]++|[A-Z][a-z]++)*+(?:=.*)?", value)
    follows_a_user = re.fullmatch(r"-u\w++|--user=.+|root|admin|mysql\w*+|mariadb", before)
    if is_option and ("=" in value or _is_secret_flag(word) or not follows_a_user):
        return ()
    found = _after_label("password", word, len("-p"), len(word))
    # Other programs give `-p` other meanings.
    return tuple(s._replace(certainty=min(s.certainty, Certainty.DOUBTFUL)) for s in found)


def _in_private_value(name: str, text: str) -> tuple[Secret, ...]:
    """The value of a variable or a header is private, even if it is a plain setting."""
    if not text or re.fullmatch(_SCHEME + f"(?:{_EXPANSION})", text):
        return ()
    if names_a_secret(name):
        found = _after_label(name, text, 0, len(text))
    else:
        found = secrets_in_text(text, f"{name}=", is_one_word=True)
    is_odd = not found and len(text) >= 8 and not re.search(r"://| |[@:][0-9a-f]{40,}$", text)
    is_odd = is_odd and not (is_wordy(text) or is_path(text) or is_placeholder(text))
    is_odd = is_odd and not _is_pin(f"{name}=", text, 0, len(text))
    whole = Secret(0, len(text), name, Certainty.DOUBTFUL if is_odd else Certainty.PRIVATE)
    return whole, *found


def _in_place_of_a_name(key: str, text: str) -> tuple[Secret, ...]:
    """People type the token itself, or `NAME=value`, where the name of a variable belongs."""
    if pair := re.match(r"(\w+)=(?=[^=])", text):
        return _shifted(_in_private_value(pair[1], text[pair.end() :]), pair.end())
    if key == "bearer_token_env_var" and not is_wordy(text):
        key = "token"
    return _in_private_value(key, text)


def _in_url(url: str) -> list[Secret]:
    """`url` starts at its `://`."""
    found: list[Secret] = []
    if userinfo := re.match(r"://([^:/?#@\[]*+):(?!\d+(?:[/?#]|$))(.{1,999})@", url):
        found += _after_label("password", url, *userinfo.span(2))
        if userinfo[1] == userinfo[2]:
            found = [secret._replace(certainty=Certainty.DOUBTFUL) for secret in found]
    for pair in re.finditer(r"[?&#;]([^=&?#;]*+)=([^&#]++)", url):
        if names_a_secret(pair[1]):
            found += _after_label(pair[1], url, *pair.span(2))
        elif "%" in pair[2] and (inner := secrets_in_text(percent_decoded(pair[2]))):
            found.append(Secret(*pair.span(2), pair[1], max(s.certainty for s in inner)))
    labelled = {index for secret in found for index in range(secret.start, secret.end)}
    for start, end in random_stretches(url):
        if start not in labelled or end - 1 not in labelled:
            secret = _unlabelled(url, start, end)
            is_pin = _is_pin("", url, start, end)
            found.append(secret._replace(certainty=Certainty.PRIVATE) if is_pin else secret)
    return found


def _labelled(text: str, outside_urls: str, is_one_word: bool) -> Iterator[Secret]:
    """What follows a secret's label, as in `TOKEN=x`, `--token x`, a header or JSON."""
    labels, position = re.compile(_LABEL), 0
    while label := labels.search(outside_urls, position):
        name, sign, position = label["name"], label["sign"], label.end()
        if not sign:
            is_label = name == "Bearer" or _is_secret_flag(name)
        elif sign == ":" and not label["close"]:
            # An image called secret-manager:latest is no label and value.
            is_label = surely_names_a_secret(name) and not text.startswith("//", position)
        else:
            is_label = names_a_secret(name)
        if is_label:
            start, end = _value_span(text, label, is_one_word)
            if sign or not _is_flag(text[start:end]):
                yield from _after_label(name, text, start, end)
                position = max(position, end)


def _value_span(text: str, label: re.Match[str], is_one_word: bool) -> tuple[int, int]:
    start = label.end()
    if quote := re.compile(r"""\\*+["']""").match(text, start):
        closing = re.compile(rf"(?<!\\){re.escape(quote[0])}|\Z").search(text, quote.end())
        return quote.end(), closing.start() if closing else len(text)
    opening = text[max(label.start() - 1, 0) : label.start()]
    is_first = label.start() < 40 and re.fullmatch(r"(--?[\w-]+=)?", text[: label.start()])
    if is_one_word and is_first and label["sign"]:
        return start, len(text)
    if opening in ("'", '"') and label["sign"] and not label["close"]:
        pattern = rf"[^{opening}\r\n]*+"
    elif (label["sign"] or "").startswith(":") and not label["close"]:
        # A header's value may start with any scheme.
        pattern = rf"(?:[A-Za-z-]++\\? ++(?!-))?{_BARE_VALUE}"
    else:
        pattern = _SCHEME + _BARE_VALUE
    value = re.compile(pattern).match(text, start)
    return start, value.end() if value else start


def _after_label(name: str, text: str, start: int, end: int) -> tuple[Secret, ...]:
    if scheme := re.compile(_SCHEME).match(text, start, end):
        start = scheme.end()
    value = text[start:end]
    if not value or re.fullmatch(_EXPANSION, value):
        return ()
    label = "token" if name == "Bearer" else name.lstrip("-")
    whole = Secret(start, end, label, Certainty.PRIVATE)
    if re.match(r"[\w+]+://|\{\s*\\*\"", value):
        inner = _shifted(secrets_in_text(value), start) if len(value) < 10_000 else ()
        return whole._replace(certainty=Certainty(len(value) >= 10_000)), *inner
    return (whole._replace(certainty=_certainty(label, value)),)


def _certainty(label: str, value: str) -> Certainty:
    """How sure it is that what follows a secret's label is a real secret."""
    if is_placeholder(value) or is_switch(value) or re.fullmatch(_REFERENCE, value):
        return Certainty.PRIVATE
    if has_token_prefix(value):
        return Certainty.SURE
    if is_path(value):
        return Certainty.PRIVATE
    if not surely_names_a_secret(label):
        is_password = has_secret_word(label) and len(value) >= 8 and not is_wordy(value)
        is_public = re.search(r"(?i)public|publishable|site", label)
        is_sure = (is_password or looks_like_token(value)) and not is_public
        return Certainty.SURE if is_sure else Certainty.DOUBTFUL
    words = set(re.split(r"[-_ ]", value.lower()))
    is_stock = words <= set(_STOCK_WORDS.split()) or (words & _SAMPLE_WORDS and is_wordy(value))
    is_name = re.fullmatch(r"[A-Z]+(_[A-Z]+)+|-[a-z-]+|v?\d+(\.\d+)+", value)
    is_name = is_name or re.fullmatch(r"\$[a-z]+(?:[A-Z][a-z]+)*|[a-z]+\)", value)
    is_short = len(value) < (8 if value.isalpha() else 6)
    return Certainty.DOUBTFUL if is_stock or is_name or is_short else Certainty.SURE


def _unlabelled(text: str, start: int, end: int) -> Secret:
    word = text[start:end]
    if is_placeholder(word):
        return Secret(start, end, "token", Certainty.PRIVATE)
    is_known = any(map(has_token_prefix, re.split("[/=]", word)))
    return Secret(start, end, "token", Certainty.SURE if is_known else Certainty.DOUBTFUL)


def _is_pin(before: str, text: str, start: int, end: int) -> bool:
    """Whether the random word is a digest, or a commit where one would pin a version."""
    context, word = (before + text[max(start - 100, 0) : start]).replace("= ", "="), text[start:end]
    if re.fullmatch(r"[0-9a-f]{40}(?:\.[a-z.]+)?", word) and re.search(_PINNED, context):
        return True
    is_hash = re.fullmatch(r"[0-9a-f]{40,128}", word) and re.search(_DIGEST, context)
    return bool(is_hash or re.match(r"sha(?:256|384|512)-", word))


def _is_secret_flag(word: str) -> bool:
    """`--token` takes a secret, while `--no-auth` takes nothing."""
    flag = re.fullmatch(r"--?+(?!(?:no|use|skip|(?:dis|en)able|require|allow|ask)-)[\w-]+", word)
    return flag is not None and names_a_secret(word)


def _is_flag(word: str) -> bool:
    """A password may start with a dash too."""
    return re.fullmatch(r"(?s)-[A-Za-z]?|--(?:[a-z]+(?:-[a-z]+)*(?:=.*)?)?", word) is not None


def _shifted(secrets: Iterable[Secret], by: int) -> tuple[Secret, ...]:
    return tuple(s._replace(start=s.start + by, end=s.end + by) for s in secrets)
