"""What the server returns, so that a test need not repeat the server's wording."""

import json

from codex_mcp_ls.codex.causes import start_failure

# What a row says of a server that exits while Codex starts it.
EARLY_EXIT_CAUSE = start_failure("connection closed: initialize response")


def get_status(box, *options):
    """Return the result of `codexMcp/status`, through the command line."""
    return json.loads(box.cli(*options, "status", "--json").stdout)


def get_row(box, name):
    (row,) = (row for row in get_status(box)["data"] if row["name"] == name)
    return row


def get_approval_detail(box, mode):
    (choice,) = (choice for choice in get_status(box)["approvalChoices"] if choice["label"] == mode)
    return choice["detail"]
