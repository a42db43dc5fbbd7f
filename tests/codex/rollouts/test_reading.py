"""Real rollouts that grow, tear, move and get compressed between two readings."""

import io
import time
import tracemalloc
from compression import zstd
from pathlib import Path

import pytest
from hypothesis import given, strategies

from codex_mcp_ls.codex.rollouts import files
from codex_mcp_ls.codex.rollouts.reading import HistoryReading
from codex_mcp_ls.codex.rollouts.tally import Selection, tally_of

ALL = 7


def tally(box):
    reading = HistoryReading(str(box.home))
    reading.finish()
    return tally_of(reading, Selection(str(box.home)), time.time())


def calls(box):
    return tally(box).servers["notes"].count


def call_line(path):
    lines = path.read_bytes().splitlines(keepends=True)
    return next(line for line in lines if b'"server":"notes","tool":"echo"' in line)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_only_what_is_new_is_read_and_a_torn_line_waits_for_its_end(box, sessions):
    path, line = sessions["plain"], call_line(sessions["plain"])
    assert calls(box) == ALL
    assert HistoryReading(str(box.home)).unread_bytes == 0
    append(path, line[:300])
    assert HistoryReading(str(box.home)).unread_bytes == 300
    assert calls(box) == ALL
    append(path, line[300:-1])
    assert calls(box) == ALL + 1
    append(path, b"\n" + line)
    assert HistoryReading(str(box.home)).unread_bytes == len(line) + 1
    assert calls(box) == ALL + 2


def test_broken_and_unknown_records_are_skipped(box, sessions):
    path, line = sessions["plain"], call_line(sessions["plain"])
    year = line[14:18]
    junk = [
        line[:400] + b"\n",
        b"\xff\xfe\0\n\n[]\n",
        line.replace(b'"server":"notes"', b'"server":7'),
        line.replace(b'"server":"notes"', b'"server":"\xff"'),
        line.replace(b'"McpToolCall"', b'"NewKindOfCall"', 1),
        line.replace(year, b"0001", 1),
        line.replace(b'"arguments":', b'"arguments":' + b"[" * 100_000, 1),
    ]
    append(path, b"".join(junk) + line.replace(b"\n", b"\r\n"))
    (path.parent / "folder.jsonl").mkdir()
    (path.parent / "empty.jsonl").touch()
    assert calls(box) == ALL + 1


def test_archiving_and_compressing_change_nothing(box, sessions):
    before = tally(box)
    sessions["fork"].rename(box.home / "archived_sessions" / sessions["fork"].name)
    assert HistoryReading(str(box.home)).unread_bytes == 0
    for name in ("plain", "legacy", "legacy fork"):
        Path(f"{sessions[name]}.zst").write_bytes(zstd.compress(sessions[name].read_bytes()))
        assert tally(box) == before
        sessions[name].unlink()
        assert tally(box) == before


def test_a_compressed_session_that_is_resumed_counts_once(box, sessions):
    assert calls(box) == ALL
    plain = sessions["compressed"].with_suffix("")
    plain.write_bytes(zstd.decompress(sessions["compressed"].read_bytes()))
    sessions["compressed"].unlink()
    append(plain, call_line(plain))
    assert calls(box) == ALL + 1


def test_a_rewritten_or_deleted_session_takes_its_calls_along(box, sessions):
    path, line = sessions["plain"], call_line(sessions["plain"])
    assert calls(box) == ALL
    path.write_bytes(path.read_bytes().replace(line, line * 3))
    assert calls(box) == ALL + 2
    path.write_bytes(path.read_bytes().replace(line, b""))
    assert calls(box) == ALL - 1
    sessions["code"].unlink()
    assert calls(box) == ALL - 2


def test_the_copies_in_forks_stand_in_for_a_deleted_parent_once(box, sessions):
    assert calls(box) == ALL
    sessions["legacy"].unlink()
    assert calls(box) == ALL


def test_a_damaged_archive_is_reported_each_time(box, sessions):
    sessions["compressed"].write_bytes(sessions["compressed"].read_bytes()[:200])
    for _ in range(2):
        found = tally(box)
        assert (found.servers["notes"].count, found.unreadable_files) == (ALL - 1, 1)


def test_a_broken_cache_is_only_slower(box, sessions):
    before = tally(box)
    (cached,) = (box.root / "cache").glob("**/usage/*")
    cached.write_bytes(cached.read_bytes()[:-40])
    assert tally(box) == before


@pytest.mark.parametrize("megabytes", [1, 80])
def test_very_long_lines_take_bounded_memory_and_still_count(box, sessions, megabytes):
    path, line = sessions["plain"], call_line(sessions["plain"])
    filler = b"x" * (megabytes << 20)
    append(path, line.replace(b'"text":"', b'"text":"' + filler, 1))
    append(path, b'{"timestamp":"","type":"response_item","payload":"' + filler + b'"}\n' + line)
    tracemalloc.start()
    try:
        assert calls(box) == ALL + 2
        assert tracemalloc.get_traced_memory()[1] < 2.5 * files.MAX_LINE_BYTES
    finally:
        tracemalloc.stop()


@given(strategies.lists(strategies.text("ab\n", min_size=1, max_size=9), max_size=9))
def test_lines_are_the_same_wherever_the_blocks_end(blocks):
    sieve, text = files.LineSieve(lambda line: line.startswith(b"ab")), "".join(blocks).encode()
    found = [line for block in blocks for line in sieve.feed(block.encode())]
    found += filter(None, [sieve.unended])
    assert found == [line for line in io.BytesIO(text) if line.startswith(b"ab")]
    assert sieve.unended_bytes == len(text.rpartition(b"\n")[2])
