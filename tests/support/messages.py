"""Extracts the values from a message, so that a test does not depend on the words around them."""

import re


def contains_values(text, *values):
    """Return whether `text` has each of `values`, other than inside a longer name or number."""
    return all(re.search(_build_pattern(str(value)), text) for value in values)


def find_lines(text, *values):
    """Return the lines of `text` that contain all of `values`."""
    return [line for line in text.splitlines() if contains_values(line, *values)]


def extract_numbers(text):
    """Return the integers in `text`, sorted. Digits in a name or a decimal number are ignored."""
    matches = re.findall(r"(?<![\w.,-])\d+(?:,\d{3})*(?![\w-]|[.,]\d)", text)
    return sorted(int(match.replace(",", "")) for match in matches)


def extract_commands(text):
    """Return the `codex-mcp-ls` command lines that `text` has in backquotes."""
    return re.findall(r"`(codex-mcp-ls [^`]*)`", text)


def _build_pattern(value):
    assert value, "Every text contains the empty string."
    prefix = r"(?<![\w-])(?<!\d[.,])" if re.match(r"[\w-]", value) else ""
    suffix = r"(?![\w-]|[.,]\d)" if re.search(r"[\w-]\Z", value) else ""
    return prefix + re.escape(value) + suffix
