"""What the model gets of a server, in the words that every client shows."""

from msgspec.structs import replace

from codex_mcp_ls.config.exposure import Exposure, ToolExposure
from codex_mcp_ls.config.inventory import Inventory
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.tools import approval_mode, hidden_by
from codex_mcp_ls.protocol.status import Row, ToolRow


def with_tools(row: Row, server: Server, exposure: Exposure) -> Row:
    return replace(
        row,
        tools=tool_rows(server, exposure),
        tool_tokens=exposure.loaded_tokens,
        always_tokens=exposure.always_tokens,
        tool_summary=summary_of(exposure),
    )


def with_resources(row: Row, inventory: Inventory) -> Row:
    resources, templates, prompts = inventory.resources, inventory.templates, inventory.prompts
    return replace(row, resources=resources, resource_templates=templates, prompts=prompts)


def marked_unsaved(row: Row, saved: Server) -> Row:
    """Says which tools have a box or an approval mode that is in an editor's buffer only."""

    def marked(tool: ToolRow) -> ToolRow:
        on_disk = hidden_by(saved.settings, tool.name), approval_mode(saved.settings, tool.name)
        is_saved = on_disk == (tool.hidden_by, tool.approval_mode)
        return tool if is_saved else replace(tool, label=f"not saved · {tool.label}")

    return replace(row, tools=tuple(map(marked, row.tools)))


def share_of(exposure: Exposure) -> str:
    return f"the model gets {len(exposure.offered)} of {len(exposure.tools)}"


def losses_in(exposure: Exposure) -> str:
    """What a probe that passes must not keep quiet about, with the cures."""
    grave = (p for p in exposure.problems if p.is_loss or p.kind in ("late", "no_parameters"))
    return " ".join(f"{problem.message} {problem.cure}" for problem in grave)


def summary_of(exposure: Exposure) -> str:
    """Such as "the model gets 2 of 3, about 9 tokens in every request and 410 if all loaded"."""
    share = share_of(exposure)
    if not exposure.offered:
        return share
    always, loaded = exposure.always_tokens, exposure.loaded_tokens
    size = f"{'about' if exposure.is_whole else 'at least'} {always:,} tokens in every request"
    return f"{share}, {size}" + (f" and {loaded:,} if all loaded" if loaded != always else "")


def tool_rows(server: Server, exposure: Exposure) -> tuple[ToolRow, ...]:
    return tuple(_tool_row(server, tool) for tool in exposure.tools)


def _tool_row(server: Server, exposed: ToolExposure) -> ToolRow:
    tool, cause = exposed.tool, exposed.cause
    hider = cause if cause in ("enabled_tools", "disabled_tools") else None
    mode = approval_mode(server.settings, tool.name)
    words = [exposed.reason or f"approval: {mode}", *exposed.notes]
    words += ["read-only"] if tool.read_only else []
    words += [f"~{exposed.tokens:,} tokens"] if exposed.tokens else []
    return ToolRow(
        name=tool.name,
        enabled=cause is None,
        checked=hider is None,
        hidden_by=hider,
        cause=cause,
        reason=exposed.reason,
        notes=exposed.notes,
        model_name=exposed.model_name,
        approval_mode=mode,
        read_only=tool.read_only,
        tokens=exposed.tokens,
        description=tool.description,
        parameters=tool.parameters,
        label=" · ".join(words),
    )
