"""The reader gives the same lines and bodies however the bytes arrive."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from codex_mcp_ls.lsp.input_reader import InputReader


class Trickle(io.BytesIO):
    """A stream on which only so many bytes have arrived at a time."""

    def __init__(self, data, size):
        super().__init__(data)
        self.size = size

    def read1(self, _):
        return super().read1(self.size)


@pytest.mark.parametrize("size", [1, 2, 5, 6, 9, 11, 100])
async def test_reads_across_the_ends_of_what_has_arrived(size):
    with ThreadPoolExecutor(1) as executor:
        reader = InputReader(Trickle(b"A: 3\r\n\r\n{\n}B: 9\r\n\r\ncut", size), executor)
        for header, length, body in ((b"A: 3\r\n", 3, b"{\n}"), (b"B: 9\r\n", 9, b"cut")):
            assert [await reader.readline(), await reader.readline()] == [header, b"\r\n"]
            assert await reader.readexactly(length) == body
        assert await reader.readline() == b""
