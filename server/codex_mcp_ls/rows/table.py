"""The list of servers as text, for the terminal and for both editors."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from msgspec import UNSET

from codex_mcp_ls.protocol.status import Row
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.text import MAX_COLUMN, inventory, some

Tone = Literal["good", "bad", "warning", "faint", "heading"]
Painter = Callable[[str, Tone], str]

MAX_RANKED_TOOLS = 5

_TROUBLE = ("failed", "refreshFailed")


def _unpainted(text: str, _: Tone) -> str:
    return text


def table(rows: Sequence[Row], paint: Painter = _unpainted) -> list[str]:
    name_width = min(max((len(row.title) for row in rows), default=0), MAX_COLUMN)
    label_width = max((len(row.label) for row in rows), default=0)
    lines = []
    for row in rows:
        source = f"plugin {plain(row.plugin_id)}" if row.plugin_id else row.origin.layer
        source += ", required" if row.required else ""
        box = paint("[x]", "good") if row.checked else paint("[ ]", "faint")
        label = paint(row.label.ljust(label_width), tone_of(row))
        lines.append(f"{box} {row.title:{name_width}}  {label}  {paint(source, 'faint')}")
        notes = (row.lock and f"Locked: {row.lock.message}", row.detail)
        lines += (f"      {note}" for note in notes if note)
        lines += (f"      {line}" for line in inventory(row))
    return lines


def switch_targets(rows: Sequence[Row], short: Callable[[str], str]) -> Iterator[str]:
    """Which switches edit another file than the user's own, in one sentence for each kind."""
    for layer, ending in (("profile", "."), ("project", ", shared with the project.")):
        names: dict[str, list[str]] = {}
        for row in rows:
            if row.target and row.target.layer == layer:
                names.setdefault(row.target.path, []).append(row.name)
        if names:
            parts = (f"{some(each)} would edit {short(path)}" for path, each in names.items())
            yield f"Switching {', and '.join(parts)}{ending}"


def ranking(rows: Sequence[Row], paint: Painter = _unpainted) -> list[str]:
    """The servers that are on by the size of their tools, with the total and the largest tools."""
    sized = [row for row in rows if row.enabled and row.tool_tokens is not UNSET]
    if not sized:
        return []
    sizes = {
        row.name: (row.tool_tokens or 0, row.always_tokens or 0, sum(t.enabled for t in row.tools))
        for row in sized
    }
    sized.sort(key=lambda row: sizes[row.name], reverse=True)
    title = "Tokens, estimated"
    width = min(max(len(title), *(len(row.title) for row in sized)), MAX_COLUMN)

    def line(name: str, loaded: int, always: int, tools: int) -> str:
        return f"{name:{width}}  {loaded:>10,}  {always:>16,}  {tools:>5,}"

    lines = [paint(f"{title:{width}}  All loaded  In every request  Tools", "heading")]
    lines += (line(row.title, *sizes[row.name]) for row in sized)
    lines.append(paint(line("Total", *map(sum, zip(*sizes.values(), strict=True))), "heading"))
    tools = [(t.tokens, row.title, plain(t.name)) for row in sized for t in row.tools if t.enabled]
    if largest := sorted(tools, key=lambda tool: -tool[0])[:MAX_RANKED_TOOLS]:
        lines += ["", paint("Largest tools:", "heading")]
        lines += (f"{tokens:>7,}  {server} {tool}" for tokens, server, tool in largest)
    if unknown := [row.name for row in rows if row.enabled and row.name not in sizes]:
        lines += ["", f"Not counted, because their tools are not known: {some(unknown)}."]
    return lines


def tone_of(row: Row) -> Tone:
    if not row.loads or row.state in _TROUBLE or (row.probe and row.probe.ok is False):
        return "bad"
    if row.needs_apply or row.state == "needsLogin":
        return "warning"
    return "good" if row.checked else "faint"
