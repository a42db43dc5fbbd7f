"""What a value looks like: words, a path, a stand-in, or something random."""

import re

# No run of random characters this long is shown in a URL.
RANDOM_LENGTH = 22

_KNOWN_TOKEN = (
    r"(?:(?:sk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|ASIA|AIza|eyJ|hf_|ntn_|npm_"
    r"|sbp_|lin_api_|tvly-|figd_|pplx-|gsk_|shpat_|ATATT|dop_v1_|sntry[su]_)[\w+=.-]{12,}+"
)
_UUID = r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"

_SMALL_WORD = (
    r"[a-z]{1,21}+[0-9]{0,5}+|[0-9]{1,10}+[a-z]{0,2}+|[a-z]{1,2}[0-9]{1,2}[a-z]{1,5}[0-9]?"
)
_HUMP = r"[A-Z](?=[a-z]*[aeiouy])[a-z]{2,14}+|My|Db|Id|To|Of|Js|Mcp|Https?|Sql|Xml|Pdf"
_HUMPS = rf"[a-z]{{0,12}}+(?:(?:[A-Z]{{2,4}})?(?:{_HUMP}))++(?:[A-Z]{{2,4}})?"
_WORD = rf"{_SMALL_WORD}|(?:{_HUMPS}|[A-Z]{{1,15}}+)[0-9]{{0,2}}+"
_PLACEHOLDER = (
    r"(?i)<[\w .:/-]+>|\[[a-z_ -]+\]|\{\{.*\}\}|\{\w+\}|%\w+%|__\w+__|.*(?:\.\.\.|…)|[*x]+"
    r"|.*(?:(?<![a-z0-9])your|x{6}|\*{4}|change.?me|replace.?(?:me|with)|placeholder|redacted).*"
    r"|.*[-_ ](?:here|xxx+)"
)


def is_wordy(text: str) -> bool:
    """Whether it is made of words and small numbers, as names and settings are."""
    return all(re.fullmatch(_WORD, word) for word in re.findall(r"[A-Za-z0-9]+", text))


def is_path(text: str) -> bool:
    """A path has a file's ending or is mostly words. A key in base64 may start with `/` too."""
    if re.fullmatch(r"[^\s=]+\.(?:json|pem|key|p8|p12|txt|ya?ml|toml|env|db|[cm]?js|py|sh)", text):
        return True
    if not re.match(r"(?:~|\.\.?|[A-Za-z]:|\$\{?\w+\}?)?[/\\]", text):
        return False
    parts = re.findall(r"[^/\\]+", text)
    words = [part for part in parts if is_wordy(part)]
    is_base64 = len(text) >= RANDOM_LENGTH and re.fullmatch(r"[A-Za-z0-9+/=]+", text)
    if is_base64:
        return 2 * len("".join(words)) >= len("".join(parts))
    return len(words) == len(parts) or any(len(word) > 2 for word in words)


def is_switch(text: str) -> bool:
    """Whether it turns something on or off, or chooses a kind of login."""
    choices = r"(?i)true|false|yes|no|on|off|none|null|auto|oauth2?|basic|bearer|[01]"
    return re.fullmatch(choices, text) is not None


def is_placeholder(text: str) -> bool:
    """Whether it only marks where a value goes, as `YOUR_API_KEY` and `<token>` do."""
    return len(text) < 200 and re.fullmatch(_PLACEHOLDER, text) is not None


def has_token_prefix(text: str) -> bool:
    """Whether it starts as the tokens of a well-known service do, and goes on at random."""
    if not re.fullmatch(_KNOWN_TOKEN, text):
        return False
    return re.search(r"[0-9]{3}", text) is not None or not is_wordy(text)


def looks_like_token(text: str) -> bool:
    """Whether one word is a known token, a UUID, or long and random."""
    if len(text) < 16 or not re.fullmatch(r"[\w+/=.~-]+", text):
        return False
    if has_token_prefix(text) or re.fullmatch(_UUID, text):
        return True
    if is_wordy(text) or is_path(text):
        return False
    for run in re.findall(r"[A-Za-z0-9]{16,}", text):
        changes = len(re.findall(r"[A-Za-z][0-9]|[0-9][A-Za-z]", run))
        if changes >= 3 or (len(run) >= RANDOM_LENGTH and not is_wordy(run)):
            return True
    return len(text) >= RANDOM_LENGTH and len(re.findall(r"[a-z][A-Z0-9]|[0-9][A-Z]", text)) >= 5


def random_stretches(url: str) -> list[tuple[int, int]]:
    """Where a URL holds anything that could be a token. Only plain words are left out."""
    stretches = []
    for run in re.finditer(r"[A-Za-z0-9+/=_%-]{16,}", url):
        is_long = len(run[0]) >= RANDOM_LENGTH
        parts = list(re.finditer(r"[^/=]+(?:=+$)?", run[0]))
        is_odd = [
            looks_like_token(part[0]) or (is_long and not _is_plain_part(percent_decoded(part[0])))
            for part in parts
        ]
        if any(is_odd):
            # Base64 holds slashes, so what has a capital or lies in between may belong to it.
            pairs = zip(parts, is_odd, strict=True)
            hidden = [part for part, odd in pairs if odd or part[0] != part[0].lower()]
            stretches.append((run.start() + hidden[0].start(), run.start() + hidden[-1].end()))
    return stretches


def percent_decoded(text: str) -> str:
    from urllib.parse import unquote  # It takes milliseconds to load, and a listing has no need.

    return unquote(text)


def _is_plain_part(part: str) -> bool:
    if len(part) < 16:
        return is_wordy(part) and "+" not in part
    # The longer a part is, the more would be lost if a token passed for words.
    words = re.findall(r"[A-Za-z0-9]+", part)
    return all(
        len(word) < RANDOM_LENGTH and re.fullmatch(_SMALL_WORD, word[0].lower() + word[1:])
        for word in words
    )
