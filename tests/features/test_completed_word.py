"""Completion replaces the word at the cursor and nothing else, wherever it is typed."""

import random

from codex_mcp_ls.features.completion import complete
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.workspace.workspace import Workspace

A = '[mcp_servers.a]\ncommand = "sh"\n'
INLINE = '[mcp_servers]\na = { command = "sh", '
MODE = "default_tools_approval_mode"
# What stands before the word, the word, and what may follow it on its line.
PLACES = [
    (A + "env_vars = [", "MY_TO", ["]", ', "b"]', " ]", ",", "", ",'b']"]),
    (A + 'env_vars = ["a", ', "MY_TO", ["]", ', "b", "c"]']),
    (A + 'env_vars = [ # it\'s "x"\n  "a",\n  ', "MY_TO", [",", "", "]"]),
    (INLINE + "env_vars = [", "MY_TO", ["] }", "]}", '], cwd = "/" }']),
    (INLINE + f"{MODE} = ", "appr", [" }", "}", ', cwd = "/" }']),
    (A + f"{MODE} = ", "appr", [""]),
    (A + "enabled=", "tr", [""]),
    (A, "ena", ["", " = true", '= "x"']),
    (A + "tools.x.", "appr", ["", ' = "auto"']),
    (INLINE, "ena", [" }", "}", " = true }", ', cwd = "/" }']),
    (A + "[mcp_servers.", "a", ["]", ".env]", " ]", ""]),
    (A + "[mcp_servers.a.", "en", ["]", ""]),
]
COMMENTS = ["", "", " # why", '# say "hi"', " # it's [x], {y}"]


def test_only_the_word_is_replaced(box):
    box.env["MY_TOKEN"] = "x"
    for seed in range(1000):
        pick = random.Random(seed)
        before, word, endings = pick.choice(PLACES)
        opening = pick.choice(["", '"', "'"])
        word = opening + word + pick.choice(["", opening])
        after = pick.choice(endings) + pick.choice(COMMENTS)
        after += pick.choice(["", "\n", "\n\n[mcp_servers.b]\ncommand = 'sh'\n"])
        newline = pick.choice(["\n", "\r\n"])
        before, after = before.replace("\n", newline), after.replace("\n", newline)
        text = before + word + after
        box.write(box.config, text)
        workspace = Workspace(box.context(), Options())
        start, end = len(before), len(before) + len(word)

        is_closed = bool(opening) and word.endswith(opening)
        cursor = pick.randint(start + 1, end - is_closed)
        span, suggestions = complete(workspace, workspace.saved.user, cursor)
        assert (span, bool(suggestions)) == ((start, end), True), (text, cursor)

        # Further on, whatever is offered must leave the punctuation and the comment alone.
        cursor = pick.randint(end, len(text))
        span, suggestions = complete(workspace, workspace.saved.user, cursor)
        assert not suggestions or not set(text[slice(*span)]) & set("[]{},#=\r\n"), (text, cursor)
