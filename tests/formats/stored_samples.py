"""Captures and restores the files that the product stores.

A sample maps each path below the sandbox to its text, or to its parsed value if the file is JSON.
`{root}` stands for the sandbox's directory, and `{key:PATH}` for the short key of `{root}/PATH`.
"""

import json
import re
import sys

from codex_mcp_ls.edits.state_folder import short_key
from tests.formats.snapshots import SAMPLES_DIRECTORY

_CONFIG_FILES = (
    "etc/config.toml",
    "home/config.toml",
    "home/work.config.toml",
    "home/mcp-sets.toml",
    "home/.env",
    "project/.codex/config.toml",
    "project/.codex/mcp-sets.toml",
)


def read_stored_sample(name):
    return json.loads((SAMPLES_DIRECTORY / "stored" / f"{name}.json").read_bytes())


def capture_files(box):
    """Return the config files and the whole state directory as a sample."""
    paths = [*(box.root / name for name in _CONFIG_FILES), *sorted(box.root.glob("state/**/*"))]
    files = {
        str(path.relative_to(box.root)): _parse_if_json(box.read(path))
        for path in paths
        if path.is_file()
    }
    text = json.dumps(files).replace(str(box.root), "{root}")
    for name in ("home", *_CONFIG_FILES):
        text = text.replace(short_key(str(box.root / name)), f"{{key:{name}}}")
    return json.loads(text)


def restore_files(box, sample, path_pattern=""):
    """Write the files of `sample` whose path contains a match of `path_pattern`."""
    for path, content in sample.items():
        if re.search(path_pattern, path):
            text = content if isinstance(content, str) else json.dumps(content)
            box.write(_expand_placeholders(box, path), _expand_placeholders(box, text))


def _expand_placeholders(box, text):
    text = re.sub(r"\{key:(.+?)\}", lambda match: short_key(str(box.root / match[1])), text)
    return text.replace("{root}", str(box.root)).replace("{python}", sys.executable)


def _parse_if_json(text):
    try:
        return json.loads(text)
    except ValueError:
        return text
