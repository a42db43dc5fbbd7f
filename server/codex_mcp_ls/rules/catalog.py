"""Every rule, by family."""

from codex_mcp_ls.rules import (
    backslashes,
    containers,
    credentials,
    forwarding,
    launch_environment,
    launch_lines,
    layering,
    misplaced,
    other_systems,
    pasted_text,
    plugin_tables,
    refusals,
    roles,
    sets,
    start_failures,
    syntax,
    tool_exposure,
    tool_lists,
    unexpanded,
    unknown_keys,
)

FAMILIES = {
    "Files that do not parse": syntax.RULES + pasted_text.RULES + backslashes.RULES,
    "Settings that Codex refuses": refusals.RULES,
    "Keys that Codex ignores": unknown_keys.RULES + plugin_tables.RULES + roles.RULES,
    "Misplaced things": misplaced.RULES + launch_lines.RULES,
    "Variables and secrets": unexpanded.RULES + forwarding.RULES + credentials.RULES,
    "Layers": layering.RULES,
    "Starting a server": start_failures.RULES + containers.RULES + launch_environment.RULES,
    "Windows and WSL": other_systems.RULES,
    "Tool lists": tool_lists.RULES,
    "What reaches the model": tool_exposure.RULES,
    "Sets": sets.RULES,
}
RULES = {rule.code: rule for family in FAMILIES.values() for rule in family}
