"""Writes given values in TOML's spellings: a chosen one, or a random mix with comments."""

import json
import re

from codex_mcp_ls.toml.render import render_pair, render_table

SPELLINGS = (
    "headers",
    "dotted keys",
    "dotted keys under a header",
    "inline tables",
    "one inline table",
)


def spell_servers(servers, spelling):
    """The text of `mcp_servers`. It may start with top-level keys, so no header may precede it."""
    if spelling == "headers":
        tables = (render_table(("mcp_servers", n), entry, "\n") for n, entry in servers.items())
        return "\n\n".join(tables) + "\n"
    if spelling.startswith("dotted"):
        pairs = [((n, key), value) for n, entry in servers.items() for key, value in entry.items()]
    else:
        pairs = [((name,), entry) for name, entry in servers.items()]
    lines = [render_pair(*pair) for pair in pairs]
    if spelling == "dotted keys":
        return "".join(f"mcp_servers.{line}\n" for line in lines)
    if spelling == "one inline table":
        return "mcp_servers = {\n" + "".join(f"  {line},\n" for line in lines) + "}\n"
    return "[mcp_servers]\n" + "".join(f"{line}\n" for line in lines)


class Speller:
    """Spells at random, with numbered comments.

    `owners` maps each comment to the path that it stands at, or above.
    """

    def __init__(self, rng):
        self.rng, self.pick = rng, rng.choice
        self.owners = {}

    def document(self, values):
        blocks, self._with_dotted_keys = [], set()
        lines = self._body(values, (), (), blocks)
        if self.rng.random() < 0.4:
            # Codex takes no dotted key after a header that goes through its table.
            first = [block for block in blocks if block[0] in self._with_dotted_keys]
            rest = [block for block in blocks if block[0] not in self._with_dotted_keys]
            blocks = first + self.rng.sample(rest, len(rest))
        for _, block in blocks:
            lines += self.pick([[""], [""], [], ["", ""]]) + block
        text = "".join(f"{line}\n" for line in lines)
        if self.rng.random() < 0.25:
            text = text.removesuffix("\n")
        ends = self.pick([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"]])
        return self.pick(["", "", "", "\ufeff"]) + re.sub("\n", lambda _: self.pick(ends), text)

    def _body(self, table, header, dotted, blocks):
        """The lines under a header. Tables that get their own go to `blocks`."""
        lines = []
        for key, value in self.rng.sample(list(table.items()), len(table)):
            path = (*header, *dotted, key)
            style = self.pick(["header"] * 4 + ["dotted", "inline"])
            if isinstance(value, dict) and style == "header":
                at = len(blocks)
                body = self._body(value, path, (), blocks)
                if body or not value or self.rng.random() < 0.2:
                    line = f"[{self._blank()}{self._key(path)}{self._blank()}]"
                    blocks.insert(at, (path, [self._line(line, path), *body]))
            elif isinstance(value, dict) and value and style == "dotted":
                self._with_dotted_keys.add(header)
                lines += self._body(value, header, (*dotted, key), blocks)
            else:
                lines.append(self._line(self._pair((*dotted, key), value, path), path))
        return self.rng.sample(lines, len(lines))

    def _line(self, text, path):
        above = f"{self._comment(path)}\n" if self.rng.random() < 0.2 else ""
        after = f"{self._blank()}{self._comment(path)}" if self.rng.random() < 0.2 else ""
        return above + self.pick(["", "", "", "  ", "\t"]) + text + (after or self._blank())

    def _comment(self, path):
        comment = f"#<{len(self.owners)}>"
        self.owners[comment] = path
        return comment + self.pick(["", " é😀", ' """', " [mcp_servers.x]", " enabled = true, }"])

    def _blank(self):
        return self.pick(["", "", "", " "])

    def _key(self, path):
        def segment(name):
            is_bare = re.fullmatch(r"[A-Za-z0-9_-]+", name) and self.rng.random() < 0.85
            return name if is_bare else self._string(name, is_key=True)

        return self.pick([".", ".", ".", " . "]).join(map(segment, path))

    def _string(self, text, is_key=False):
        quoted = json.dumps(text, ensure_ascii=False)
        spellings = [quoted] * 4 + [f"'{text}'"] * ("'" not in text)
        if text[:1].isalpha() and text.isascii():
            spellings.append(f'"\\x{ord(text[0]):02x}{quoted[2:]}')
        return self.pick(spellings + ([] if is_key else [f'""{quoted}""', f'"""\n{quoted[1:]}""']))

    def _pair(self, keys, value, path):
        return self._key(keys) + self.pick([" = ", " = ", "=", "  =\t"]) + self._value(value, path)

    def _value(self, value, path):
        if isinstance(value, str):
            return self._string(value)
        if isinstance(value, list):
            return self._enclosed("[]", [(self._value(item, path), path) for item in value], path)
        if isinstance(value, dict):
            pairs = list(self._inline_pairs(value, path, ()))
            return self._enclosed("{}", self.rng.sample(pairs, len(pairs)), path)
        return json.dumps(value)

    def _inline_pairs(self, table, path, dotted):
        for key, value in table.items():
            keys = (*dotted, key)
            if isinstance(value, dict) and value and self.rng.random() < 0.25:
                yield from self._inline_pairs(value, path, keys)
            else:
                yield self._pair(keys, value, (*path, *keys)), (*path, *keys)

    def _enclosed(self, brackets, items, path):
        breaks = self.pick([0, 0, 0.5, 1])

        def gap(owner):
            if self.rng.random() >= breaks:
                return self.pick(["", " ", " "])
            return (f" {self._comment(owner)}" if self.rng.random() < 0.3 else "") + "\n  "

        text = brackets[0] + gap(path)
        for index, (item, owner) in enumerate(items):
            has_comma = index < len(items) - 1 or self.rng.random() < 0.3
            before_comma = gap(owner) if self.rng.random() < 0.1 else ""
            text += item + before_comma + "," * has_comma + gap(owner)
        return text + brackets[1]
