"""A server that writes down the variables that the real Codex gives it."""

import json
import sys

from tests.support.daemon import wait_until
from tests.support.sandbox import quoted

RECORDER = (
    "import json, os, pathlib, sys; draft = pathlib.Path(f'{sys.argv[1]}.{os.getpid()}'); "
    "draft.write_text(json.dumps(dict(os.environ))); draft.replace(sys.argv[1])"
)


def recorder_entry(box, name):
    """The start of its table in a config."""
    args = ["-ISc", RECORDER, str(box.root / f"{name}.received")]
    return f"[mcp_servers.{name}]\ncommand = {quoted(sys.executable)}\nargs = {json.dumps(args)}\n"


def received(codex, name, cwd=None):
    """The variables that it gets in a new thread."""
    record = codex.box.root / f"{name}.received"
    record.unlink(missing_ok=True)
    # Codex launches it twice before it gives up, and a late launch would overwrite the next record.
    end = {"threadId": codex.start_thread(cwd), "name": name, "status": "failed"}
    wait_until(lambda: any(end.items() <= e.get("params", {}).items() for e in list(codex.events)))
    return json.loads(record.read_text())
