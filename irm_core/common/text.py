"""Text from users' files, made safe to show."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

# Control characters, line separators, overrides of the writing direction, and the surrogates
# that stand for a file name's undecodable bytes. Joiners and no-break spaces belong to words.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MOST_LETTERS = 40


def printable_lines(text: str) -> str:
    """With nothing that could command a terminal. Line ends and tabs stay."""
    return _UNSAFE.sub("�", text.replace("\r\n", "\n"))


def printable(text: str) -> str:
    """The same, on one line."""
    if text.isprintable():
        return text
    return printable_lines(text).replace("\n", "�").replace("\t", "�")


def shortened(name: str, words: int = 3) -> str:
    """A user's name for something, short enough for a headline."""
    whole = " ".join(name.split())
    start = " ".join(whole.split()[:words])[:_MOST_LETTERS].rstrip()
    return start + "…" * (start != whole)


def kept_apart(names: Iterable[str], cut: Callable[[str], str]) -> dict[str, str]:
    """Each name as `cut` shortens it. Those that it would make equal lose their shared start."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[cut(name)].append(name)
    found: dict[str, str] = {}
    for short, own in alike.items():
        shared = os.path.commonprefix(own) if own[1:] else ""  # noqa: RUF071 (they are no paths)
        if not (skipped := shared.rfind(" ") + 1 or len(shared)):
            found |= dict.fromkeys(own, short)
            continue
        rests = kept_apart((name[skipped:] for name in own), cut)
        found |= {name: "…" + rests[name[skipped:]].removeprefix("…") for name in own}
    return found


@cache
def warn_once(text: str) -> None:
    logging.getLogger(__name__).warning(text)


def clean_logged_warnings() -> None:
    """For a process of our own: they go to standard error, and may quote users' data."""
    if logging.lastResort:
        logging.lastResort.setFormatter(_Printable())


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))
