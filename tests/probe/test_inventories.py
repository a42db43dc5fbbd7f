import pytest

from codex_mcp_ls.codex.disk_cache import MAX_ENTRIES
from codex_mcp_ls.config.inventory import Inventory, Tool
from codex_mcp_ls.probe.inventories import load_inventory, save_inventory
from tests.support.sandbox import unix_only

INVENTORY = Inventory((Tool("echo", "Repeats.", True, ("text",)),), prompts=("greet",))
ENTRY = {"command": "npx", "args": ["pkg", "--token", "abc"], "env": {"KEY": "1"}}


def files(box):
    return list((box.root / "cache").rglob("*.json"))


@unix_only("Unix's file modes")
def test_an_inventory_is_kept_privately(box):
    save_inventory(ENTRY, str(box.project), INVENTORY)
    assert load_inventory(ENTRY, str(box.home)) == INVENTORY
    assert [file.stat().st_mode & 0o777 for file in files(box)] == [0o600]


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"enabled": False, "disabled_tools": ["echo"], "startup_timeout_sec": 1}, True),
        ({"env": {"KEY": "2"}, "args": ["pkg", "--token", "xyz"]}, True),
        ({"args": ["other", "--token", "abc"]}, False),
        ({"env": {"OTHER": "1"}}, False),
        ({"cwd": "tools"}, False),
    ],
)
def test_the_key_is_what_is_launched_less_its_secrets(box, change, found):
    save_inventory(ENTRY, str(box.project), INVENTORY)
    assert (load_inventory(ENTRY | change, str(box.project)) is not None) == found


def test_a_relative_script_belongs_to_its_folder(box):
    entry = {"command": "python", "args": ["server.py"]}
    one, two = (str(box.write(f"{name}/server.py", "").parent) for name in ("one", "two"))
    save_inventory(entry, one, INVENTORY)
    assert load_inventory(entry, one) and not load_inventory(entry, two)


@pytest.mark.parametrize("content", [b"", b"[1, 2]", b'{"prompts": ["\xff"]}'])
def test_a_corrupt_file_is_a_miss(box, content):
    save_inventory(ENTRY, "/", INVENTORY)
    files(box)[0].write_bytes(content)
    assert load_inventory(ENTRY, "/") is None


def test_an_unusable_folder_is_a_miss(box):
    box.write("cache", "")
    save_inventory(ENTRY, "/", INVENTORY)
    assert load_inventory(ENTRY, "/") is None


def test_old_inventories_make_room(box):
    for number in range(MAX_ENTRIES + 5):
        save_inventory({"command": f"c{number}"}, "/", INVENTORY)
    assert len(files(box)) == MAX_ENTRIES
    assert load_inventory({"command": f"c{number}"}, "/")
