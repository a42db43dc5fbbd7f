"""The menu's pages. Each lists what the application gives it, and turns keys into requests.

A page imports its feature when it needs it, so that the first draw waits for none.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from codex_mcp_ls.menu.listing import ItemList, MenuItem, Passage
from codex_mcp_ls.menu.requester import Requester, is_report
from codex_mcp_ls.protocol.params import NameParams, Params
from codex_mcp_ls.protocol.status import Action, Row, ToolRow
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.actions import request, switch_verb
from codex_mcp_ls.rows.approval import APPROVAL_CHOICES
from codex_mcp_ls.rows.board import Heading
from codex_mcp_ls.rows.table import tone_of
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.tool_lists import listed_with_tools

if TYPE_CHECKING:
    from codex_mcp_ls.features.describe import Description

# Gives sentences that name the commands which this state calls for.
Adviser = Callable[[Heading, Collection[Row]], Iterable[str]]

CHOOSING_KEYS = (" ", "enter")


class Typing(NamedTuple):
    """A line that the user is typing. Enter gives it to `accept`, which `verb` describes."""

    label: str
    verb: str
    accept: Callable[[str], None]
    text: str = ""


class MenuPage:
    """A list, or a text if it has a `passage`. `summary` goes beside the title, and `message`
    below the list, or in its place if it is empty. A page that `is_done` is closed."""

    hints: Sequence[str] = ()

    def __init__(self, requester: Requester, title: str) -> None:
        self.requester, self.title = requester, title
        self.services = requester.services
        self.listing = ItemList()
        self.passage: Passage | None = None
        self.typing: Typing | None = None
        self.summary = self.message = ""
        self.is_broken = self.is_done = False

    async def load(self) -> None:
        """Catch up with the application. This starts no server, and waits for none."""

    def press(self, key: str) -> MenuPage | None:
        """Act on a key of the page's own, and give the page that it opens."""
        return None


class ServersPage(MenuPage):
    """The checkbox list."""

    hints = ("Space toggle", "/ filter", "t tools", "d details", "a actions", "s sets", "u undo")

    def __init__(self, requester: Requester, adviser: Adviser) -> None:
        super().__init__(requester, "MCP servers")
        self._adviser = adviser
        self._generation: int | None = None

    async def load(self) -> None:
        board = self.services.workspace.board
        if board.generation == self._generation:
            return
        heading = board.heading
        titles = {group.id: f"{group.title}  {group.detail}".strip() for group in heading.groups}
        order = {group: place for place, group in enumerate(titles)}
        rows = sorted(board.rows.values(), key=lambda row: order.get(row.group, len(order)))
        items = [_server_item(row, titles.get(row.group, "")) for row in rows]
        items += (_action_item(step) for step in heading.next_steps if step.method)
        self.listing.show(items)
        in_use = f" · set {heading.current_set}" if heading.current_set else ""
        self.summary, self.is_broken = heading.summary + in_use, not heading.loads
        self.message = "\n".join([heading.message, *self._adviser(heading, ())])
        self._generation = board.generation

    def press(self, key: str) -> MenuPage | None:
        item = self.listing.selected
        if key == "s":
            return SetsPage(self.requester)
        if item and item.action and key in CHOOSING_KEYS:
            self.requester.send(item.action)
        if item is None or item.action:
            return None
        name = item.key[-1]
        if key in CHOOSING_KEYS:
            self.requester.switch(item, lambda on: _switch(item, "setEnabled", on, name=name))
        page = _SERVER_PAGES.get(key)
        return page(self.requester, name) if page else None


class ToolsPage(MenuPage):
    """A server's tools. Opening it asks for those that are not known, which may start it."""

    hints = ("Space toggle", "/ filter", "a approval", "p probe", "u undo")

    def __init__(self, requester: Requester, name: str) -> None:
        from codex_mcp_ls.features.status import StatusParams, status

        super().__init__(requester, f"Tools of {plain(name)}")
        self._name = name
        asking = status(self.services, StatusParams(name=name, detail="toolsAndAuthOnly"))
        requester.start(asking, "Asking for the tools")

    async def load(self) -> None:
        workspace = self.services.workspace
        await workspace.audiences.learn()
        if (row := workspace.board.rows.get(self._name)) is None:
            self.is_done = True
            return
        row = listed_with_tools(workspace, row, full=False)
        self.listing.show([_tool_item(self._name, tool) for tool in row.tools])
        self.summary = row.label
        self.message = _lines(row.tool_summary or "Its tools are not known.", row.detail)

    def press(self, key: str) -> MenuPage | None:
        item = self.listing.selected
        if key == "p":
            self.requester.send(request("probe", "Probe", "probe", name=self._name))
        if item is None:
            return None
        tool = {"name": self._name, "tool": item.key[-1]}
        if key in CHOOSING_KEYS:
            self.requester.switch(item, lambda on: _switch(item, "setTool", on, **tool))
        return ApprovalPage(self.requester, item.title, tool) if key == "a" else None


