"""The columns that a scan makes of free text: its length, and one for each common word."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from irm_core.auditing.grouping import Grouping
from irm_core.auditing.result import Origin
from irm_core.auditing.scanning.candidates import Candidate
from irm_core.common.lazy import Floats
from irm_core.tables import Categories, Table

MOST_WORDS = 500
LEAST_ROWS = 10

_LONGEST_WORD = 60
_WORD = re.compile(r"\w+(?:'\w+)*")


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("\u2019", "'"))


def excerpt(text: str, word: str | None, length: int) -> str:
    """So many words, around the given one if the text has it."""
    parts = text.split()
    at = next((at for at, part in enumerate(parts) if word in words_in(part)), 0)
    start = max(min(at - length // 2, len(parts) - length), 0)
    shown = " ".join(part[:_LONGEST_WORD] for part in parts[start : start + length])
    return "…" * (start > 0) + shown + "…" * (start + length < len(parts))


def candidates(name: str, scanned: Table) -> Iterator[Candidate]:
    @cache
    def read(table: Table) -> tuple[Floats, dict[str, NDArray[np.int32]]]:
        """Each row's number of words, and the rows that have each word."""
        lengths, rows = [], defaultdict(list)
        for row, text in enumerate(table.column(name).texts_or_empty()):
            lengths.append(len(words := words_in(text)))
            for word in dict.fromkeys(words):
                rows[word].append(row)
        common = {word: own for word, own in rows.items() if len(own) >= LEAST_ROWS}
        return np.array(lengths, float), {w: np.array(own, np.int32) for w, own in common.items()}

    def having(title: str, word: str, table: Table) -> Grouping:
        codes = np.ones(len(table), np.int64)
        codes[read(table)[1][word]] = 0
        return Grouping(
            title, Categories((f'texts with "{word}"', f'texts without "{word}"'), codes)
        )

    yield Candidate.measured(
        f"{name} length", Origin.TEXT, lambda table: read(table)[0], scanned, text_column=name
    )
    counts = Counter({word: len(rows) for word, rows in read(scanned)[1].items()})
    for word, count in counts.most_common(MOST_WORDS):
        if count <= len(scanned) - LEAST_ROWS:
            title = f'{name} has "{word}"'
            groups_of = partial(having, title, word)
            yield Candidate(title, Origin.WORD, groups_of, text_column=name, word=word)
