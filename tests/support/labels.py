"""Computes a row's label from the product, for the states that only their label distinguishes."""

from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.live.view import LiveView
from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.labels import label_and_detail


def get_label_and_detail(box, state, facts=None, **view_fields):
    """Return the texts of a valid, enabled server's row with this `LiveView` and these `Facts`."""
    snapshot = Resolver(box.context()).resolve()
    server = next(server for server in snapshot.servers.values() if server.enabled)
    return label_and_detail(snapshot, server, LiveView(state, **view_fields), facts or Facts())


def get_label(box, state, facts=None, **view_fields):
    """Return only the label of `get_label_and_detail`."""
    return get_label_and_detail(box, state, facts, **view_fields)[0]
