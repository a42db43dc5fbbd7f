"""Rows as Codex logs them, for tests that cannot wait the ten seconds that the real one takes."""

import sqlite3
import time
from contextlib import closing


def failed(name, error):
    body = f'mcp.request: MCP server startup failed server_name="{name}" error={error}'
    return "codex_mcp::rmcp_client", body


def started(name):
    body = f"start_server_task{{server_name={name}}}:serve_inner: Service started as client"
    return "rmcp::service", body


def stderr(command, line):
    return "codex_rmcp_client::stdio_server_launcher", f"MCP server stderr ({command}): {line}"


def write_log(box, *rows, at=None):
    file, (seconds, fraction) = box.home / "logs_2.sqlite", divmod(at or time.time(), 1)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        columns = "ts, ts_nanos, target, feedback_log_body"
        database.execute(f"CREATE TABLE IF NOT EXISTS logs (id INTEGER PRIMARY KEY, {columns})")
        values = [(int(seconds), int(fraction * 1e9), *row) for row in rows]
        database.executemany(f"INSERT INTO logs ({columns}) VALUES (?, ?, ?, ?)", values)
    return file