class ChoicesPage(MenuPage):
    """A list of actions. Choosing one shows its report, or goes back to show its effect."""

    hints: Sequence[str] = ("Enter choose",)

    def press(self, key: str) -> MenuPage | None:
        item = self.listing.selected
        if key not in CHOOSING_KEYS or not (item and item.action):
            return None
        if is_report(item.action):
            page = TextPage(self.requester, f"{self.title}: {item.title}")
            self.requester.read(item.action, page.passage)
            return page
        self.requester.send(item.action)
        self.is_done = True
        return None


class ApprovalPage(ChoicesPage):
    """The approval modes that a tool can have."""

    def __init__(self, requester: Requester, title: str, tool: dict[str, str]) -> None:
        super().__init__(requester, f"Approval of {title}")
        actions = [
            (request(each.label, each.label, "setTool", **tool, **each.params), each.detail)
            for each in APPROVAL_CHOICES
        ]
        self.listing.show([_action_item(a)._replace(aside=why, note=why) for a, why in actions])


class ActionsPage(ChoicesPage):
    """All that can be done with a server now, less what needs an editor."""

    def __init__(self, requester: Requester, name: str) -> None:
        super().__init__(requester, plain(name))
        self._name = name

    async def load(self) -> None:
        description = await _describe(self.services, self._name)
        self.listing.show([_action_item(each) for each in description.actions if each.method])
        self.message = "" if self.listing.items else "Nothing can be done with it from here."


class SetsPage(ChoicesPage):
    """The saved sets. The box marks the one that matches."""

    hints = ("Enter use", "n save new", "x remove", "/ filter", "u undo")

    def __init__(self, requester: Requester) -> None:
        super().__init__(requester, "Sets")

    async def load(self) -> None:
        from codex_mcp_ls.features.sets import sets

        found, items = await sets(self.services, Params()), []
        for row in found.data:
            use = request("use", f"Use {row.title}", "useSet", name=row.name)
            key, words = ("set", row.name), row.detail
            items.append(MenuItem(key, row.title, row.current, aside=words, note=words, action=use))
        self.listing.show(items)
        self.message = found.message

    def press(self, key: str) -> MenuPage | None:
        if key == "n":
            self.typing = Typing("Save those now on as: ", "save", self._save)
        if key == "x" and (item := self.listing.selected):
            title = f"Remove {item.title}"
            self.requester.send(request("remove", title, "removeSet", name=item.key[-1]))
        return super().press(key)

    def _save(self, name: str) -> None:
        if name := name.strip():
            self.requester.send(request("save", f"Save {name}", "saveSet", name=name))


class TextPage(MenuPage):
    """A text to scroll through."""

    hints = ("↑↓ scroll",)

    def __init__(self, requester: Requester, title: str, text: str = "") -> None:
        super().__init__(requester, title)
        self.passage: Passage = Passage(text)


class MessagesPage(TextPage):
    """The remarks in full, for when their room below the list is too small."""


class DetailsPage(TextPage):
    """A server's details, which follow its state."""

    def __init__(self, requester: Requester, name: str) -> None:
        super().__init__(requester, f"Details of {plain(name)}")
        self._name = name

    async def load(self) -> None:
        self.passage.text = (await _describe(self.services, self._name)).text


_SERVER_PAGES: dict[str, Callable[[Requester, str], MenuPage]] = {
    "t": ToolsPage,
    "right": ToolsPage,
    "d": DetailsPage,
    "a": ActionsPage,
}


async def _describe(services: Services, name: str) -> Description:
    from codex_mcp_ls.features.describe import describe

    return await describe(services, NameParams(name=name))


def _server_item(row: Row, group: str) -> MenuItem:
    lock = f"Locked: {row.lock.message}" if row.lock else None
    return MenuItem(
        key=("server", row.name),
        title=row.title,
        checked=row.checked,
        label=row.label,
        tone=tone_of(row),
        aside=row.brief or "",
        note=_lines(row.detail, lock, row.target_note),
        group=group,
        is_locked=row.lock is not None,
    )


def _tool_item(server: str, tool: ToolRow) -> MenuItem:
    return MenuItem(
        key=("tool", server, tool.name),
        title=plain(tool.name),
        checked=tool.checked,
        label=tool.label,
        tone="warning" if tool.checked and (tool.notes or not tool.enabled) else "faint",
        note=_lines(tool.reason, *tool.notes, tool.description),
    )


def _action_item(action: Action) -> MenuItem:
    return MenuItem(("action", action.id), action.title, action=action)


def _switch(item: MenuItem, method: str, on: bool, **params: str) -> Action:
    return request("toggle", f"{switch_verb(not on)} {item.title}", method, enabled=on, **params)


def _lines(*texts: str | None) -> str:
    return "\n".join(filter(None, texts))
