"""An estimate of how many tokens a text takes in `o200k_base`, the vocabulary of Codex's models.

Loading the vocabulary takes a second. This cuts a text where that tokenizer does, and guesses
from the kind and length of each piece how many tokens it makes.
"""

import re

_PIECES = re.compile(
    r"(?P<word>[ _]?(?:[A-Z]?[a-z]+|[A-Z]+))"
    r"|(?P<digits>[0-9]{1,3})"
    r"|(?P<ideographs>[\u2e80-\ud7ff]+)"
    r"|(?P<letters> ?[^\W\x00-\x7f]+)"
    r"|(?P<marks> ?[!-/:-@\[-`{-~]+\n*)"
    r"|\s*\n|\s+(?= )|.",
)
# How many characters the first token of a piece covers, and how many each further one does.
_LENGTHS: dict[str | None, tuple[float, float]] = {
    "word": (10, 5),
    "digits": (3, 3),
    "ideographs": (1, 1.4),
    "letters": (4, 4),
    "marks": (3.5, 2.5),
    None: (16, 16),
}


def estimate_tokens(text: str) -> int:
    total = 0.0
    for piece in _PIECES.finditer(text):
        first, further = _LENGTHS[piece.lastgroup]
        total += 1 + max(len(piece[0]) - first, 0) / further
    return round(total)
