"""Fixing every entry of a file at once, in each spelling beside the one with headers."""

import time

from tests.benchmark import inputs
from tests.benchmark.timing import SETTLE, medians, ours, typist
from tests.support.spellings import SPELLINGS

FEW, MANY = 150, 2000


def fix_all_action(box, _):
    def action(count, spelling):
        text = inputs.fixable_config(count, spelling)
        box.write(box.config, text)
        with ours(box) as server:
            server.open(text)
            server.diagnostics()
            time.sleep(SETTLE)
            line = next(i for i, written in enumerate(server.lines) if "disabled" in written)
            at, keystroke = {"line": line, "character": 1}, typist(server)
            params = {"textDocument": {"uri": server.uri}, "range": {"start": at, "end": at}}

            def timed():
                offered = server.call(
                    "textDocument/codeAction", params | {"context": {"diagnostics": []}}
                )
                assert any(action["kind"] == "source.fixAll" for action in offered)

            def prepare():
                keystroke()()  # No answer may be left over from the same text.
                return timed

            return medians(prepare, runs=5 if count == FEW else 1)[0]

    return _in_each_spelling("Code action with fix-all", action)


def check_and_fix(box, _):
    def command(count, spelling):
        text = inputs.fixable_config(count, spelling)

        def timed():
            box.cli("check", "--fix")
            assert "disabled" not in box.read(box.config)

        def prepare():
            box.write(box.config, text)
            return timed

        return medians(prepare, runs=3 if count == FEW else 1)[0]

    return _in_each_spelling("`check --fix`", command)


def _in_each_spelling(work, time_of):
    with_headers = time_of(FEW, "headers")
    for spelling in SPELLINGS:
        if spelling == "headers":
            few = with_headers
            yield f"{work}, {FEW} as headers", few, None, None, None
        else:
            few = time_of(FEW, spelling)
            yield f"{work}, {FEW} as {spelling}", few, "as headers", with_headers, 3
        scaled = f"ours at {FEW}, scaled"
        yield f"The same, {MANY:,}", time_of(MANY, spelling), scaled, few * MANY / FEW, 1.5
