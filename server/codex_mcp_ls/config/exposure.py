"""What the model gets of one server: which tools, under what names, at what size, and if not, why.

`exposure_of` works this out from an inventory. It starts nothing.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from codex_mcp_ls.config.audience import Audience, Form
from codex_mcp_ls.config.inventory import Cut, Instructions, Inventory, Tool
from codex_mcp_ls.config.keys import SERVER_KEYS
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.tools import (
    effective_tools,
    hidden_by,
    model_names,
    namespace_of,
    needs_approval,
)
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Table

DEFAULT_SCHEMA_BYTES: int = SERVER_KEYS["tool_input_schema_max_bytes"].default
# A thread does other work before its first turn begins to wait.
_HEAD_START_MS = 500
_MAX_NAMES = 5
# The tokens that Codex puts around a server's name, and around each tool.
_LINE_FRAME, _NAMESPACE_FRAME, _JSON_FRAME, _CODE_FRAME = 3, 18, 22, 24

Cause = Literal[
    "disabled_tools", "enabled_tools", "schema", "app_only", "omit_tools_from", "off", "failing"
]
Flaw = Literal["no_parameters", "renamed", "late", "unapprovable"]

_REASONS: dict[Cause, str] = {
    "disabled_tools": "hidden by disabled_tools",
    "enabled_tools": "hidden by enabled_tools",
    "schema": "dropped by Codex",
    "app_only": "meant for the server's own app",
    "omit_tools_from": "hidden by omit_tools_from",
    "off": "the server is off",
    "failing": "the server does not start",
}


class ToolExposure(Struct, frozen=True):
    """One tool as the model would get it. With a `cause`, the model does not.

    `flaws` hold for a tool that reaches the model, and `tokens` is its size once loaded.
    """

    tool: Tool
    cause: Cause | None
    model_name: str
    tokens: int
    flaws: tuple[Flaw, ...]

    @property
    def reason(self) -> str | None:
        fault = f": {self.tool.schema_fault}" if self.cause == "schema" else ""
        return self.cause and _REASONS[self.cause] + fault

    @property
    def notes(self) -> tuple[str, ...]:
        words: dict[Flaw, str] = {
            "no_parameters": "arrives without its parameters",
            "renamed": f"the model calls it {self.model_name}",
            "late": "may miss the first turn",
            "unapprovable": "can never be approved",
        }
        return tuple(words[flaw] for flaw in self.flaws)


class Shortfall(Struct, frozen=True):
    """One way in which the model gets less of a server than its entry suggests.

    It `is_loss` if the model cannot use the `tools`, and is otherwise only worth knowing.
    """

    kind: Cause | Flaw
    message: str
    cure: str | None
    is_loss: bool
    tools: tuple[str, ...] = ()


class Exposure(Struct, frozen=True):
    """What the model gets of one server.

    `always_tokens` are in every request, and `loaded_tokens` is the size once the model has asked
    for every tool. Unless `is_whole`, the server's instructions are unknown and come on top.
    """

    tools: tuple[ToolExposure, ...]
    always_tokens: int
    loaded_tokens: int
    is_whole: bool
    problems: tuple[Shortfall, ...]

    @property
    def offered(self) -> list[ToolExposure]:
        return [tool for tool in self.tools if tool.cause is None]


def exposure_of(
    server: Server, inventory: Inventory, audience: Audience, is_failing: bool = False
) -> Exposure:
    from codex_mcp_ls.config.token_counts import estimate_tokens

    settings, namespace = server.settings, namespace_of(server.name)
    form = audience.form(settings.get("omit_tools_from", ()))
    instructions = inventory.instructions or Instructions()
    names = model_names(server.name, effective_tools(settings, (t.name for t in inventory.tools)))
    grace = 0 if server.required else audience.grace_ms
    is_late = bool(grace) and inventory.start_ms > grace + _HEAD_START_MS
    is_code = form in ("code", "deferred_code")

    def expose(tool: Tool) -> ToolExposure:
        causes: dict[Cause, bool] = {
            "disabled_tools": tool.name not in names
            and hidden_by(settings, tool.name) == "disabled_tools",
            "enabled_tools": tool.name not in names,
            "app_only": tool.is_app_only,
            "schema": tool.schema_fault is not None,
            "omit_tools_from": form is None,
            "off": not server.enabled,
            "failing": is_failing,
        }
        cause = next((cause for cause, holds in causes.items() if holds), None)
        name, cut = names.get(tool.name, tool.name), _cut_that_is_sent(tool, settings)
        flaws: dict[Flaw, bool] = {
            "no_parameters": cut is not None and not (cut.in_code if is_code else cut.in_json),
            "renamed": name != tool.name,
            "late": is_late,
            "unapprovable": audience.never_asks and needs_approval(settings, tool),
        }
        tokens = 0
        if cut and is_code:
            tokens = _CODE_FRAME + estimate_tokens(f"{namespace}__{name}") + cut.code_tokens
            tokens += tool.description_tokens + tool.output_tokens
            # Each declaration that the model asks for repeats the instructions.
            tokens += instructions.tokens if form == "deferred_code" else 0
        elif cut:
            tokens = _JSON_FRAME + estimate_tokens(name) + tool.description_tokens + cut.json_tokens
        found = () if cause else tuple(flaw for flaw, holds in flaws.items() if holds)
        return ToolExposure(tool, cause, name, tokens, found)

    tools = tuple(map(expose, inventory.tools))
    offered = [tool.tokens for tool in tools if tool.cause is None]
    sizes = _sizes(form, estimate_tokens(namespace), instructions, offered) if offered else (0, 0)
    problems = tuple(_shortfalls(tools, audience, inventory.start_ms))
    return Exposure(tools, *sizes, inventory.instructions is not None, problems)


def omission(audience: Audience) -> Shortfall:
    """For a server whose `omit_tools_from` leaves no way to the model."""
    model = plain(audience.model or "the model")
    message = f"`omit_tools_from` leaves {model} no way to get this server's tools."
    return Shortfall("omit_tools_from", message, "Remove `omit_tools_from`.", True)


def _cut_that_is_sent(tool: Tool, settings: Table) -> Cut | None:
    budget = settings.get("tool_input_schema_max_bytes", DEFAULT_SCHEMA_BYTES)
    return next((cut for cut in tool.cuts if cut.size <= budget or cut is tool.cuts[-1]), None)


def _sizes(
    form: Form | None, name_tokens: int, instructions: Instructions, tools: Sequence[int]
) -> tuple[int, int]:
    details = sum(tools)
    if form != "deferred_code":
        details += _NAMESPACE_FRAME + name_tokens + instructions.tokens
    if form in ("code", "json"):
        return details, details
    line = _LINE_FRAME + name_tokens + instructions.summary_tokens
    return line, line + details


def _shortfalls(
    tools: Sequence[ToolExposure], audience: Audience, start_ms: int
) -> Iterator[Shortfall]:
    def having(kind: Cause | Flaw) -> tuple[str, ...]:
        return tuple(t.tool.name for t in tools if kind == t.cause or kind in t.flaws)

    if names := having("schema"):
        faults = [
            f"`{plain(t.tool.name)}` ({t.tool.schema_fault})" for t in tools if t.cause == "schema"
        ]
        message = f"Codex cannot read the schema of {_some(faults)}, so the model does not get it."
        yield Shortfall("schema", message, "The server's author must mend that.", True, names)
    if having("omit_tools_from"):
        yield omission(audience)
    if names := having("unapprovable"):
        message = (
            f"Codex refuses every call to {_quoted(names)}: that needs approval, and "
            '`approval_policy` is "never".'
        )
        cure = 'To allow such calls unasked, set `default_tools_approval_mode = "approve"`.'
        yield Shortfall("unapprovable", message, cure, True, names)
    if names := having("no_parameters"):
        message = f"The model gets {_quoted(names)} without its parameters, and must guess them."
        cure = "The schema is too large, or has `oneOf`, `anyOf` or `allOf` beside `properties`."
        yield Shortfall("no_parameters", message, cure, False, names)
    if names := having("late"):
        message = (
            f"It took {start_ms / 1000:.1f} s to start, so its tools may miss the first turn, "
            f"which waits {audience.grace_ms / 1000:g} s."
        )
        yield Shortfall(
            "late", message, "With `required = true`, Codex waits for it.", False, names
        )
    if names := having("app_only"):
        message = f"The server keeps {_quoted(names)} for its own app, away from the model."
        yield Shortfall("app_only", message, None, False, names)
    if names := having("renamed"):
        pairs = [
            f"`{plain(t.tool.name)}` as `{t.model_name}`" for t in tools if "renamed" in t.flaws
        ]
        message = f"The model knows {_some(pairs)}."
        cure = "Use the model's name in prompts, and the server's in the config."
        yield Shortfall("renamed", message, cure, False, names)


def _quoted(names: Sequence[str]) -> str:
    return _some([f"`{plain(name)}`" for name in names])


def _some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MAX_NAMES:,} more" if len(items) > _MAX_NAMES else ""
    return ", ".join(items[:_MAX_NAMES]) + more
