"""Tools that a working server offers, and that do not reach the model as they are."""

from collections.abc import Iterator

from codex_mcp_ls.config.audience import Audience
from codex_mcp_ls.config.exposure import Shortfall, exposure_of, omission
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.findings import Finding, Fix, Rule
from codex_mcp_ls.rules.rule_inputs import Reports
from codex_mcp_ls.toml.changes import Remove, Set
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath

_ROOMY_SCHEMA_BYTES = 50_000

DROPPED_TOOL = Rule(
    "dropped-tool",
    "warning",
    "Codex lists a tool whose schema it cannot read, but never gives it to the model. The message "
    "names the place in the schema.",
    "None: the server's author must mend the schema.",
)
OMITTED_TOOLS = Rule(
    "omitted-tools",
    "warning",
    "`omit_tools_from` rules out every way in which your model gets tools, yet Codex still starts "
    "the server.",
    "Removes the key.",
    '[mcp_servers.office]\ncommand = "sh"\nomit_tools_from = ["direct", "deferred", "code_mode"]\n',
)
UNAPPROVABLE_TOOL = Rule(
    "unapprovable-tool",
    "warning",
    'With `approval_policy = "never"` and a sandbox, Codex refuses every call that needs approval.',
    "Approves those tools, or all of the server's, in advance.",
)
LOST_PARAMETERS = Rule(
    "lost-parameters",
    "warning",
    "Codex cuts a large schema down, and in code it shows only the branches of one that has "
    "`oneOf`, `anyOf` or `allOf` at its top. The model must then guess the parameters.",
    "Raises the size budget, or has the tools sent as JSON, where that brings them back.",
)
SLOW_START = Rule(
    "slow-start",
    "info",
    "A turn waits about a second for an optional server, then goes on without its tools.",
    "Makes the server required.",
)
APP_ONLY_TOOL = Rule(
    "app-only-tool",
    "hint",
    "The server marks a tool as one for its own user interface, so Codex keeps it from the model.",
    "None.",
)
RENAMED_TOOL = Rule(
    "renamed-tool",
    "hint",
    "Codex gives the model another name for a tool whose name is long, or holds more than "
    "letters, digits and `_`.",
    "None.",
)
_BY_KIND = {
    "schema": DROPPED_TOOL,
    "omit_tools_from": OMITTED_TOOLS,
    "unapprovable": UNAPPROVABLE_TOOL,
    "no_parameters": LOST_PARAMETERS,
    "late": SLOW_START,
    "app_only": APP_ONLY_TOOL,
    "renamed": RENAMED_TOOL,
}
RULES = tuple(_BY_KIND.values())


def check_exposure(server: Server, reports: Reports, audience: Audience) -> Iterator[Finding]:
    if not server.enabled or server.problems:
        return
    problems: tuple[Shortfall, ...] = ()
    if audience.form(server.settings.get("omit_tools_from", ())) is None:
        problems = (omission(audience),)
    elif reports.inventory:
        problems = exposure_of(server, reports.inventory, audience).problems
    for problem in problems:
        source = server.decider(problem.kind) or server.origin
        source = server.sources[-1] if source.kind == "plugin" else source
        path: KeyPath = (*server.key, problem.kind) if problem.kind in source.table else server.key
        # A plugin's server takes only the lists and the approval modes from a config file.
        is_fixable = not server.plugin_id or problem.kind == "unapprovable"
        fixes = (
            _fixes(server, reports, audience, problem)
            if is_fixable and source.kind != "plugin"
            else ()
        )
        rule = _BY_KIND[problem.kind]
        yield rule.at(source.path, path, problem.message, *fixes, cure=problem.cure or "")


def _fixes(
    server: Server, reports: Reports, audience: Audience, problem: Shortfall
) -> Iterator[Fix]:
    def setting(key: str, value: object, title: str) -> Iterator[Fix]:
        """The fix, if it mends the problem and takes no tool from the model."""
        assert reports.inventory
        changed = Server(
            server.name, server.key, (), {}, server.settings | {key: value}, server.problems
        )
        after = exposure_of(changed, reports.inventory, audience)
        if after.offered and all(other.kind != problem.kind for other in after.problems):
            decider = server.decider(key)
            file = decider.path if decider and decider.kind != "plugin" else None
            yield Fix(title, [Set((*server.key, key), value)], file=file)

    if problem.kind == "omit_tools_from":
        yield Fix("Remove `omit_tools_from`", [Remove((*server.key, "omit_tools_from"))])
    elif problem.kind == "late":
        yield from setting("required", True, "Make it required")
    elif problem.kind == "no_parameters":
        title = f"Allow schemas of up to {_ROOMY_SCHEMA_BYTES:,} bytes"
        yield from setting("tool_input_schema_max_bytes", _ROOMY_SCHEMA_BYTES, title)
        omitted = [*server.settings.get("omit_tools_from", ()), "code_mode"]
        yield from setting("omit_tools_from", omitted, "Send its tools as JSON, in every request")
    elif problem.kind == "unapprovable":
        paths = [(*server.key, "tools", tool, "approval_mode") for tool in problem.tools]
        if all(lookup(server.written, path[len(server.key) :]) is None for path in paths):
            which = f"`{plain(problem.tools[0])}`" if len(paths) == 1 else "these tools"
            yield Fix(f"Let Codex run {which} unasked", [Set(path, "approve") for path in paths])
        title = "Let Codex run all its tools unasked"
        yield from setting("default_tools_approval_mode", "approve", title)
