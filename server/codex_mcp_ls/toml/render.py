"""Spells keys, values and tables. Whatever a string holds stays inside its quotes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from codex_mcp_ls.toml.locator import KeyPath


class Verbatim(NamedTuple):
    """A value that is already spelled as TOML, as when it moves with its comments."""

    text: str


def render_key(path: KeyPath) -> str:
    return ".".join(_segment(str(segment)) for segment in path)


def render_value(value: Any) -> str:
    if isinstance(value, Verbatim):
        return value.text
    if isinstance(value, bool):
        return "true" if value else "false"  # A toggle should not wait for tomlkit to load.
    if isinstance(value, dict):
        pairs = ", ".join(render_pair((key,), item) for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(render_value, value))}]"
    import tomlkit

    if isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable():
        return tomlkit.string(value, literal=True).as_string()
    return str(tomlkit.item(value).as_string())


def render_pair(path: KeyPath, value: Any) -> str:
    return f"{render_key(path)} = {render_value(value)}"


def render_table(path: KeyPath, table: Mapping[str, Any], newline: str, comment: str = "") -> str:
    pairs = (render_pair((key,), value) for key, value in table.items())
    header = f"[{render_key(path)}]" + (f" # {comment}" if comment else "")
    return newline.join([header, *pairs])


def _segment(name: str) -> str:
    if name.isascii() and name.replace("-", "_").isidentifier():
        return name
    import tomlkit

    return tomlkit.key(name).as_string()
