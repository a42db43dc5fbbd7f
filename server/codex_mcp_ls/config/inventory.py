"""What a server offers, in the one shape that Codex's reports and our probes both fill.

Schemas and instructions are measured here and then let go, so an inventory is small and can be
cached.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from codex_mcp_ls.redact.masking import scrub
from codex_mcp_ls.redact.text import plain

MAX_DESCRIPTION = 500
_MAX_FAULT = 300
# Codex cuts the line by which it announces a server to this many characters.
_MAX_SUMMARY = 250


class Cut(Struct, frozen=True, array_like=True):
    """A tool's input schema, whole or cut down, with its tokens as JSON and as a type in code.

    `in_json` and `in_code` say whether that form still names the tool's parameters.
    """

    size: int
    json_tokens: int
    code_tokens: int
    in_json: bool
    in_code: bool


class Tool(Struct, frozen=True):
    """One tool of a server.

    It `is_risky` if its hints make the approval mode `auto` ask. With a `schema_fault`, Codex
    drops it. `cuts` are largest first, and empty if the schema is unknown or unusable.
    """

    name: str
    description: str = ""
    read_only: bool | None = None
    parameters: tuple[str, ...] = ()
    is_risky: bool = True
    is_app_only: bool = False
    schema_fault: str | None = None
    description_tokens: int = 0
    output_tokens: int = 0
    cuts: tuple[Cut, ...] = ()


class Instructions(Struct, frozen=True):
    """The tokens of a server's instructions: all of them, and the line that sums them up."""

    tokens: int = 0
    summary_tokens: int = 0


class Inventory(Struct, frozen=True):
    """Everything that one server offers.

    Resources, templates and prompts are names, and None if nobody asked for them. Only a probe
    learns the `instructions`, and the time from the launch to the tool list.
    """

    tools: tuple[Tool, ...] = ()
    resources: tuple[str, ...] | None = None
    templates: tuple[str, ...] | None = None
    prompts: tuple[str, ...] | None = None
    instructions: Instructions | None = None
    start_ms: int = 0


def tool_from_json(tool: Mapping[str, Any], secrets: Iterable[str]) -> Tool:
    """Reduce an MCP tool object, as it is on the wire, to what we show and cache."""
    # Every command loads this module, and few of them measure a tool.
    from codex_mcp_ls.config.signatures import Signature
    from codex_mcp_ls.config.token_counts import estimate_tokens
    from codex_mcp_ls.config.tool_schemas import UnusableSchema

    schema, output = tool.get("inputSchema") or {}, tool.get("outputSchema")
    description, hints = str(tool.get("description") or ""), tool.get("annotations") or {}
    read_only, destructive = hints.get("readOnlyHint"), hints.get("destructiveHint")
    is_contained = destructive is False and hints.get("openWorldHint") is False
    properties = schema.get("properties")
    names = properties if isinstance(properties, dict) else ()
    try:
        cuts, fault = tuple(_cuts(schema)), None
    except UnusableSchema as error:
        cuts, fault = (), plain(scrub(str(error), secrets))[-_MAX_FAULT:]
    return Tool(
        name=scrub(str(tool["name"]), secrets),
        description=" ".join(scrub(description, secrets).split())[:MAX_DESCRIPTION],
        read_only=read_only if isinstance(read_only, bool) else None,
        parameters=tuple(plain(scrub(name, secrets)) for name in names),
        is_risky=not (read_only is True or is_contained),
        is_app_only=_is_app_only(tool),
        schema_fault=fault,
        description_tokens=estimate_tokens(description),
        output_tokens=estimate_tokens(Signature(output).text) if output else 0,
        cuts=cuts,
    )


def instructions_from(text: str) -> Instructions:
    from codex_mcp_ls.config.token_counts import estimate_tokens

    summary = text.strip().partition("\n")[0][:_MAX_SUMMARY]
    return Instructions(estimate_tokens(text), estimate_tokens(summary))


def _cuts(input_schema: dict[str, Any]) -> Iterator[Cut]:
    from codex_mcp_ls.config.signatures import Signature
    from codex_mcp_ls.config.token_counts import estimate_tokens
    from codex_mcp_ls.config.tool_schemas import as_codex_reads, ever_smaller

    whole = as_codex_reads(input_schema)
    named = whole.get("properties", {}).keys()
    for schema in ever_smaller(whole):
        data, signature = msgspec.json.encode(schema), Signature(schema)
        yield Cut(
            size=len(data),
            json_tokens=estimate_tokens(data.decode()),
            code_tokens=estimate_tokens(signature.text),
            in_json=bool(schema) or not whole,
            in_code=(bool(schema) or not whole) and named <= signature.parameters,
        )


def _is_app_only(tool: Mapping[str, Any]) -> bool:
    match tool:
        case {"_meta": {"ui": {"visibility": [*audiences]}}}:
            return "model" not in audiences
    return False
