"""Draws a usage report for the terminal: lines with bars, and the commands that it suggests."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from codex_mcp_ls.cli.advice import command_line, operands
from codex_mcp_ls.cli.output import Style, paint
from codex_mcp_ls.protocol.status import Action
from codex_mcp_ls.protocol.usage import Usage
from codex_mcp_ls.rows.text import MAX_COLUMN

MIN_BAR, MAX_BAR = 10, 26
_GAP = "  "


def ranking(
    first_heading: str, headings: Sequence[str], lines: Sequence[Usage], width: int, block: str
) -> Iterator[str]:
    """The bars, made of `block`, take the room that the columns leave.

    An empty column is left out, and one that does not fit joins the notes. A note stands in place
    of a missing bar, else at the end of its line, else below it.
    """
    name_width = min(max(len(first_heading), *(len(x.title) for x in lines)), MAX_COLUMN)
    filled = [index for index in range(len(headings)) if any(x.cells[index] for x in lines)]
    room = width - name_width - len(_GAP)
    columns: dict[int, int] = {}
    for index in filled:
        size = max(len(headings[index]), *(len(x.cells[index]) for x in lines))
        if columns and room - size - len(_GAP) < MIN_BAR:
            break
        columns[index], room = size, room - size - len(_GAP)
    bar_width = min(max(room, 1), MAX_BAR)

    def cells(texts: Sequence[str]) -> str:
        return _GAP.join(texts[index].rjust(size) for index, size in columns.items())

    head = first_heading.ljust(name_width), " " * bar_width, cells(headings)
    yield paint(_GAP.join(head), "heading")
    for line in lines:
        title = paint(line.title.ljust(name_width), "name" if line.calls else "faint")
        style: Style = "warning" if line.use == "unused" else "faint"
        bar, note = _bar(line, bar_width, block), line.note
        if not line.calls and len(note) <= bar_width:
            bar, note = paint(note.ljust(bar_width), style), ""
        row = _GAP.join((title, bar, cells(line.cells)))
        left_out = (index for index in filled if index not in columns and line.cells[index])
        facts = ", ".join(f"{headings[index].lower()} {line.cells[index]}" for index in left_out)
        rest = _GAP.join(filter(None, (paint(note, style), paint(facts, "faint"))))
        if facts or (note and bar_width + len(_GAP + note) > room):
            yield from (row.rstrip(), " " * name_width + _GAP + rest)
        else:
            yield f"{row}{_GAP}{rest}".rstrip()


def suggestion(action: Action, arguments: Namespace) -> list[str]:
    """The action's title, and the command line that does the same."""
    params = action.params
    if "tool" in params:
        verb, words = "tool", [params["name"], params["tool"], *params["moreTools"], "off"]
    else:
        verb, words = "disable", [params["name"], *params["moreNames"]]
    options = ["--scope", params["scope"]] * (params["scope"] != "auto")
    command = command_line(arguments, verb, *options, *operands(words))[1:-1]
    return [f"{action.title}:", f"  {paint(command, 'name')}"]


def _bar(line: Usage, width: int, block: str) -> str:
    length = max(round(line.share * width), line.calls > 0)
    failed = round(line.failed_share * width) if line.failures < line.calls else length
    return (
        paint(block * (length - failed), "good")
        + paint(block * failed, "bad")
        + " " * (width - length)
    )
